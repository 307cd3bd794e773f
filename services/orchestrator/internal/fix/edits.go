package fix

import (
	"bytes"
	"context"
	"strings"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/internal/edit"
	"github.com/assay/assay/services/internal/patch"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/tree"
)

const byteOrderMark = "\ufeff"

// diffOf returns the diff that a model's edits make to the files. Edits that can't be made are InvalidArgument, worded for the model.
func (t workingTree) diffOf(ctx context.Context, edits []*generatorv1.Edit) (string, error) {
	edited := workingTree{Tree: t.With(nil)}
	contents := map[string][]byte{}
	edited.read = func(ctx context.Context, file *corev1.TreeFile) ([]byte, error) {
		if content, isNew := contents[file.GetBlob()]; isNew {
			return content, nil
		}
		return t.read(ctx, file)
	}
	for i, each := range edits {
		name := each.GetPath()
		text, err := edited.textAfter(ctx, each)
		if rpc.IsBadInput(err) {
			err = refusal("edit %d of %d, to %.200q, does not apply: %s", i+1, len(edits), name, rpc.Message(err))
		}
		if err != nil {
			return "", err
		}
		file := tree.NewFile(name, []byte(text), t.Tree[name].GetExecutable())
		if edited.Tree[name], contents[file.GetBlob()] = file, []byte(text); each.GetDeleteFile() {
			delete(edited.Tree, name)
		}
	}
	return patch.Diff(t.Tree, t.ChangesTo(edited.Tree), func(file *corev1.TreeFile) ([]byte, error) { return edited.read(ctx, file) })
}

// textAfter returns the text of an edit's file once the edit is made. The file keeps any byte-order mark.
func (t workingTree) textAfter(ctx context.Context, change *generatorv1.Edit) (string, error) {
	if err := tree.CheckPath(change.GetPath()); err != nil {
		return "", err
	}
	file := t.Tree[change.GetPath()]
	if file == nil && (change.GetDeleteFile() || change.GetSearch() != "") {
		return "", refusal("the project has no such file")
	}
	var content []byte
	if file != nil {
		var err error
		if content, err = t.read(ctx, file); err != nil {
			return "", err
		}
	}
	if file.GetLink() != "" || !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 || strings.ContainsRune(change.GetReplace(), 0) {
		return "", refusal("only text in UTF-8 can be edited")
	}
	if change.GetDeleteFile() {
		return "", nil
	}
	text, hasMark := strings.CutPrefix(string(content), byteOrderMark)
	text, err := edit.Apply(text, change)
	if err != nil {
		return "", refusal("%v", err)
	}
	if hasMark {
		text = byteOrderMark + text
	}
	return text, nil
}

func refusal(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}
