package engine

import (
	"context"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/anypb"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rpc"
)

// MaySeePrivate reports whether the caller is the operator, or supplied the run's private tests.
func (e *Engine) MaySeePrivate(ctx context.Context, id string) (bool, error) {
	var created *orchestratorv1.RunCreated
	err := e.ReadEvents(ctx, &evidencev1.ReadEventsRequest{RunId: id, Limit: 1}, func(event *evidencev1.Event) (err error) {
		created, err = decodeAs[*orchestratorv1.RunCreated](event)
		return err
	})
	return err == nil && maySeePrivate(ctx, created), err
}

func maySeePrivate(ctx context.Context, created *orchestratorv1.RunCreated) bool {
	caller := rpc.CallerOf(ctx)
	return caller.Operator || created.GetOwnTests() && created.GetCaller() == caller.ID
}

// Redact removes, from every execution and observation in message, whatever could quote private content.
func Redact(message proto.Message) {
	switch message := message.(type) {
	case *corev1.Execution:
		for _, observation := range message.GetObservations() {
			Redact(observation)
		}
		if message.GetSuite().GetVisibility() != corev1.Visibility_VISIBILITY_PRIVATE {
			return
		}
		message.Detail = nil
		for _, event := range message.GetSafetyEvents() {
			event.Detail = ""
		}
	case *corev1.ProjectExecution:
		message.Output = ""
		for _, test := range message.GetFailures() {
			Redact(test)
		}
	case *orchestratorv1.ModelCall:
		// Its prompt quotes the project's files, and what their tests printed.
		if turn := message.GetRequest().GetTurn(); turn.GetEditProject() != nil && message.GetResponse() != nil {
			turn.Kind, message.Response.Prompt = &generatorv1.Turn_EditProject{EditProject: &generatorv1.EditProject{}}, nil
		} else if turn.GetReviewChange() != nil && message.GetResponse() != nil {
			turn.Kind, message.Response.Prompt = &generatorv1.Turn_ReviewChange{ReviewChange: &generatorv1.ReviewChange{}}, nil
		}
		message.ProtoReflect().Range(redactField)
	case *corev1.ProjectTest:
		message.Message = ""
	case *corev1.Observation:
		if message.GetVisibility() == corev1.Visibility_VISIBILITY_PRIVATE && message.GetTests() == nil {
			message.Value, message.Provenance = nil, ""
		}
	case *anypb.Any:
		inner, err := message.UnmarshalNew()
		if err == nil {
			Redact(inner)
			err = message.MarshalFrom(inner)
		}
		if err != nil {
			message.Value = nil // What can't be searched is withheld.
		}
	default:
		message.ProtoReflect().Range(redactField)
	}
}

func redactField(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
	switch {
	case field.IsMap():
		if field.MapValue().Message() != nil {
			value.Map().Range(func(_ protoreflect.MapKey, item protoreflect.Value) bool {
				Redact(item.Message().Interface())
				return true
			})
		}
	case field.Message() == nil:
	case field.IsList():
		for i := range value.List().Len() {
			Redact(value.List().Get(i).Message().Interface())
		}
	default:
		Redact(value.Message().Interface())
	}
	return true
}
