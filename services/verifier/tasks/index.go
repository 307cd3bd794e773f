package tasks

import (
	"slices"
	"strings"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// index is an import, with its tasks found by any spelling of their ids.
type index struct {
	*verifierv1.StoredDataset
	ids []string

	// The maps are made when a task is first looked for.
	mapped sync.Once
	// exact and loose hold positions. loose holds missing for a spelling that two tasks share.
	exact, loose map[string]int32
}

// missing is the position of no task.
const missing = -1

func newIndex(ref string, stored *verifierv1.StoredDataset) *index {
	stored.Dataset.Ref = ref
	x := &index{StoredDataset: stored, ids: stored.GetTaskIds()}
	for _, task := range stored.GetTasks() {
		x.ids = append(x.ids, task.GetId())
	}
	if len(x.Rows) != len(x.ids) || len(x.Dates) != len(x.ids) {
		// An earlier version stored neither.
		x.Rows, x.Dates = make([]int32, len(x.ids)), make([]int32, len(x.ids))
	}
	return x
}

func (x *index) mapIDs() {
	x.exact, x.loose = make(map[string]int32, len(x.ids)), map[string]int32{}
	for i, id := range x.ids {
		x.exact[id] = int32(i)
		for _, spelling := range slices.Compact([]string{fold(id), lastPart(fold(id))}) {
			if _, taken := x.loose[spelling]; taken {
				x.loose[spelling] = missing
			} else {
				x.loose[spelling] = int32(i)
			}
		}
	}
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

// find returns the position of a task, or missing.
func (x *index) find(id string) int {
	x.mapped.Do(x.mapIDs)
	if at, ok := x.exact[id]; ok {
		return int(at)
	}
	id = fold(id)
	if at, ok := x.loose[id]; ok && at != missing {
		return int(at)
	}
	// A prefix may name the data set, as in "APPS/7" or "builtin/slugify". It must not name another one.
	if prefix, rest, ok := strings.Cut(id, "/"); ok && (prefix == x.GetDataset().GetFormat() || prefix == fold(x.GetDataset().GetName())) {
		if at, ok := x.loose[rest]; ok && at != missing && fold(x.ids[at]) == rest {
			return int(at)
		}
	}
	return missing
}

func (x *index) refAt(at int) string {
	if len(x.GetTasks()) > 0 {
		return x.GetTasks()[at].GetRef()
	}
	return x.GetTaskRefs()[at]
}

// positions returns where tasks are, once each, or where all are if no id is given.
func (x *index) positions(ids []string, skipUnknown bool) (positions []int, err error) {
	taken := map[int]bool{}
	for _, id := range ids {
		at := x.find(id)
		if at == missing && !skipUnknown {
			return nil, x.notFound(id)
		}
		if at != missing && !taken[at] {
			taken[at], positions = true, append(positions, at)
		}
	}
	if len(ids) == 0 {
		for at := range x.ids {
			positions = append(positions, at)
		}
	}
	return positions, nil
}

// leftOut returns those of the ids that name no task, because it was skipped or lies outside the window of dates.
func (x *index) leftOut(ids []string) []string {
	out := &index{StoredDataset: x.StoredDataset, ids: slices.Compact(slices.Sorted(slices.Values(x.GetLeftOutIds())))}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return x.find(id) != missing || out.find(id) == missing })
}

func (x *index) notFound(id string) error {
	return status.Errorf(codes.NotFound, "there is no task %.100q in the data set %s, whose %d ids go from %s to %s",
		id, x.GetDataset().GetName(), len(x.ids), x.ids[0], x.ids[len(x.ids)-1])
}
