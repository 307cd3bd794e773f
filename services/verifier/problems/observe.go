package problems

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	externalv1 "github.com/assay/assay/gen/go/assay/external/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/problemfile"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/problems/definition"
)

// The limits on what one verification returns.
const (
	maxObservations = 256
	maxNameBytes    = 256
	maxTextBytes    = 4096
)

// lastStage is the function that every verifier has.
const lastStage = "verify"

// shownPrints is how much of the end of a failed verifier's output its author is shown.
const shownPrints = 1000

// observeInput is the input of the cell program `observe`.
type observeInput struct {
	Source string `json:"source"`
	// Format is empty when the verifier is only to be imported.
	Format   string `json:"format"`
	Artifact string `json:"artifact"`
	Function string `json:"function"`
	Seed     uint32 `json:"seed"`
	// Stages names the verifier's functions: the one to call, or all that it must have.
	Stages []string `json:"stages"`
}

// observeReport is its report. One field is set.
type observeReport struct {
	// Found is an externalv1.VerifyResponse.
	Found    json.RawMessage `json:"found"`
	UsedSeed bool            `json:"used_seed"`
	// Imported lists the observations that the verifier can return, where its source shows them all.
	Imported  *struct{ Names []string } `json:"imported"`
	Fault     *fault                    `json:"fault"`
	Candidate *codeFailure              `json:"candidate"`
}

func verifierFailed(format string, args ...any) error {
	return rpc.WithReason(status.Errorf(codes.Internal, "the problem's verifier failed: "+format, args...), "VERIFIER_FAILED")
}

// runVerifier runs the verifier in a cell of its own. Whatever keeps it from reporting is a Fault.
func (s *Server) runVerifier(ctx context.Context, problem *definition.Definition, input observeInput, peer *sandboxv1.Cell) (*observeReport, *sandboxv1.RunResponse, error) {
	input.Source = problem.Source
	encoded, err := json.Marshal(input)
	if err != nil {
		return nil, nil, err
	}
	limits := problem.VerifierLimits
	ran, err := s.sandbox.Run(ctx, &sandboxv1.RunRequest{
		Main:        &sandboxv1.Cell{Program: "observe", Input: encoded, Files: problem.Data, Limits: limits, Seed: input.Seed},
		Peer:        peer,
		Environment: environment(problem),
	})
	if err != nil {
		return nil, nil, err
	}
	report := &observeReport{}
	if json.Unmarshal(ran.GetMain().GetReport(), report) != nil {
		_, why := failure(ran.GetMain(), limits)
		if why == "" {
			why = "it exited without returning"
		}
		report = &observeReport{Fault: &fault{Message: why}}
	}
	if printed := bytes.TrimSpace(slices.Concat(ran.GetMain().GetStdout(), ran.GetMain().GetStderr())); report.Fault != nil && len(printed) > 0 {
		report.Fault.Message += "\nIt printed:\n" + string(printed[max(len(printed)-shownPrints, 0):])
	}
	return report, ran, nil
}

// importVerifier finds the mistakes that would otherwise show only after a model has been paid.
func (s *Server) importVerifier(ctx context.Context, problem *definition.Definition) error {
	if env := environment(problem); len(env.GetRequirements()) > 0 {
		if _, err := s.sandbox.PrepareEnvironment(ctx, &sandboxv1.PrepareEnvironmentRequest{Environment: env}); rpc.IsBadInput(err) && len(problem.View.GetOptions().GetRequirements()) == 0 {
			return problem.Places.Requirements.Errorf("%s", rpc.Message(err))
		} else if err != nil {
			return err
		}
	}
	stages := []string{lastStage}
	for _, stage := range problem.View.GetStages() {
		stages = append(stages, stage.GetFunction())
	}
	report, _, err := s.runVerifier(ctx, problem, observeInput{Stages: stages}, nil)
	switch {
	case err != nil:
		return err
	case report.Fault != nil:
		return report.Fault.err()
	case report.Imported == nil || report.Imported.Names == nil:
		return nil
	}
	var mistakes []error
	for _, mention := range problem.Mentions {
		if names := report.Imported.Names; !slices.Contains(names, mention.Observation) {
			mistakes = append(mistakes, mention.Errorf("%s never returns an observation %q; it returns %s",
				problemfile.Verifier, mention.Observation, strings.Join(names, ", ")))
		}
	}
	return errors.Join(mistakes...)
}

// observe fills a response with what the verifier found, or with the failure of a code artifact.
func (s *Server) observe(ctx context.Context, problem *definition.Definition, loaded string, request *verifierv1.EvaluateRequest, response *verifierv1.EvaluateResponse) error {
	contract, execution := problem.View.GetContract(), response.GetExecution()
	format := strings.ToLower(strings.TrimPrefix(contract.GetFormat().String(), "ARTIFACT_FORMAT_"))
	var peer *sandboxv1.Cell
	if isCode(problem) {
		peer = codeCell(problem, loaded, request.GetProgramSeed())
	}
	input := observeInput{
		Format: format, Artifact: loaded, Function: contract.GetFunction(), Seed: request.GetSeed(),
		Stages: []string{cmp.Or(request.GetStage(), lastStage)},
	}
	report, ran, err := s.runVerifier(ctx, problem, input, peer)
	if err != nil {
		return err
	}
	if execution.GetIsolation() == nil {
		execution.Isolation = ran.GetIsolation()
	}
	if peer != nil {
		if err := describeCode(execution, report.Candidate, ran, peer.GetSeed()); err != nil || report.Candidate != nil {
			return err
		}
	}
	if report.Fault != nil {
		return verifierFailed("%v", report.Fault.err())
	}
	response.UsedSeed = report.UsedSeed
	var found externalv1.VerifyResponse
	if err := protojson.Unmarshal(report.Found, &found); err != nil {
		return verifierFailed("its report can't be read: %v", err)
	}
	return admit(problem, found.GetObservations(), problemfile.Verifier, execution)
}

type fault struct {
	Line    int
	Message string
}

func (f *fault) err() error {
	return userfile.Errorf(problemfile.Verifier, f.Line, "%s", printable([]byte(f.Message)))
}

// admit checks the observations of either kind of verifier, and gives each its visibility.
func admit(problem *definition.Definition, found []*externalv1.Observation, source string, execution *corev1.Execution) error {
	if len(found) == 0 || len(found) > maxObservations {
		return verifierFailed("it returned %d observations, and must return 1 to %d", len(found), maxObservations)
	}
	seen := map[string]bool{}
	for _, next := range found {
		name := next.GetName()
		if name == "" || len(name) > maxNameBytes || seen[name] {
			return verifierFailed("the observation's name %.80q is empty, too long or given twice", name)
		}
		if max(len(next.GetText()), len(next.GetProvenance())) > maxTextBytes {
			return verifierFailed("the text or provenance of %q is longer than %d bytes", name, maxTextBytes)
		}
		seen[name] = true
		observation := &corev1.Observation{Name: name, Provenance: source, Visibility: corev1.Visibility_VISIBILITY_PRIVATE}
		if how := next.GetProvenance(); how != "" {
			observation.Provenance = fmt.Sprintf("%s: %s", source, how)
		}
		if slices.Contains(problem.Reported, name) {
			observation.Visibility = corev1.Visibility_VISIBILITY_PUBLIC
		}
		switch value := next.GetValue().(type) {
		case *externalv1.Observation_Number:
			if math.IsNaN(value.Number) || math.IsInf(value.Number, 0) {
				return verifierFailed("the observation %q is %v, which is not a finite number", name, value.Number)
			}
			observation.Value = &corev1.Observation_Number{Number: value.Number}
		case *externalv1.Observation_Flag:
			observation.Value = &corev1.Observation_Flag{Flag: value.Flag}
		case *externalv1.Observation_Text:
			observation.Value = &corev1.Observation_Text{Text: value.Text}
		default:
			return verifierFailed("the observation %q has no value", name)
		}
		execution.Observations = append(execution.Observations, observation)
	}
	return nil
}
