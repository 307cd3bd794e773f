package tasks

import (
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// index is an import, with its tasks found by any spelling of their ids.
type index struct {
	*verifierv1.StoredDataset
	exact map[string]*corev1.Task
	// loose holds nil for a spelling that two tasks share.
	loose map[string]*corev1.Task
}

func newIndex(ref string, stored *verifierv1.StoredDataset) *index {
	stored.Dataset.Ref = ref
	x := &index{StoredDataset: stored, exact: map[string]*corev1.Task{}, loose: map[string]*corev1.Task{}}
	for _, task := range stored.GetTasks() {
		x.exact[task.GetId()] = task
		id := fold(task.GetId())
		for _, spelling := range slices.Compact([]string{id, lastPart(id)}) {
			if _, taken := x.loose[spelling]; taken {
				x.loose[spelling] = nil
			} else {
				x.loose[spelling] = task
			}
		}
	}
	return x
}

// fold drops what people vary in an id: its case, and the "_" that stands for "/" in a file's name.
func fold(id string) string {
	id = strings.ToLower(strings.TrimSpace(id))
	if stem := strings.TrimRight(id, "0123456789"); stem != id && strings.HasSuffix(stem, "_") {
		return stem[:len(stem)-1] + "/" + id[len(stem):]
	}
	return id
}

func lastPart(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }

func (x *index) find(id string) *corev1.Task {
	if task := x.exact[id]; task != nil {
		return task
	}
	id = fold(id)
	if task := x.loose[id]; task != nil {
		return task
	}
	// A prefix may name the data set, as in "APPS/7" or "builtin/slugify". It must not name another one.
	if prefix, rest, ok := strings.Cut(id, "/"); ok && (prefix == x.GetDataset().GetFormat() || prefix == fold(x.GetDataset().GetName())) {
		if task := x.loose[rest]; task != nil && fold(task.GetId()) == rest {
			return task
		}
	}
	return nil
}

func (x *index) notFound(id string) error {
	tasks := x.GetTasks()
	return status.Errorf(codes.NotFound, "there is no task %.100q in the data set %s, whose %d ids go from %s to %s",
		id, x.GetDataset().GetName(), len(tasks), tasks[0].GetId(), tasks[len(tasks)-1].GetId())
}
