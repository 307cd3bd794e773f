package artifact

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	schemaURL       = "assay:///schema.json"
	shownViolations = 3
)

// SchemaError is a mistake in a schema itself.
type SchemaError struct {
	// Path holds the keys that lead to it.
	Path    []string
	Message string
}

func (e *SchemaError) Error() string { return e.Message }

func compileSchema(source string) (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(source))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	// The default loader would read any of the server's files that a `$ref` names.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(schemaURL)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		mistake := &SchemaError{Message: violations(invalid.Err)}
		for cause, _ := errors.AsType[*jsonschema.ValidationError](invalid.Err); cause != nil && len(cause.Causes) > 0; {
			cause = cause.Causes[0]
			mistake.Path = cause.InstanceLocation
		}
		return nil, mistake
	}
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("it refers to %s, and a schema can refer only to parts of itself", load.URL)
	}
	return schema, err
}

func validate(schema *jsonschema.Schema, value any) *Refusal {
	if err := schema.Validate(value); err != nil {
		return refuse(Schema, "it does not match the schema: %s", violations(err))
	}
	return nil
}

// violations puts the innermost causes of a failed validation on one line, the same each time.
func violations(err error) string {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err.Error()
	}
	var leaves []string
	var collect func(*jsonschema.ValidationError)
	collect = func(e *jsonschema.ValidationError) {
		if len(e.Causes) == 0 {
			leaves = append(leaves, fmt.Sprintf("%.200s", strings.Replace(e.Error(), "at '': ", "", 1)))
		}
		for _, cause := range e.Causes {
			collect(cause)
		}
	}
	collect(root)
	slices.Sort(leaves)
	if more := len(leaves) - shownViolations; more > 0 {
		leaves = append(leaves[:shownViolations], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(leaves, "; ")
}
