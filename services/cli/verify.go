package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/problemfile"
	"github.com/assay/assay/services/internal/problemtext"
)

func newVerifyCommand(a *app) *cobra.Command {
	var problemArg, out string
	var seed uint32
	cmd := &cobra.Command{
		Use:   "verify ARTIFACT --problem PROBLEM",
		Short: "Recompute the facts about an artifact, and write a record",
		Long: `Loads an artifact against its problem's contract, has the problem's verifier recompute the
facts, and judges them. Any score that the artifact claims is ignored. It needs no model.`,
		Example: "  assay verify examples/knapsack/solution.json --problem knapsack --out record.json",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&problemArg, "problem", "", "the `PROBLEM`'s folder, or the name of a built-in one")
	cmd.Flags().StringVar(&out, "out", "", "write the record to this `FILE` (default: under ASSAY_HOME/records)")
	cmd.Flags().Uint32Var(&seed, "seed", 0, "the verifier's seed (default: drawn at random)")
	request := &orchestratorv1.VerifyArtifactRequest{}
	cellFlags(cmd.Flags(), &request.Assurance, &request.Requirements)
	_ = cmd.MarkFlagRequired("problem") // It fails only for an unknown flag.
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("seed") {
			request.Seed = &seed
		}
		var folder string
		var err error
		if request.Problem, folder, err = problemfile.Problem(problemArg); err != nil {
			return err
		}
		if request.Artifact, err = problemfile.Artifact(args[0]); err != nil {
			return err
		}
		if isSameFile(out, args[0]) {
			return usageErrorf("--out %s is the artifact itself; name another file for the record", out)
		}
		progress := a.startProgress("verifying")
		verified, err := orchestratorv1.NewArtifactServiceClient(a.api(nil)).VerifyArtifact(cmd.Context(), request)
		progress.stop()
		if err != nil {
			return err
		}
		record := verified.GetRecord()
		if out == "" {
			if out, err = a.defaultRecordPath(record); err != nil {
				return err
			}
		}
		if err := saveRecord(out, record, problemOrigin{request.GetProblem(), folder}, args[0]); err != nil {
			return err
		}
		if err := a.emit(record, func(w io.Writer) { printVerification(w, verified) }); err != nil {
			return err
		}
		a.notef("assurance: %s\nrecord: %s", record.GetAssurance(), out)
		return verdictError(record.GetEvidence().GetVerdict())
	}
	return cmd
}

func isSameFile(name, other string) bool {
	first, err := os.Stat(name)
	second, otherErr := os.Stat(other)
	return err == nil && otherErr == nil && os.SameFile(first, second)
}

func (a *app) defaultRecordPath(record *orchestratorv1.VerificationRecord) (string, error) {
	settings, err := a.settings()
	if err != nil {
		return "", err
	}
	home, err := settings.Home()
	return filepath.Join(home, "records", filepath.Base(record.GetRunId())+".json"), err
}

// problemOrigin is a problem and the folder that it was read from, if any.
type problemOrigin struct {
	source *verifierv1.ProblemSource
	folder string
}

// saveRecord writes a record with the ways to its problem and its artifact.
func saveRecord(name string, record *orchestratorv1.VerificationRecord, problem problemOrigin, artifact string) error {
	record.Locations = &orchestratorv1.RecordLocations{Builtin: problem.source.GetBuiltin(), Artifact: problemfile.Locations(name, artifact)}
	if problem.folder != "" {
		record.Locations.Problem = problemfile.Locations(name, problem.folder)
	}
	return problemfile.WriteJSON(name, record)
}

func printVerification(w io.Writer, verified *orchestratorv1.VerifyArtifactResponse) {
	record := verified.GetRecord()
	evidence := record.GetEvidence()
	headline := strings.ToUpper(word(evidence.GetVerdict()))
	switch score := problemtext.Score(record.GetProblem().GetJudge(), evidence.GetObservations()); {
	case evidence.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED:
		fmt.Fprintf(w, "%s: %s\n", headline, score)
	case evidence.GetRefusal() != "":
		fmt.Fprintf(w, "%s (%s): %s\n", headline, evidence.GetRefusal(), strings.Join(evidence.GetReasons(), "; "))
	default:
		fmt.Fprintf(w, "%s: %s\n", headline, strings.Join(evidence.GetReasons(), "; "))
	}
	if execution := verified.GetExecution(); execution.GetSuite().GetVisibility() == corev1.Visibility_VISIBILITY_PRIVATE && execution.GetDetail().GetMessage() != "" {
		fmt.Fprintf(w, "  %s\n", execution.GetDetail().GetMessage())
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, o := range evidence.GetObservations() {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", safeLine(o.GetName(), 40), safeLine(problemtext.Value(o), 60), safeLine(o.GetProvenance(), 100))
	}
	_ = table.Flush() // The caller's writer is in memory.
}
