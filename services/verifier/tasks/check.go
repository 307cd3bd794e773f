package tasks

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/userfile"
)

const (
	// mostRuns is how often a reference is run, while its runs have taken less than rerunSeconds of CPU time.
	mostRuns     = 8
	rerunSeconds = 1
	// mostAttempts is how often a task is tried while the Sandbox is unavailable.
	mostAttempts = 3
)

// CheckDataset implements TaskService.
func (s *Server) CheckDataset(req *verifierv1.CheckDatasetRequest, stream grpc.ServerStreamingServer[verifierv1.CheckDatasetResponse]) error {
	x, err := s.open(stream.Context(), userfile.InLanguage(req.GetSource(), req.GetLanguage()))
	if err != nil {
		return err
	}
	positions, err := x.positions(req.GetTaskIds(), false)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(stream.Context())
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	var sending sync.Mutex
	for _, at := range positions {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			check, err := s.checkTask(ctx, x, at, req)
			// A check of a large data set takes hours, and a sandbox that is busy for a moment must not end it.
			for attempt := 1; attempt < mostAttempts && status.Code(err) == codes.Unavailable; attempt++ {
				check, err = s.checkTask(ctx, x, at, req)
			}
			if err != nil {
				return err
			}
			sending.Lock()
			defer sending.Unlock()
			return stream.Send(&verifierv1.CheckDatasetResponse{Check: check, Total: int32(len(positions))})
		})
	}
	return cmp.Or(group.Wait(), stream.Context().Err())
}

// taskCheck is the check of one task, in progress.
type taskCheck struct {
	*verifierv1.TaskCheck
	server    *Server
	request   *verifierv1.CheckDatasetRequest
	task      *corev1.Task
	hidden    *corev1.SuiteRef
	reference string
}

func (s *Server) checkTask(ctx context.Context, x *index, at int, req *verifierv1.CheckDatasetRequest) (*verifierv1.TaskCheck, error) {
	stored, err := s.storedTask(ctx, x.refAt(at))
	if err != nil {
		return nil, err
	}
	c := &taskCheck{
		TaskCheck: &verifierv1.TaskCheck{TaskId: x.ids[at], Row: x.GetRows()[at]}, server: s, request: req,
		task: stored.GetTask(), hidden: observe.Suite(stored.GetTask(), observe.Hidden), reference: stored.GetReference(),
	}
	err = c.runReference(ctx)
	if err == nil && req.GetProbe() {
		c.TrivialAnswer, err = c.findTrivialAnswer(ctx)
	}
	if status.Code(err) == codes.InvalidArgument {
		// One task's broken suite is a finding, and must not hide the others'.
		c.Verdict, c.Message, err = corev1.Verdict_VERDICT_UNVERIFIED, rpc.Message(err), nil
	}
	return c.TaskCheck, err
}

func (c *taskCheck) runReference(ctx context.Context) error {
	if c.reference == "" {
		return nil
	}
	var last *corev1.Execution
	for _, suite := range []*corev1.SuiteRef{observe.Suite(c.task, observe.Examples), c.hidden} {
		if suite == nil {
			continue
		}
		var err error
		if last, err = c.run(ctx, c.reference, suite, &verifierv1.VerifyOptions{}); err != nil {
			return err
		}
		note(c.TaskCheck, c.task, last)
	}
	// A test that draws random numbers may fail one time in several. Slow tasks get fewer chances to show it.
	spent := last.GetCpuSeconds()
	for seed := uint32(1); c.request.GetProbe() && !c.Varies && seed < mostRuns && (seed == 1 || spent < rerunSeconds); seed++ {
		again, err := c.run(ctx, c.reference, c.hidden, &verifierv1.VerifyOptions{Seed: seed, FailFast: true})
		if err != nil {
			return err
		}
		c.Varies, spent = passes(again) != passes(last), spent+again.GetCpuSeconds()
	}
	return nil
}

func passes(execution *corev1.Execution) bool {
	return execution.GetTests().GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED
}

func (c *taskCheck) run(ctx context.Context, code string, suite *corev1.SuiteRef, options *verifierv1.VerifyOptions) (execution *corev1.Execution, err error) {
	options.Assurance, options.Requirements = c.request.GetAssurance(), c.request.GetRequirements()
	executions, err := c.server.verifier.Verify(ctx, &verifierv1.VerifyRequest{
		Candidates: []*corev1.Candidate{{Id: "reference", Code: code}}, SuiteRefs: []string{suite.GetRef()}, Options: options,
	})
	if err != nil {
		return nil, err
	}
	err = rpc.Each(executions, func(reply *verifierv1.VerifyResponse) error {
		execution = reply.GetExecution()
		return nil
	})
	return execution, err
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
