package artifact

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxApplied bounds the schemas that apply to one value, which references can multiply without end.
const maxApplied = 1000

var (
	holdOne   = []string{"items", "additionalItems", "additionalProperties", "propertyNames", "contains", "contentSchema", "unevaluatedItems", "unevaluatedProperties", "not", "if", "then", "else"}
	holdList  = []string{"items", "prefixItems", "allOf", "anyOf", "oneOf"}
	holdNamed = []string{"properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"}
	// inPlace keywords apply their schemas to the same value, not to a part of it.
	inPlace   = []string{"not", "if", "then", "else", "allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies"}
	typeNames = []string{"object", "array", "string", "number", "integer", "boolean", "null"}
	drafts    = []string{"https://json-schema.org/draft/2020-12/schema", "http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft-07/schema#"}
)

// SchemaError is a mistake in a schema itself.
type SchemaError struct {
	// Path holds the keys that lead to it.
	Path    []string
	Message string
}

func (e *SchemaError) Error() string { return e.Message }

func mistakeAt(path []string, format string, args ...any) error {
	return &SchemaError{Path: path, Message: fmt.Sprintf(format, args...)}
}

// schemaCheck finds what the validator would pass over in silence, such as a misspelt keyword,
// and the cycles of references on which it would overflow the stack.
type schemaCheck struct {
	draft7 bool
	// paths has every subschema by its JSON pointer, and applies the others that it applies in place.
	paths   map[string][]string
	applies map[string][]string
}

func checkSchema(document any) error {
	root, _ := document.(map[string]any)
	c := schemaCheck{draft7: strings.Contains(fmt.Sprint(root["$schema"]), "draft-07"), paths: map[string][]string{}, applies: map[string][]string{}}
	if err := c.schema(document, nil); err != nil {
		return err
	}
	for _, start := range slices.Sorted(maps.Keys(c.applies)) {
		for queue, applied := []string{start}, 0; len(queue) > 0; queue, applied = append(queue[1:], c.applies[queue[0]]...), applied+1 {
			if _, known := c.paths[queue[0]]; !known {
				return mistakeAt(c.paths[start], "a $ref names %s, and a schema can refer only to parts of itself, such as #/$defs/point", queue[0])
			}
			if applied+len(queue) > maxApplied {
				return mistakeAt(c.paths[start], "it refers to itself in a circle, or applies more than %d schemas to one value", maxApplied)
			}
		}
	}
	return nil
}

func pointer(path []string) string {
	text := "#"
	for _, key := range path {
		text += "/" + strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
	}
	return text
}

func (c schemaCheck) schema(value any, path []string) error {
	c.paths[pointer(path)] = path
	keywords, isObject := value.(map[string]any)
	if _, isBool := value.(bool); !isBool && !isObject {
		return mistakeAt(path, "%s must be a schema, such as {type: number}", pointer(path))
	}
	for _, key := range slices.Sorted(maps.Keys(keywords)) {
		at := append(slices.Clip(path), key)
		inner, holds := subschemas(key, keywords[key])
		if _, isList := keywords[key].([]any); key == "items" && isList && !c.draft7 {
			return mistakeAt(at, "items takes one schema; for one at each place, use prefixItems")
		}
		if !holds {
			if err := c.keyword(key, keywords[key], at); err != nil {
				return err
			}
		}
		for _, sub := range inner {
			subPath := slices.Concat(at, sub.keys)
			if slices.Contains(inPlace, key) {
				c.applies[pointer(path)] = append(c.applies[pointer(path)], pointer(subPath))
			}
			if err := c.schema(sub.value, subPath); err != nil {
				return err
			}
		}
	}
	return nil
}

type subschema struct {
	keys  []string
	value any
}

// subschemas returns the schemas that a keyword holds, if it is one that does.
func subschemas(key string, value any) (inner []subschema, holds bool) {
	list, isList := value.([]any)
	named, isNamed := value.(map[string]any)
	switch {
	case isList && slices.Contains(holdList, key):
		for i, item := range list {
			inner = append(inner, subschema{[]string{strconv.Itoa(i)}, item})
		}
	case isNamed && slices.Contains(holdNamed, key):
		for _, name := range slices.Sorted(maps.Keys(named)) {
			if _, isNames := named[name].([]any); !isNames || key != "dependencies" {
				inner = append(inner, subschema{[]string{name}, named[name]})
			}
		}
	case slices.Contains(holdOne, key):
		inner = []subschema{{nil, value}}
	default:
		return nil, false
	}
	return inner, true
}

// keyword checks one that holds no schema.
func (c schemaCheck) keyword(key string, value any, path []string) error {
	encoded, _ := json.Marshal(map[string]any{key: value}) // It came from JSON.
	var alone jsonschema.Schema
	if json.Unmarshal(encoded, &alone) != nil || value == nil && key != "const" && key != "default" {
		return mistakeAt(path, "%s has a value of the wrong kind: %.80s", key, encoded)
	}
	switch {
	case len(alone.Extra) > 0 && !strings.HasPrefix(key, "x-"):
		return mistakeAt(path, "%q is no keyword of JSON Schema", key)
	case key == "$dynamicRef" || key == "$id" && len(path) > 1:
		return mistakeAt(path, "%s is not supported here; use a $ref such as #/$defs/point", key)
	case key == "$schema" && !slices.Contains(drafts, alone.Schema):
		return mistakeAt(path, "$schema must be %s or %s", drafts[0], drafts[1])
	case key == "$ref":
		target, _ := url.PathUnescape(alone.Ref)
		from := pointer(path[:len(path)-1])
		c.applies[from] = append(c.applies[from], target)
	case key == "type":
		if alone.Types == nil {
			alone.Types = []string{alone.Type}
		}
		if i := slices.IndexFunc(alone.Types, func(name string) bool { return !slices.Contains(typeNames, name) }); i >= 0 {
			return mistakeAt(path, "type must be one of %s, not %.40q", strings.Join(typeNames, ", "), alone.Types[i])
		}
	}
	return nil
}
