package generator

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/generator/internal/prompt"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/internal/workspace"
)

// AnswerTool implements GeneratorService. A path is only ever a key of a map, so no file system is in reach.
func (s *Server) AnswerTool(_ context.Context, request *generatorv1.AnswerToolRequest) (*generatorv1.AnswerToolResponse, error) {
	version, err := rules.Parse(request.GetRulesVersion(), rules.Current)
	if err != nil {
		return nil, err
	}
	say := func(name string, data any) (*generatorv1.AnswerToolResponse, error) {
		text, err := prompt.For(version).Text(name, data)
		return &generatorv1.AnswerToolResponse{Result: text}, err
	}
	task, call := request.GetTask(), request.GetCall()
	var arguments struct{ Path, Code string }
	switch {
	case call == nil:
		return say("out of calls", nil)
	case request.GetView() != nil:
		return say("tree_view.tmpl", request.GetView())
	case request.GetTests() != nil:
		return say("tested", request)
	case json.Unmarshal([]byte(call.GetArguments()), &arguments) != nil:
		return say("bad arguments", nil)
	case call.GetName() != "run_tests":
		files := workspace.Files(task)
		if text, found := files[strings.TrimPrefix(arguments.Path, "./")]; found {
			return &generatorv1.AnswerToolResponse{Result: text}, nil
		}
		return say("no such file", slices.Sorted(maps.Keys(files)))
	case observe.Suite(task, observe.Examples).GetVisibility() != corev1.Visibility_VISIBILITY_PUBLIC:
		return say("no tests", nil)
	}
	// The code is read as a final answer would be, so that it gets the starter's imports and helpers.
	if code := extractCode(version, task, arguments.Code).GetCode(); code != "" {
		return &generatorv1.AnswerToolResponse{Code: code}, nil
	}
	return say("no code", nil)
}
