// Package specdiff names the differences between two runs' settings, for a person.
package specdiff

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const (
	shownItems = 6
	shownRunes = 60
)

// Changes returns a phrase for each field that differs, but for fields with the ignored names.
func Changes(was, now proto.Message, ignored ...protoreflect.Name) []string {
	if proto.MessageName(was) != proto.MessageName(now) {
		return []string{"it is another kind of run"}
	}
	return changes("", was.ProtoReflect(), now.ProtoReflect(), ignored)
}

func changes(prefix string, was, now protoreflect.Message, ignored []protoreflect.Name) []string {
	var found []string
	fields := was.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		name := prefix + string(field.Name())
		switch {
		case slices.Contains(ignored, field.Name()):
		case field.Message() != nil && field.Cardinality() != protoreflect.Repeated:
			if was.Has(field) || now.Has(field) {
				found = append(found, changes(name+".", was.Get(field).Message(), now.Get(field).Message(), ignored)...)
			}
		case was.Has(field) == now.Has(field) && was.Get(field).Equal(now.Get(field)):
		case field.Message() != nil || field.Kind() == protoreflect.BytesKind || describe(was, field) == describe(now, field):
			found = append(found, name+" differs")
		default:
			found = append(found, fmt.Sprintf("%s was %s, and is now %s", name, describe(was, field), describe(now, field)))
		}
	}
	return found
}

func describe(message protoreflect.Message, field protoreflect.FieldDescriptor) string {
	if field.HasPresence() && !message.Has(field) {
		return "unset"
	}
	if !field.IsList() {
		return scalar(field, message.Get(field))
	}
	list := message.Get(field).List()
	var items []string
	for i := range min(list.Len(), shownItems) {
		items = append(items, scalar(field, list.Get(i)))
	}
	if list.Len() > shownItems {
		items = append(items, fmt.Sprintf("… (%d in all)", list.Len()))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func scalar(field protoreflect.FieldDescriptor, value protoreflect.Value) string {
	if field.Kind() == protoreflect.StringKind {
		return fmt.Sprintf("%.*q", shownRunes, value.String())
	}
	if enum := field.Enum(); enum != nil && enum.Values().ByNumber(value.Enum()) != nil {
		prefix := strings.TrimSuffix(string(enum.Values().Get(0).Name()), "UNSPECIFIED")
		return strings.ToLower(strings.TrimPrefix(string(enum.Values().ByNumber(value.Enum()).Name()), prefix))
	}
	return value.String()
}
