package audit

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/anypb"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
)

// difference is the first place where two messages differ, and their values there.
type difference struct{ path, recorded, derived string }

// differ returns nil for messages that are equal but for the last bits of their floats, which
// depend on the order of a sum and on the processor.
func differ(path string, recorded, derived proto.Message) *difference {
	recorded, derived = unpack(recorded), unpack(derived)
	if a, b := proto.MessageName(recorded), proto.MessageName(derived); a != b {
		return &difference{path, "a " + cmp.Or(string(a), "blank"), "a " + cmp.Or(string(b), "blank")}
	}
	if recorded == nil || proto.Equal(recorded, derived) {
		return nil
	}
	a, b := recorded.ProtoReflect(), derived.ProtoReflect()
	fields := a.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if !a.Has(field) && !b.Has(field) {
			continue
		}
		inner := strings.TrimPrefix(path+"."+string(field.Name()), ".")
		if d := differField(inner, field, a.Get(field), b.Get(field)); d != nil {
			return d
		}
		if a.Has(field) != b.Has(field) && field.HasPresence() {
			presence := map[bool]string{true: "set", false: "unset"}
			return &difference{inner, presence[a.Has(field)], presence[b.Has(field)]}
		}
	}
	return nil
}

func unpack(message proto.Message) proto.Message {
	if packed, ok := message.(*anypb.Any); ok {
		message, _ = packed.UnmarshalNew()
	}
	return message
}

func differField(path string, field protoreflect.FieldDescriptor, a, b protoreflect.Value) *difference {
	switch {
	case field.IsMap():
		if !a.Equal(b) {
			return &difference{path, "one map", "another"}
		}
		return nil
	case !field.IsList():
		return differValue(path, field, a, b)
	}
	for i := range min(a.List().Len(), b.List().Len()) {
		if d := differValue(path+label(field, i, b.List().Get(i)), field, a.List().Get(i), b.List().Get(i)); d != nil {
			return d
		}
	}
	if a.List().Len() != b.List().Len() {
		return &difference{path, fmt.Sprintf("a list of %d", a.List().Len()), fmt.Sprintf("a list of %d", b.List().Len())}
	}
	return nil
}

// label names an item of a list: a metric by its name, and anything else by its position.
func label(field protoreflect.FieldDescriptor, position int, item protoreflect.Value) string {
	if field.Message() != nil {
		if metric, ok := item.Message().Interface().(*judgev1.Metric); ok {
			return "[" + metric.GetName() + "]"
		}
	}
	return fmt.Sprintf("[%d]", position)
}

func differValue(path string, field protoreflect.FieldDescriptor, a, b protoreflect.Value) *difference {
	if field.Message() != nil {
		return differ(path, a.Message().Interface(), b.Message().Interface())
	}
	if a.Equal(b) {
		return nil
	}
	switch field.Kind() {
	case protoreflect.DoubleKind:
		if x, y := a.Float(), b.Float(); math.Abs(x-y) <= 1e-9*min(math.Abs(x), math.Abs(y))+1e-15 {
			return nil
		}
	case protoreflect.EnumKind:
		return &difference{path, enumName(field, a), enumName(field, b)}
	case protoreflect.StringKind:
		x, y := excerpts(a.String(), b.String())
		return &difference{path, x, y}
	case protoreflect.BytesKind:
		x, y := excerpts(string(a.Bytes()), string(b.Bytes()))
		return &difference{path, x, y}
	}
	return &difference{path, a.String(), b.String()}
}

func enumName(field protoreflect.FieldDescriptor, value protoreflect.Value) string {
	if known := field.Enum().Values().ByNumber(value.Enum()); known != nil {
		return string(known.Name())
	}
	return value.String()
}

// excerpts quotes two texts from just before the place where they part.
func excerpts(a, b string) (string, string) {
	const before, length = 20, 60
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	start := max(at-before, 0)
	cut := func(text string) string {
		end := min(start+length, len(text))
		part := strings.ToValidUTF8(text[start:end], "")
		if start > 0 {
			part = "…" + part
		}
		if end < len(text) {
			part += "…"
		}
		return strconv.Quote(part)
	}
	return cut(a), cut(b)
}
