package generator

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/generator/internal/chat"
	"github.com/assay/assay/services/internal/edit"
	"github.com/assay/assay/services/internal/patch"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/snapshot"
	"github.com/assay/assay/services/internal/tree"
	"github.com/assay/assay/services/internal/workspace"
)

// editedFolder is the finish reason of a reply that is the diff of a command's folder.
const editedFolder = "edited"

// parseEdits returns a reply's edits to a project. The caller has the files, and applies them.
func parseEdits(text string, cutOff bool) (*generatorv1.Answer, *generatorv1.ProtocolFailure) {
	edits, lead, err := edit.Read(text)
	switch {
	case err != nil:
		return nil, fault(generatorv1.Fault_FAULT_BAD_EDIT, "%v", err)
	case len(edits) == 0:
		return nil, fault(generatorv1.Fault_FAULT_NO_CODE, "the reply holds no change to a file")
	case cutOff:
		return nil, fault(generatorv1.Fault_FAULT_BAD_EDIT, "the reply may lack some of its edits")
	case slices.ContainsFunc(edits, func(e *generatorv1.Edit) bool { return e.GetPath() == "" }):
		return nil, fault(generatorv1.Fault_FAULT_BAD_EDIT, "an edit names no file: give the path on the line before it")
	}
	return &generatorv1.Answer{Edits: edits, Notes: summary(lead)}, nil
}

// askCommandToEdit runs the operator's command in a copy of a project. Its reply is what it changed there,
// and otherwise what it printed.
func (s *Server) askCommandToEdit(ctx context.Context, r role, files []*generatorv1.FolderFile, rendered *generatorv1.Prompt) (*generatorv1.GenerateResponse, error) {
	asked := promptText(rendered)
	before, contents := tree.Tree{}, map[string][]byte{}
	promptFile := &generatorv1.FolderFile{File: tree.NewFile(workspace.Prompt, []byte(asked), false), Content: []byte(asked)}
	for _, each := range append([]*generatorv1.FolderFile{promptFile}, files...) {
		before[each.GetFile().GetPath()], contents[each.GetFile().GetBlob()] = each.GetFile(), each.GetContent()
	}
	if err := before.Check(); err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "assay-command-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	if err := snapshot.Write(folder, before.Files(), func(file *corev1.TreeFile) ([]byte, error) { return contents[file.GetBlob()], nil }); err != nil {
		return nil, err
	}
	started := time.Now()
	printed, err := s.runCommand(ctx, r, folder, asked)
	if err != nil {
		return nil, err
	}
	after, err := snapshot.Read(ctx, folder)
	if err == nil {
		err = after.Include(folder, before.Paths())
	}
	if err != nil {
		return nil, chat.Errorf("COMMAND_FAILED", "the folder that the command in %s left can't be read: %s", r.CommandSetting, rpc.Message(err))
	}
	changes := slices.DeleteFunc(before.ChangesTo(after.Files), func(file *corev1.TreeFile) bool { return before[file.GetPath()] == promptFile.GetFile() })
	diff, leftOut, err := textDiff(before, changes, func(file *corev1.TreeFile) ([]byte, error) {
		if content, known := contents[file.GetBlob()]; known && file.GetLink() == "" {
			return content, nil
		}
		return after.Content(file)
	})
	if err != nil {
		return nil, err
	}
	response := s.commandAnswered(r, rendered, cmp.Or(diff, printed), started)
	if diff != "" {
		response.FinishReason = editedFolder
	}
	if leftOut > 0 {
		response.Caveats = append(response.Caveats, fmt.Sprintf("the command's changes to %d files were left out: they are too large, or are not text in UTF-8", leftOut))
	}
	return response, nil
}

// textDiff writes those of the changes that a reply can hold, and counts the others.
func textDiff(base tree.Tree, changes []*corev1.TreeFile, read patch.Reader) (diff string, leftOut int, err error) {
	var all strings.Builder
	for _, change := range changes {
		one, err := patch.Diff(base, []*corev1.TreeFile{change}, read)
		if err != nil {
			return "", 0, err
		}
		if !utf8.ValidString(one) || strings.Contains(one, "\nBinary files ") || all.Len()+len(one) > maxCommandOutput {
			leftOut++
		} else {
			all.WriteString(one)
		}
	}
	return all.String(), leftOut, nil
}
