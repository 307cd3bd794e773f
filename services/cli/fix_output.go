package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/patch"
	"github.com/assay/assay/services/internal/snapshot"
	"github.com/assay/assay/services/internal/tree"
)

// writeFix prints how each attempt did, and the selected patch with its evidence.
func writeFix(w io.Writer, result *orchestratorv1.FixResult) {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	var selected *orchestratorv1.FixAttempt
	for _, attempt := range slices.Concat(result.GetTests(), result.GetAttempts()) {
		state, note := word(attempt.GetVerdict()), attempt.GetNotes()
		switch {
		case attempt.GetFailure() != nil:
			state, note = "not usable", attempt.GetFailure().GetMessage()
		case state == "":
			state = "fails on the base"
		case attempt.GetId() == result.GetSelectedId():
			state, selected = state+", selected", attempt
		case attempt.GetSameAs() != "":
			note = "the same as " + attempt.GetSameAs()
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", attempt.GetId(), state, safeLine(note, 120))
	}
	_ = table.Flush() // w is in memory.
	if selected == nil {
		writeProjectResult(w, &orchestratorv1.ProjectResult{Base: result.GetBase()})
		return
	}
	printLabelled(w, "patch", result.GetPatch())
	writeProjectResult(w, selected.GetChecked())
	if selected.GetReproduced() != nil {
		writeProjectResult(w, selected.GetReproduced())
	}
}

// savePatch writes the patch to the file of --out, if there is one.
func (a *app) savePatch(file *resultsFile, run *orchestratorv1.Run, result *orchestratorv1.FixResult) error {
	if file == nil {
		return nil
	}
	if result.GetPatch() == "" || run.GetVerdict() == corev1.Verdict_VERDICT_REJECTED {
		file.abandon()
		a.notef("No patch was written.")
		return nil
	}
	_, err := io.WriteString(file, result.GetPatch())
	return cmp.Or(err, file.finish())
}

// applyPatch makes an accepted patch's changes in the folder. It makes none unless each file comes out as it was verified.
func (a *app) applyPatch(ctx context.Context, folder string, run *orchestratorv1.Run, result *orchestratorv1.FixResult) error {
	if run.GetVerdict() != corev1.Verdict_VERDICT_ACCEPTED {
		a.notef("Nothing was applied.")
		return nil
	}
	now, err := snapshot.Read(ctx, folder)
	if err != nil {
		return err
	}
	// A new file must not overwrite one that git ignores.
	if err := now.Include(folder, patch.Paths([]byte(result.GetPatch()))); err != nil {
		return err
	}
	changes, contents, err := patch.Apply(now.Files, []byte(result.GetPatch()), now.Content)
	if err != nil || !proto.Equal(&corev1.Tree{Files: changes}, &corev1.Tree{Files: result.GetChanges()}) {
		return status.Errorf(codes.Aborted, "the patch's files in %s are not as they were when it was verified, so nothing was applied. `assay show %d` has the patch", folder, run.GetNumber())
	}
	byHash := map[string][]byte{}
	for _, content := range contents {
		byHash[tree.Hash(content)] = content
	}
	if err := snapshot.Write(folder, changes, func(file *corev1.TreeFile) ([]byte, error) {
		if content, isNew := byHash[file.GetSha256()]; isNew {
			return content, nil
		}
		return now.Content(file)
	}); err != nil {
		return err
	}
	a.notef("Applied the patch to %s.", folder)
	return nil
}
