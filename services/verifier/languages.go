package verifier

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"golang.org/x/sync/errgroup"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/verifier/internal/polyglot"
)

// WithWorkshops lets the server run the languages other than Python, and returns it.
func (s *Server) WithWorkshops(workshops sandboxv1.JobServiceClient) *Server {
	s.others = polyglot.New(workshops, s.sandbox)
	return s
}

// otherPlan keeps a suite in another language as it is, since no cell parses one.
func (s *Server) otherPlan(ctx context.Context, ref string, suite *verifierv1.Suite) (*plan, error) {
	count, err := s.others.Check(ctx, suite)
	if status.Code(err) == codes.InvalidArgument {
		return &plan{PlanSummary: &cellv1.PlanSummary{Error: rpc.Message(err)}, ref: ref, suite: suite, size: proto.Size(suite)}, nil
	}
	return &plan{PlanSummary: &cellv1.PlanSummary{Count: count}, ref: ref, suite: suite, size: planOverhead + proto.Size(suite)}, err
}

// executeOther is execute for a suite in another language.
func (s *Server) executeOther(ctx context.Context, t trial) (*corev1.Execution, error) {
	if t.plan.Error != "" {
		return t.execution(faultyTask(t.plan, "its tests do not load", t.plan.Error)), nil
	}
	return s.others.Execute(ctx, polyglot.Trial{
		Suite: t.plan.suite, Ref: t.plan.suiteRef(), Candidate: t.candidate, Options: t.options,
		Reference: func(ctx context.Context) (string, error) {
			reply, err := s.evidence.GetBlob(ctx, &evidencev1.GetBlobRequest{Hash: t.options.GetTaskRef()})
			var task verifierv1.StoredTask
			if err == nil {
				err = proto.Unmarshal(reply.GetBlob(), &task)
			}
			return task.GetReference(), err
		},
	})
}

func (s *Server) describeLanguages(ctx context.Context, request *verifierv1.DescribeRequest) ([]*verifierv1.LanguageInfo, error) {
	infos := make([]*verifierv1.LanguageInfo, len(request.GetLanguages()))
	var group errgroup.Group
	for i, name := range request.GetLanguages() {
		group.Go(func() (err error) {
			infos[i], err = s.others.Describe(ctx, name, request.GetSelfTest())
			return err
		})
	}
	return infos, group.Wait()
}

func outlineOther(name string, sources []string) (*verifierv1.InspectResponse, error) {
	described, err := language.Named(name)
	if err != nil {
		return nil, err
	}
	response := &verifierv1.InspectResponse{}
	for _, source := range sources {
		response.Outlines = append(response.Outlines, polyglot.Outline(described, source))
	}
	return response, nil
}
