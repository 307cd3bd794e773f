package verifier

import (
	"context"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/verifier/internal/polyglot"
)

// WithWorkshops lets the server run the languages other than Python, and returns it.
func (s *Server) WithWorkshops(workshops sandboxv1.JobServiceClient) *Server {
	s.others = polyglot.New(workshops)
	return s
}

// planOther plans a suite in another language. It returns nil for stdin and stdout, which are planned as for Python.
func (s *Server) planOther(ctx context.Context, ref string, suite *verifierv1.Suite) (*plan, error) {
	p := &plan{PlanSummary: &cellv1.PlanSummary{Count: int32(len(suite.GetStatements().GetTests()))}, ref: ref, suite: suite}
	var err error
	switch p.otherFiles, err = s.others.Check(ctx, suite); {
	case status.Code(err) == codes.InvalidArgument:
		p.Error = rpc.Message(err)
	case err != nil || suite.GetStdio() != nil:
		return nil, err
	}
	p.size = planOverhead + proto.Size(suite) + p.otherFiles.Bytes()
	return p, nil
}

// hasOtherTests reports whether the tests are in another language, and so run in one workshop with the code.
func (p *plan) hasOtherTests() bool {
	return p.suite.GetLanguage() != "" && p.traits.Stdio == nil && p.Error == ""
}

// adoptSettings stores a suite's language under its one name, and gives it what code needs to build in another of its task's.
func (s *Server) adoptSettings(ctx context.Context, suite *verifierv1.Suite, likeRef string) error {
	described, err := language.Named(suite.GetLanguage())
	if err != nil {
		return err
	}
	if suite.Language = described.Stored(); likeRef == "" || suite.GetLanguage() == "" {
		return nil
	}
	like, err := s.loadSuite(ctx, likeRef)
	suite.Prelude, suite.Requirements, suite.ClosesCode = like.GetPrelude(), like.GetRequirements(), like.GetClosesCode()
	return err
}

func (s *Server) otherTrial(t trial) polyglot.Trial {
	return polyglot.Trial{
		Suite: t.plan.suite, Files: t.plan.otherFiles, Ref: t.plan.suiteRef(), Candidate: t.candidate, Options: t.options,
		Reference: func(ctx context.Context) (string, error) {
			reply, err := s.evidence.GetBlob(ctx, &evidencev1.GetBlobRequest{Hash: t.options.GetTaskRef()})
			var task verifierv1.StoredTask
			if err == nil {
				err = proto.Unmarshal(reply.GetBlob(), &task)
			}
			return task.GetReference(), err
		},
	}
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

func outlineOther(described *language.Language, sources []string) *verifierv1.InspectResponse {
	response := &verifierv1.InspectResponse{}
	for _, source := range sources {
		response.Outlines = append(response.Outlines, polyglot.Outline(described, source))
	}
	return response
}
