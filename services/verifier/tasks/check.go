package tasks

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/rpc"
)

// CheckDataset implements TaskService.
func (s *Server) CheckDataset(req *verifierv1.CheckDatasetRequest, stream grpc.ServerStreamingServer[verifierv1.CheckDatasetResponse]) error {
	imported, err := s.ImportDataset(stream.Context(), &verifierv1.ImportDatasetRequest{Source: req.GetSource(), TaskIds: req.GetTaskIds()})
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(stream.Context())
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	var sending sync.Mutex
	for _, task := range imported.GetTasks() {
		group.Go(func() error {
			check, err := s.checkTask(ctx, task, &verifierv1.VerifyOptions{Assurance: req.GetAssurance(), Requirements: req.GetRequirements()})
			if err != nil {
				return err
			}
			sending.Lock()
			defer sending.Unlock()
			return stream.Send(&verifierv1.CheckDatasetResponse{Check: check, Total: int32(len(imported.GetTasks()))})
		})
	}
	return group.Wait()
}

func (s *Server) checkTask(ctx context.Context, task *corev1.Task, options *verifierv1.VerifyOptions) (*verifierv1.TaskCheck, error) {
	check := &verifierv1.TaskCheck{TaskId: task.GetId()}
	stored, err := s.storedTask(ctx, task.GetRef())
	if err != nil || stored.GetReference() == "" {
		return check, err
	}
	request := &verifierv1.VerifyRequest{Candidates: []*corev1.Candidate{{Id: "reference", Code: stored.GetReference()}}, Options: options}
	for _, suite := range task.GetSuites() {
		if suite.GetName() == "hidden" || suite.GetName() == "examples" {
			request.SuiteRefs = append(request.SuiteRefs, suite.GetRef())
		}
	}
	executions, err := s.verifier.Verify(ctx, request)
	for err == nil {
		var reply *verifierv1.VerifyResponse
		if reply, err = executions.Recv(); err == nil {
			note(check, task, reply.GetExecution())
		}
	}
	if code := status.Code(err); code == codes.InvalidArgument {
		// One task's broken suite is a finding, and must not hide the others'.
		check.Verdict, check.Message = corev1.Verdict_VERDICT_UNVERIFIED, rpc.Message(err)
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return check, nil
}

func note(check *verifierv1.TaskCheck, task *corev1.Task, execution *corev1.Execution) {
	results := execution.GetTests()
	if execution.GetSuite().GetName() == "hidden" {
		check.Verdict, check.Message = results.GetVerdict(), execution.GetDetail().GetMessage()
		check.Assurance, check.Caveats = execution.GetAssurance(), execution.GetCaveats()
		return
	}
	check.ExamplesPassed, check.ExamplesTotal = results.GetPassed(), results.GetTotal()
	for _, test := range execution.GetDetail().GetTests() {
		switch visible := task.GetVisibleTests(); {
		case outcome.OfTest(test).IsClear():
		case len(visible) == len(results.GetOutcomes()) && int(test.GetIndex()) < len(visible):
			check.FailedExamples = append(check.FailedExamples, visible[test.GetIndex()])
		default:
			check.FailedExamples = append(check.FailedExamples, test.GetName())
		}
	}
}
