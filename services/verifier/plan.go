package verifier

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	sandboximage "github.com/assay/assay/sandbox-image"
	"github.com/assay/assay/services/internal/rpc"
)

const (
	// planSeconds is the CPU time for parsing a suite, and for its reference to answer every input.
	planSeconds = 60
	// planOverhead is what a cached plan holds beside its suite and its code.
	planOverhead = 1 << 10
)

// A plan is a suite as a cell has parsed and compiled it, for one interpreter.
type plan struct {
	// Error says why the suite can't be run. The fields below are then unset.
	Error string `json:"error"`
	// Python is the interpreter's sys.hexversion.
	Python int `json:"python"`
	// Count is the number of tests, or zero where only running them tells.
	Count int32 `json:"count"`
	// Pytest is set where the tests need pytest installed.
	Pytest     bool `json:"pytest"`
	NeedsFiles bool `json:"needs_files"`
	// Flaws names a statement that does not compile.
	Flaws []string `json:"flaws"`

	ref   string
	suite *verifierv1.Suite
	// code is opaque here. Only a checker loads it.
	code []byte
	size int
}

func (p *plan) suiteRef() *corev1.SuiteRef {
	return &corev1.SuiteRef{Ref: p.ref, Name: p.suite.GetName(), Visibility: p.suite.GetVisibility(), TestCount: p.Count}
}

// planFor returns a suite's plan. suite is nil if only its ref is known. stale is a plan that a
// checker refused as another interpreter's.
func (s *Server) planFor(ctx context.Context, ref string, suite *verifierv1.Suite, stale *plan) (*plan, error) {
	return s.plans.get(ctx, ref, stale, func() (p *plan, err error) {
		if suite == nil {
			if suite, err = s.loadSuite(ctx, ref); err != nil {
				return nil, err
			}
		}
		if suite.GetCalls().GetReference() == "" {
			p, _, err = s.prepare(ctx, suite)
		} else {
			p, err = s.prepareOnce(ctx, ref, suite, stale != nil)
		}
		if err != nil {
			return nil, err
		}
		p.ref, p.suite = ref, slim(suite)
		p.size = len(p.code) + proto.Size(p.suite) + planOverhead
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

// slim drops the bulk that the plan's code already holds.
func slim(suite *verifierv1.Suite) *verifierv1.Suite {
	kept := &verifierv1.Suite{
		Name: suite.GetName(), Visibility: suite.GetVisibility(), EntryPoint: suite.GetEntryPoint(),
		Limits: suite.GetLimits(), Requirements: suite.GetRequirements(), Body: suite.GetBody(),
	}
	if calls := suite.GetCalls(); calls != nil {
		kept.Body = &verifierv1.Suite_Calls{Calls: &verifierv1.Calls{SecondsEach: calls.GetSecondsEach()}}
	}
	if stdio := suite.GetStdio(); stdio != nil {
		kept.Body = &verifierv1.Suite_Stdio{Stdio: &verifierv1.Stdio{SecondsEach: stdio.GetSecondsEach()}}
	}
	return kept
}

// prepare has a cell make the plan, and also returns the report that it was read from.
func (s *Server) prepare(ctx context.Context, suite *verifierv1.Suite) (*plan, []byte, error) {
	input, err := prepareInput(suite)
	if err != nil {
		return nil, nil, err
	}
	request := &sandboxv1.RunRequest{Main: &sandboxv1.Cell{
		Program: "prepare", Input: input, Limits: &corev1.Limits{CpuSeconds: planSeconds},
	}}
	// Only a suite of calls runs any of its code here.
	if suite.GetCalls() != nil {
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
	isOurs := cell.GetEnding() == sandboxv1.Ending_ENDING_EXITED && suite.GetCalls() == nil
	if isOurs || !bytes.HasPrefix(cell.GetReport(), started) {
		return nil, nil, fmt.Errorf("the cell that reads the suite %s", howItEnded(cell))
	}
	return &plan{Error: "loading the suite " + howItEnded(cell)}, nil, nil
}

func readPlan(report []byte) *plan {
	var p plan
	var ok bool
	if p.code, ok = unpack(report, &p); !ok {
		return nil
	}
	return &p
}

// prepareInput sends test files as they are, after the JSON of the rest of the suite.
func prepareInput(suite *verifierv1.Suite) ([]byte, error) {
	sizes, contents := [][]any{}, [][]byte{}
	if files := suite.GetFiles(); files != nil {
		for _, file := range files.GetFiles() {
			sizes, contents = append(sizes, []any{file.GetPath(), len(file.GetContent())}), append(contents, file.GetContent())
		}
		suite = &verifierv1.Suite{
			EntryPoint: suite.GetEntryPoint(), Setup: suite.GetSetup(),
			Body: &verifierv1.Suite_Files{Files: &verifierv1.TestFiles{Style: files.GetStyle()}},
		}
	}
	rest, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(suite)
	if err != nil {
		return nil, err
	}
	return pack(map[string]any{"suite": json.RawMessage(rest), "files": sizes}, contents...)
}

// prepareOnce keeps a plan in Evidence, because it holds a reference's answers, which are slow to
// compute. Losing that copy costs only time.
func (s *Server) prepareOnce(ctx context.Context, ref string, suite *verifierv1.Suite, refresh bool) (*plan, error) {
	name := "expected/" + ref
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
	p, report, err := s.prepare(ctx, suite)
	if err != nil || p.Error != "" {
		return p, err
	}
	stored, err := s.evidence.PutBlobs(ctx, &evidencev1.PutBlobsRequest{Blobs: [][]byte{append(stamp, report...)}})
	if err == nil {
		_, err = s.evidence.SetName(ctx, &evidencev1.SetNameRequest{Name: &evidencev1.Name{Name: name, Hash: stored.GetHashes()[0]}})
	}
	if err != nil {
		rpc.Log(ctx, s.log).Warn("the expected values were not stored", zap.String("suite", ref), zap.Error(err))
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
