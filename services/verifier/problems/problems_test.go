package problems_test

import (
	"io/fs"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/assay/assay/examples"
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/mesh"
	"github.com/assay/assay/services/mesh/meshtest"
)

const manifest = `name: test
prompt: Write it.
artifact:
  path: out/a.json
limits: {cpu_seconds: 0.3}
verifier:
  limits: {cpu_seconds: 0.5}
objectives:
  - {observation: n, direction: maximize}
`

type files = map[string]string

func upload(changes files) *verifierv1.ProblemSource {
	contents := files{"problem.yaml": manifest, "verifier.py": "def verify(artifact, context):\n    return {'n': artifact['n']}\n"}
	maps.Copy(contents, changes)
	source := &verifierv1.ProblemSource{}
	for path, content := range contents {
		if content != "" {
			source.Files = append(source.Files, &corev1.File{Path: path, Content: []byte(content)})
		}
	}
	return source
}

func builtin(name string) *verifierv1.ProblemSource { return &verifierv1.ProblemSource{Builtin: name} }

type service struct {
	verifierv1.ProblemServiceClient
}

func start(t *testing.T, values config.Values) service {
	return service{verifierv1.NewProblemServiceClient(meshtest.Start(t, values).Conn(mesh.Verifier))}
}

func (s service) run(t *testing.T, source *verifierv1.ProblemSource, program string) *verifierv1.EvaluateResponse {
	t.Helper()
	response, err := s.Evaluate(t.Context(), &verifierv1.EvaluateRequest{
		Problem: &verifierv1.EvaluateRequest_Source{Source: source}, Subject: &verifierv1.EvaluateRequest_Program{Program: program}, Seed: 77,
	})
	require.NoError(t, err)
	return response
}

func (s service) verify(t *testing.T, source *verifierv1.ProblemSource, content string, seed uint32) (*verifierv1.EvaluateResponse, error) {
	return s.Evaluate(t.Context(), &verifierv1.EvaluateRequest{
		Problem: &verifierv1.EvaluateRequest_Source{Source: source},
		Subject: &verifierv1.EvaluateRequest_Artifact{Artifact: &verifierv1.Artifact{Content: []byte(content)}},
		Seed:    seed,
	})
}

func observed(t *testing.T, response *verifierv1.EvaluateResponse, name string) *corev1.Observation {
	t.Helper()
	for _, observation := range response.GetExecution().GetObservations() {
		if observation.GetName() == name {
			return observation
		}
	}
	require.FailNow(t, "no such observation", "%s in %v", name, response.GetExecution())
	return nil
}

func TestBuiltinProblemsVerifyTheirSamples(t *testing.T) {
	s := start(t, nil)
	listed, err := s.ListProblems(t.Context(), &verifierv1.ListProblemsRequest{})
	require.NoError(t, err)
	want := map[string][2]float64{"circles": {2.5414, 2.5414}, "knapsack": {867, 867}, "mechanism": {0.001, 0.05}, "regression": {1, 3}, "speedup": {0, 5}}
	require.Len(t, listed.GetProblems(), len(want))
	for _, problem := range listed.GetProblems() {
		name := problem.GetName()
		_, err := s.LoadProblem(t.Context(), &verifierv1.LoadProblemRequest{Source: builtin(name)})
		require.NoError(t, err)
		sample, err := fs.ReadFile(examples.Problems, name+"/"+problem.GetContract().GetPath())
		require.NoError(t, err)
		response, err := s.verify(t, builtin(name), string(sample), 1)
		require.NoError(t, err)
		score := observed(t, response, problem.GetJudge().GetObjectives()[0].GetObservation())
		require.True(t, want[name][0] <= score.GetNumber() && score.GetNumber() <= want[name][1], "%s: %v", name, score)
		require.Contains(t, score.GetProvenance(), "verifier.py: ")
	}
}

func TestAProgramEndsAsItWouldUnderPython(t *testing.T) {
	s := start(t, nil)
	const prelude = "import atexit, os, sys, threading\nos.mkdir('out')\ndef write(): open('out/a.json', 'w').write('{\"n\": 4}')\n"
	for _, program := range []string{
		"if __name__ == '__main__': write()",
		"write(); sys.exit(0)",
		"file = open('out/a.json', 'w'); file.write('{\"n\": 4}')",
		"atexit.register(write)",
		"threading.Timer(0.02, write).start()",
		"import helper; assert os.path.exists(os.path.join(os.path.dirname(__file__), 'helper.py')); write()",
	} {
		require.EqualValues(t, 4, observed(t, s.run(t, upload(files{"public/helper.py": "x = 1"}), prelude+program), "n").GetNumber(), program)
	}
}

func TestAProgramsFailureIsAValue(t *testing.T) {
	s := start(t, nil)
	for program, want := range map[string]struct {
		cause   corev1.Cause
		message string
	}{
		"def f(:":                          {corev1.Cause_CAUSE_LOAD_ERROR, "line 1"},
		"raise KeyError('\\0\\ud800')":     {corev1.Cause_CAUSE_EXCEPTION, "KeyError"},
		"import sys; sys.exit(3)":          {corev1.Cause_CAUSE_DIED, "status 3"},
		"while True: pass":                 {corev1.Cause_CAUSE_TIMEOUT, "0.3 s"},
		"raise MemoryError":                {corev1.Cause_CAUSE_MEMORY, "1024 MiB"},
		"print('x' * 3_000_000)":           {corev1.Cause_CAUSE_LIMIT, "output"},
		"print('{\"n\": 999999}', end='')": {corev1.Cause_CAUSE_BAD_ARTIFACT, "missing"},
	} {
		execution := s.run(t, upload(nil), program).GetExecution()
		require.Equal(t, want.cause, execution.GetCause(), program)
		require.Contains(t, execution.GetDetail().GetMessage(), want.message)
		require.Empty(t, execution.GetObservations())
	}
}

func TestAVerifiersFailureIsNeverAScore(t *testing.T) {
	s := start(t, nil)
	for body, want := range map[string]string{
		"return {'n': 1 / 0}":                 "verifier.py:2: ZeroDivisionError",
		"return {'n': float('nan')}":          "NaN",
		"return {'n': 1, 'm': -float('inf')}": "not a finite number",
		"return {'n': 10 ** 400}":             "OverflowError",
		"return {'n': [1]}":                   "is a list",
		"return {'n': 'x' * 5000}":            "longer than",
		"print('so far'); assert False":       "It printed:\nso far",
		"return 5":                            "must return a dict",
		"return {}":                           "0 observations",
		"raise SystemExit(0)":                 "SystemExit",
		"import os; os._exit(0)":              "without returning",
		"while True: pass":                    "out of time",
	} {
		_, err := s.verify(t, upload(files{"verifier.py": "def verify(artifact, context):\n    " + body}), "{}", 0)
		require.ErrorContains(t, err, want, body)
		require.Equal(t, codes.Internal, status.Code(err))
		require.Equal(t, "VERIFIER_FAILED", rpc.Reason(err))
	}
}

func TestMistakesInAVerifierAreFoundOnLoading(t *testing.T) {
	s := start(t, nil)
	const head = "def verify(artifact, context):\n    "
	for source, want := range map[string]string{
		"x = 1\ndef verify(:\n":                    "verifier.py:2: SyntaxError",
		"x = 1\nimport not_a_module\n":             "verifier.py:2: ModuleNotFoundError",
		"def check(a, c): pass\n":                  "verifier.py:1: it must define",
		"\n\ndef verify(artifact): pass\n":         "verifier.py:3: verify must take two",
		head + "return {'m': 1}\n":                 `problem.yaml:9: verifier.py never returns an observation "n"; it returns m`,
		head + "context.json('private/no.json')\n": "verifier.py:2: the problem has no file private/no.json",
		head + "return {k: 1 for k in 'n'}\n":      "",
		"from private.helper import verify\n":      "",
	} {
		problem := upload(files{"verifier.py": source, "private/helper.py": head + "return {'n': 1}"})
		_, err := s.LoadProblem(t.Context(), &verifierv1.LoadProblemRequest{Source: problem})
		if want == "" {
			require.NoError(t, err)
			continue
		}
		require.ErrorContains(t, err, want)
		require.Equal(t, codes.InvalidArgument, status.Code(err))
	}
}

func TestAStoredProblemIsFoundByAnotherProcess(t *testing.T) {
	home := config.Values{"ASSAY_HOME": t.TempDir()}
	loaded, err := start(t, home).LoadProblem(t.Context(), &verifierv1.LoadProblemRequest{Source: upload(nil), Store: true})
	require.NoError(t, err)
	other := start(t, home)
	request := &verifierv1.EvaluateRequest{
		Problem: &verifierv1.EvaluateRequest_Ref{Ref: loaded.GetProblem().GetRef()},
		Subject: &verifierv1.EvaluateRequest_Artifact{Artifact: &verifierv1.Artifact{Content: []byte(`{"n": 3}`)}},
	}
	response, err := other.Evaluate(t.Context(), request)
	require.NoError(t, err)
	require.EqualValues(t, 3, observed(t, response, "n").GetNumber())

	request.Problem = &verifierv1.EvaluateRequest_Ref{Ref: strings.Repeat("0", 64)}
	_, err = other.Evaluate(t.Context(), request)
	require.Equal(t, codes.NotFound, status.Code(err))
}
