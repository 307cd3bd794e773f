package tasks

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"unique"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

const (
	// maxInlineBytes is how large the public views of an import may be and still be stored in it, where one
	// read gets them all. Those of a larger one are read as they are needed.
	maxInlineBytes = 4 << 20
	// maxSplits bounds the splits that a data set names. Tasks keep theirs regardless.
	maxSplits = 1000
)

// listing gathers an import's tasks, and what follows from them.
type listing struct {
	*verifierv1.StoredDataset
	hash        hash.Hash
	inlineBytes int
}

func newListing(dataset *verifierv1.Dataset) *listing {
	return &listing{StoredDataset: &verifierv1.StoredDataset{Dataset: dataset}, hash: sha256.New()}
}

func (l *listing) add(task *corev1.Task, split string, date, row int32) {
	fmt.Fprintf(l.hash, "%q %q %q %q", task.GetId(), task.GetSpec(), task.GetStarter(), task.GetEntryPoint())
	for _, suite := range task.GetSuites() {
		fmt.Fprintf(l.hash, " %s", suite.GetRef())
	}
	if known := l.GetDataset().GetSplits(); split != "" && len(known) < maxSplits && !slices.Contains(known, split) {
		l.Dataset.Splits = append(known, split)
	}
	l.TaskIds, l.TaskRefs = append(l.TaskIds, task.GetId()), append(l.TaskRefs, task.GetRef())
	l.Splits, l.Dates, l.Rows = append(l.Splits, unique.Make(split).Value()), append(l.Dates, date), append(l.Rows, row)
	if l.inlineBytes += proto.Size(task); l.inlineBytes <= maxInlineBytes {
		l.Tasks = append(l.Tasks, task)
	} else {
		l.Tasks = nil
	}
}

func (l *listing) finish() *verifierv1.StoredDataset {
	l.Dataset.Hash, l.Dataset.TaskCount = hex.EncodeToString(l.hash.Sum(nil)), int32(len(l.GetTaskIds()))
	if l.Tasks != nil {
		l.TaskIds, l.TaskRefs = nil, nil
	}
	return l.StoredDataset
}
