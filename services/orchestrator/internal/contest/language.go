package contest

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// NeedLanguage returns a language's stored name. It refuses one that is unknown or not installed, so that
// no model is asked for code that can't be run.
func NeedLanguage(ctx context.Context, verifier verifierv1.VerifierServiceClient, name string) (string, error) {
	described, err := language.Named(name)
	if err != nil || described.Name == language.Python {
		return "", err
	}
	found, err := verifier.Describe(ctx, &verifierv1.DescribeRequest{Languages: []string{described.Name}})
	if err == nil && found.GetLanguages()[0].GetProblem() != "" {
		err = status.Error(codes.FailedPrecondition, found.GetLanguages()[0].GetProblem())
	}
	return described.Name, err
}

// FindTask returns a task whose answers can be run here. asked is the language that the request names.
func FindTask(ctx context.Context, e *engine.Engine, source *verifierv1.DatasetSource, id, asked string) (*corev1.Task, error) {
	found, err := e.Tasks.GetTask(ctx, &verifierv1.GetTaskRequest{Source: userfile.InLanguage(source, asked), TaskId: id})
	if err == nil {
		_, err = NeedLanguage(ctx, e.Verifier, found.GetTask().GetLanguage())
	}
	return found.GetTask(), err
}
