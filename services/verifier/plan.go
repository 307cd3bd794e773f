package verifier

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	sandboximage "github.com/assay/assay/sandbox-image"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/verifier/internal/kinds"
	"github.com/assay/assay/services/verifier/internal/polyglot"
)

const (
	// planSeconds is the CPU time for parsing a suite, and for its reference to answer every input.
	planSeconds = 60
	// planOverhead is what a cached plan holds beside its suite and its code.
	planOverhead = 1 << 10
	rowOverhead  = 200
	// A syntax tree takes up to so many times the size of its source.
	treeBytesPerByte = 1000
	mostPlanMiB      = 16 << 10
)

// A plan is a suite as a cell has parsed and compiled it, for one interpreter.
type plan struct {
	*cellv1.PlanSummary
	ref string
	// suite has no body, since traits, the table and code hold all that is needed of that.
	suite  *verifierv1.Suite
	traits kinds.Traits
	// code is opaque here. Only a checker loads it. Files that are all data have none until one must.
	code []byte
	// otherFiles are the tests in a language other than Python.
	otherFiles polyglot.TestFiles
	size       int
}

func (p *plan) bytes() int { return p.size }

func (p *plan) suiteRef() *corev1.SuiteRef {
	return &corev1.SuiteRef{Ref: p.ref, Name: p.suite.GetName(), Visibility: p.suite.GetVisibility(), TestCount: p.Count}
}

// planFor returns a suite's plan. suite is nil if only its ref is known. stale is a plan that a
// checker refused as another interpreter's.
func (s *Server) planFor(ctx context.Context, ref string, suite *verifierv1.Suite, seed uint32, stale *plan) (*plan, error) {
	p, err := s.seededPlan(ctx, ref, suite, 0, stale)
	if err != nil || seed == 0 || !p.traits.DrawsToPlan {
		return p, err
	}
	return s.seededPlan(ctx, ref, suite, seed, stale)
}

func (s *Server) seededPlan(ctx context.Context, ref string, suite *verifierv1.Suite, seed uint32, stale *plan) (*plan, error) {
	return s.cachedPlan(ctx, planKey{ref, seed, false}, suite, stale)
}

// compiled returns a plan that a checker can run.
func (s *Server) compiled(ctx context.Context, p *plan) (*plan, error) {
	if len(p.code) > 0 {
		return p, nil
	}
	// If the checker refuses this plan, p is made anew, and so this one is too.
	whole, err := s.cachedPlan(ctx, planKey{p.ref, 0, true}, nil, nil)
	if err == nil && whole.Python != p.Python {
		whole, err = s.cachedPlan(ctx, planKey{p.ref, 0, true}, nil, whole)
	}
	if err == nil && whole.Error != "" {
		err = status.Errorf(codes.InvalidArgument, "this code needs the tests compiled, which failed: %s", whole.Error)
	}
	return whole, err
}

type planKey struct {
	ref      string
	seed     uint32
	compiles bool
}

func (s *Server) cachedPlan(ctx context.Context, key planKey, suite *verifierv1.Suite, stale *plan) (*plan, error) {
	ref := key.ref
	return s.plans.get(ctx, fmt.Sprint(key), stale, func() (p *plan, err error) {
		if suite == nil {
			if suite, err = s.loadSuite(ctx, ref); err != nil {
				return nil, err
			}
		}
		kind, err := kinds.Of(suite)
		if err != nil {
			return nil, err
		}
		if suite.GetLanguage() != "" {
			if p, err = s.planOther(ctx, ref, suite); p != nil || err != nil {
				return p, err
			}
		}
		switch {
		case kind.Stdio != nil && kind.Stdio.GetChecker() == "":
			p = &plan{PlanSummary: &cellv1.PlanSummary{Count: int32(kind.Count)}}
		case kind.SlowToPlan && key.seed == 0:
			p, err = s.prepareOnce(ctx, key, suite, kind.Traits, stale != nil)
		default:
			p, _, err = s.prepare(ctx, key, suite, kind.Traits)
		}
		if err != nil {
			return nil, err
		}
		p.ref, p.traits = ref, kind.Traits
		p.suite = &verifierv1.Suite{
			Name: suite.GetName(), Visibility: suite.GetVisibility(), Limits: suite.GetLimits(), Requirements: suite.GetRequirements(),
			Assurance: suite.GetAssurance(), Prelude: suite.GetPrelude(), EntryPoint: suite.GetEntryPoint(), Language: suite.GetLanguage(),
		}
		p.size = len(p.code) + proto.Size(&verifierv1.TestFiles{Files: kind.Files}) + proto.Size(kind.Stdio) + proto.Size(p.Table) + rowOverhead*len(p.Table.GetRows()) + planOverhead
		return p, nil
	})
}

func (s *Server) loadSuite(ctx context.Context, ref string) (*verifierv1.Suite, error) {
	reply, err := s.evidence.GetBlob(ctx, &evidencev1.GetBlobRequest{Hash: ref})
	if err != nil && status.Code(err) != codes.NotFound {
		return nil, err
	}
	var suite verifierv1.Suite
	if proto.Unmarshal(reply.GetBlob(), &suite) != nil || suite.GetBody() == nil {
		return nil, status.Errorf(codes.NotFound, "there is no suite with the ref %s in this database", ref)
	}
	return &suite, nil
}

// prepare has a cell make the plan, and also returns the report that it was read from.
func (s *Server) prepare(ctx context.Context, key planKey, suite *verifierv1.Suite, traits kinds.Traits) (*plan, []byte, error) {
	input, err := prepareInput(suite, traits, key.compiles)
	if err != nil {
		return nil, nil, err
	}
	request := &sandboxv1.RunRequest{Main: &sandboxv1.Cell{
		Program: "prepare", Input: input, Seed: key.seed, Limits: &corev1.Limits{CpuSeconds: planSeconds},
	}}
	if needed := len(input) * treeBytesPerByte >> 20; needed > leastCheckerMiB {
		// In whole GiB, since each size is a jail of its own.
		request.Main.Limits.MemoryMib = int32(min(needed+1023, mostPlanMiB) &^ 1023)
		request.Main.Limits.CpuSeconds *= float64(request.Main.Limits.GetMemoryMib() >> 10)
	}
	if traits.RunsToPlan {
		request.Main.Limits = checkerLimits(suite.GetLimits(), max(planSeconds, suite.GetLimits().GetCpuSeconds()))
		request.Environment = &sandboxv1.Environment{Requirements: suite.GetRequirements()}
	}
	reply, err := s.sandbox.Run(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	cell := reply.GetMain()
	if p := readPlan(cell.GetReport()); p != nil {
		return p, cell.GetReport(), nil
	}
	// A suite may exhaust a limit, but only its own code can end the cell in another way.
	isOurs := cell.GetEnding() == sandboxv1.Ending_ENDING_EXITED && !traits.RunsToPlan
	if isOurs || !bytes.HasPrefix(cell.GetReport(), started) {
		return nil, nil, fmt.Errorf("the cell that reads the suite %s", howItEnded(cell))
	}
	return &plan{PlanSummary: &cellv1.PlanSummary{Error: "loading the suite " + howItEnded(cell)}}, nil, nil
}

func readPlan(report []byte) *plan {
	p := plan{PlanSummary: &cellv1.PlanSummary{}}
	var ok bool
	if p.code, ok = unpack(report, p.PlanSummary); !ok {
		return nil
	}
	// The rest of a long report is not kept alive for it.
	p.code = bytes.Clone(p.code)
	return &p
}

// prepareInput sends test files as they are, after the JSON of the rest of the suite.
func prepareInput(suite *verifierv1.Suite, traits kinds.Traits, compiles bool) ([]byte, error) {
	header, contents := &cellv1.Preparation{Suite: suite, Compiles: compiles}, [][]byte{}
	for _, file := range traits.Files {
		header.Paths, header.Sizes = append(header.Paths, file.GetPath()), append(header.Sizes, int32(len(file.GetContent())))
		contents = append(contents, file.GetContent())
	}
	if len(contents) > 0 {
		header.Suite = proto.CloneOf(suite)
		header.Suite.GetFiles().Files = nil
	}
	if stdio := traits.Stdio; stdio != nil {
		blank := slices.Repeat([]*verifierv1.StdioCase{{}}, traits.Count)
		body := &verifierv1.Stdio{Cases: blank, Checker: stdio.GetChecker(), SecondsEach: stdio.GetSecondsEach()}
		header.Suite = &verifierv1.Suite{Body: &verifierv1.Suite_Stdio{Stdio: body}}
	}
	return pack(header, contents...)
}

// prepareOnce keeps a plan in Evidence, because it holds a reference's answers, which are slow to
// compute. Losing that copy costs only time.
func (s *Server) prepareOnce(ctx context.Context, key planKey, suite *verifierv1.Suite, traits kinds.Traits, refresh bool) (*plan, error) {
	name := "expected/" + key.ref
	// A plan is good only for the programs that wrote it.
	stamp := []byte(sandboximage.Digest() + "\n")
	if !refresh {
		blob, err := s.namedBlob(ctx, name)
		if err != nil {
			return nil, err
		}
		if report, ok := bytes.CutPrefix(blob, stamp); ok {
			if p := readPlan(report); p != nil {
				return p, nil
			}
		}
	}
	p, report, err := s.prepare(ctx, key, suite, traits)
	if err != nil || p.Error != "" {
		return p, err
	}
	stored, err := s.evidence.PutBlobs(ctx, &evidencev1.PutBlobsRequest{Blobs: [][]byte{append(stamp, report...)}})
	if err == nil {
		_, err = s.evidence.SetName(ctx, &evidencev1.SetNameRequest{Name: &evidencev1.Name{Name: name, Hash: stored.GetHashes()[0]}})
	}
	if err != nil {
		rpc.Log(ctx, s.log).Warn("the expected values were not stored", zap.String("suite", key.ref), zap.Error(err))
	}
	return p, nil
}

// namedBlob returns nothing where the name or its blob is absent.
func (s *Server) namedBlob(ctx context.Context, name string) ([]byte, error) {
	found, err := s.evidence.ListNames(ctx, &evidencev1.ListNamesRequest{Prefix: name})
	if err != nil || len(found.GetNames()) == 0 {
		return nil, err
	}
	reply, err := s.evidence.GetBlob(ctx, &evidencev1.GetBlobRequest{Hash: found.GetNames()[0].GetHash()})
	if status.Code(err) == codes.NotFound {
		return nil, nil
	}
	return reply.GetBlob(), err
}
