package export

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
)

// BlobFile returns the path, in an export, of a project's tree, of one of its files, or of a report of its tests.
func BlobFile(hash string) string { return "blobs/" + hash }

// EachBlob calls read once for each blob that the record's projects need. It follows the content of a tree to its files.
func (r *Record) EachBlob(read func(hash string) ([]byte, error)) error {
	trees, others := map[string]bool{}, map[string]bool{}
	collect := func(message proto.Message) {
		switch message := message.(type) {
		case *corev1.Project:
			trees[message.GetTree()] = true
		case *corev1.TreeFile:
			others[message.GetBlob()] = true
		case *corev1.ProjectExecution:
			others[message.GetReport()] = true
		}
	}
	for _, event := range r.Events {
		Walk(event.Message, collect)
	}
	for _, hash := range slices.Sorted(maps.Keys(trees)) {
		content, err := read(hash)
		if err != nil {
			return err
		}
		if tree := (&corev1.Tree{}); proto.Unmarshal(content, tree) == nil {
			Walk(tree, collect)
		}
	}
	for _, hash := range slices.Sorted(maps.Keys(others)) {
		if isRef(hash) {
			if _, err := read(hash); err != nil {
				return err
			}
		}
	}
	return nil
}

// Blob writes a blob, unless it has been written.
func (w *Writer) Blob(hash string, content []byte) error {
	if !w.Lacks(hash) {
		return nil
	}
	w.written[hash] = true
	return w.put(BlobFile(hash), content)
}
