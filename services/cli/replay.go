package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/fingerprint"
	"github.com/assay/assay/services/internal/problemfile"
	"github.com/assay/assay/services/internal/problemtext"
)

func newReplayCommand(a *app) *cobra.Command {
	var problemArg, artifactArg string
	cmd := &cobra.Command{
		Use:   "replay RECORD",
		Short: "Check a record against its problem, and recompute its evidence",
		Long: `Prints REPRODUCIBLE, or MISMATCH with each part that differs. It needs no database and no model.

The problem and the artifact are looked for where the record says. Where the artifact's file is
gone, the record's own copy stands for it. The packages that the record names are installed
again, unless --requirements replaces them.`,
		Example: "  assay replay record.json",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&problemArg, "problem", "", "the `PROBLEM`'s folder or name, where it has moved")
	cmd.Flags().StringVar(&artifactArg, "artifact", "", "the artifact's `FILE`, where it has moved")
	request := &orchestratorv1.ReplayRequest{}
	cellFlags(cmd.Flags(), &request.Assurance, &request.Requirements)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		record, err := problemfile.Record(args[0])
		if err != nil {
			return err
		}
		request.Record = record
		if request.Problem, err = recordedProblem(args[0], record, problemArg); err != nil {
			return err
		}
		if request.ArtifactFile, err = artifactState(args[0], record, artifactArg); err != nil {
			return err
		}
		progress := a.startProgress("replaying")
		replayed, err := orchestratorv1.NewArtifactServiceClient(a.api(nil)).Replay(cmd.Context(), request)
		progress.stop()
		if err != nil {
			return err
		}
		if err := a.emit(replayed, func(w io.Writer) { printReplay(w, record, replayed) }); err != nil {
			return err
		}
		if replayed.GetAssurance() != "" {
			a.notef("assurance: %s", replayed.GetAssurance())
		}
		if replayed.GetReproducible() {
			return nil
		}
		return errNotAccepted
	}
	return cmd
}

func recordedProblem(name string, record *orchestratorv1.VerificationRecord, given string) (*verifierv1.ProblemSource, error) {
	locations := record.GetLocations()
	if place := cmp.Or(given, problemfile.Locate(name, locations.GetProblem(), problemfile.IsProblem)); place != "" {
		source, _, err := problemfile.Problem(place)
		return source, err
	}
	// A record that came straight from the API has no locations.
	if builtin := cmp.Or(locations.GetBuiltin(), record.GetProblem().GetName()); builtin != "" && len(locations.GetProblem()) == 0 {
		return &verifierv1.ProblemSource{Builtin: builtin}, nil
	}
	return nil, usageErrorf("%s: its problem is not at %s; give the folder with --problem", name, cmp.Or(strings.Join(locations.GetProblem(), " or "), "hand"))
}

// artifactState returns the hash of the artifact's file, or why it can't be read, or "" where there
// is none. The content is not sent, since another's record may name any file of this user.
func artifactState(name string, record *orchestratorv1.VerificationRecord, given string) (string, error) {
	place := cmp.Or(given, problemfile.Locate(name, record.GetLocations().GetArtifact(), func(name string) bool {
		_, err := os.Lstat(name)
		return err == nil
	}))
	if place == "" {
		return "", nil
	}
	artifact, err := problemfile.Artifact(place)
	return cmp.Or(artifact.GetUnread(), fingerprint.Bytes(artifact.GetContent())), err
}

func printReplay(w io.Writer, record *orchestratorv1.VerificationRecord, replayed *orchestratorv1.ReplayResponse) {
	if replayed.GetReproducible() {
		evidence, problem := replayed.GetRecomputed(), record.GetProblem()
		found := cmp.Or(problemtext.Score(problem.GetJudge(), evidence.GetObservations()), strings.Join(evidence.GetReasons(), "; "))
		fmt.Fprintf(w, "REPRODUCIBLE\n  %s: %s, %s\n", problem.GetName(), word(evidence.GetVerdict()), found)
	} else {
		fmt.Fprintln(w, "MISMATCH")
	}
	for _, mismatch := range replayed.GetMismatches() {
		fmt.Fprintf(w, "  %s: %s\n", mismatch.GetPart(), safeLine(mismatch.GetDetail(), 300))
	}
	for _, note := range replayed.GetNotes() {
		fmt.Fprintf(w, "  note: %s\n", safeLine(note, 300))
	}
}
