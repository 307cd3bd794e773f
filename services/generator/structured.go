package generator

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/generator/internal/extract"
	"github.com/assay/assay/services/generator/internal/prompt"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/language/python"
)

const maxFindings = 50

// object reads one JSON object. Unlike encoding/json, it refuses a key that is given twice.
func object(text string) (map[string]any, bool) {
	var parsed structpb.Struct
	err := protojson.UnmarshalOptions{RecursionLimit: 32}.Unmarshal([]byte(text), &parsed)
	return parsed.AsMap(), err == nil
}

func isReview(turn *generatorv1.Turn) bool {
	return turn.GetReview() != nil || turn.GetReviewChange() != nil
}

// parseReview holds a reply to the review's schema, whether or not the endpoint did. The one
// liberty allowed is a fence around the JSON, which many models can't be talked out of.
func parseReview(text string, change *generatorv1.ReviewChange) (*generatorv1.Answer, *generatorv1.ProtocolFailure) {
	review, ok := object(text)
	if blocks := extract.Blocks(text); !ok && len(blocks) == 1 {
		review, ok = object(strings.TrimPrefix(blocks[0].Text, "json"))
	}
	items, isList := review["findings"].([]any)
	switch {
	case !ok:
		return nil, fault(generatorv1.Fault_FAULT_MALFORMED, "the reply is not one valid JSON object")
	case !isList || len(review) > 1:
		return nil, fault(generatorv1.Fault_FAULT_MALFORMED, `the JSON must have one key, "findings", that holds a list`)
	case len(items) > maxFindings:
		return nil, fault(generatorv1.Fault_FAULT_MALFORMED, "there are more than %d findings", maxFindings)
	}
	answer := &generatorv1.Answer{}
	for i, item := range items {
		finding, err := parseFinding(item, change != nil)
		if err != nil {
			return nil, fault(generatorv1.Fault_FAULT_MALFORMED, "finding %d %v", i+1, err)
		}
		if change.GetLanguage() == language.Python && finding.GetReproducer() != "" {
			finding.Reproducer = python.AsTestFile(finding.GetReproducer())
			finding.ReproducerPath = cmp.Or(finding.GetReproducerPath(), path.Join(path.Dir(change.GetTest().GetPath()), fmt.Sprintf("test_finding_%d.py", i+1)))
		}
		answer.Findings = append(answer.Findings, finding)
	}
	return answer, nil
}

func parseFinding(item any, hasPath bool) (*generatorv1.Finding, error) {
	fields, ok := item.(map[string]any)
	if !ok {
		return nil, errors.New("is not an object")
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains([]string{"description", "severity", "confidence", "reproducer"}, key) && (!hasPath || key != "reproducer_path") {
			return nil, fmt.Errorf("has the unknown key %.40q", key)
		}
	}
	description, _ := fields["description"].(string)
	label, _ := fields["severity"].(string)
	severity := generatorv1.Severity(generatorv1.Severity_value["SEVERITY_"+strings.ToUpper(label)])
	confidence, isNumber := fields["confidence"].(float64)
	reproducer, isText := fields["reproducer"].(string)
	place, isPath := fields["reproducer_path"].(string)
	switch {
	case strings.TrimSpace(description) == "":
		return nil, errors.New(`needs a "description"`)
	case severity == generatorv1.Severity_SEVERITY_UNSPECIFIED:
		return nil, errors.New(`needs a "severity" of high, medium or low`)
	case !isNumber || confidence < 0 || confidence > 1:
		return nil, errors.New(`needs a "confidence" from 0 to 1`)
	case !isText && fields["reproducer"] != nil:
		return nil, errors.New(`has a "reproducer" that is not a string`)
	case !isPath && fields["reproducer_path"] != nil:
		return nil, errors.New(`has a "reproducer_path" that is not a string`)
	}
	if blocks := extract.Blocks(reproducer); len(blocks) == 1 {
		reproducer = blocks[0].Text
	}
	return &generatorv1.Finding{
		Description: description, Severity: severity, Confidence: confidence, Reproducer: strings.TrimSpace(reproducer), ReproducerPath: strings.TrimPrefix(place, "./"),
	}, nil
}

func parseToolCalls(turn *generatorv1.Turn, calls []*generatorv1.ToolCall) (*generatorv1.Answer, *generatorv1.ProtocolFailure) {
	for _, call := range calls {
		if !slices.ContainsFunc(prompt.Tools(turn), func(tool prompt.Tool) bool { return tool.Name == call.GetName() }) {
			return nil, fault(generatorv1.Fault_FAULT_TOOL_USE, "the model called the tool %.64q, which was not offered", call.GetName())
		}
		if _, ok := object(call.GetArguments()); !ok {
			return nil, fault(generatorv1.Fault_FAULT_MALFORMED, "the arguments of %s are not a JSON object", call.GetName())
		}
	}
	return &generatorv1.Answer{ToolCalls: calls}, nil
}
