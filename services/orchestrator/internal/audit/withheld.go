package audit

import (
	"context"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/orchestrator/internal/export"
)

// supplyWithheld adds to an export's material the auditor's own copies of what was withheld from it.
// A task's ref is the hash of all of it, so a copy with that ref is the same task.
//
// A finding tells whether a prompt quotes private content, which lets its reader test a guess. So
// only the operator's audit draws on the whole database, and anyone else's on the named data sets.
func (r *runAudit) supplyWithheld(ctx context.Context, material *verifierv1.Material, tasks, suites []string) {
	datasets := r.datasetNames()
	isOperator := rpc.CallerOf(ctx).Operator
	wanted := slices.DeleteFunc(slices.Clone(tasks), func(ref string) bool {
		isNamed := slices.ContainsFunc(datasets, func(name string) bool { return r.namedTasks(ctx, name)[ref] })
		return material.GetTasks()[ref] != nil || !isNamed && !isOperator
	})
	var wantedSuites []string
	if isOperator {
		wantedSuites = slices.DeleteFunc(slices.Clone(suites), func(ref string) bool { return material.GetSuites()[ref] != nil })
	}
	own, err := stored{r.engine}.material(ctx, wanted, wantedSuites)
	if err != nil {
		r.note("this installation's own data sets could not be read: %s", rpc.Message(err))
	} else {
		proto.Merge(material, own) // It replaces whole entries.
	}
	if isOperator && !hasAll(material, tasks, suites) {
		r.supplyRenamed(ctx, material, datasets)
	}
	switch {
	case hasAll(material, tasks, suites):
	case len(datasets) > 0:
		r.skip("the hidden tests of %.200s were withheld from this export, and no copy here has their hash, so prompts were not searched for them. "+
			"Audit it with `assay audit EXPORT --dataset NAME_OR_FILE`, or ask the server's operator for a whole export", strings.Join(datasets, ", "))
	default:
		r.skip("private tests were withheld from this export, so prompts were not searched for them. Ask whoever supplied them, or the server's operator, for a whole export")
	}
}

// supplyRenamed looks for the missing tasks in every imported data set. A task's hash covers its data set's
// name, so a copy from a file of another name is given the recorded one before its hash is checked.
// A failure leaves the tasks missing, which the audit reports.
func (r *runAudit) supplyRenamed(ctx context.Context, material *verifierv1.Material, names []string) {
	missing := map[string]string{} // each task's ref, by its id
	export.Walk(r.Spec(), func(message proto.Message) {
		if task, ok := message.(*corev1.Task); ok {
			missing[task.GetId()] = task.GetRef()
		}
	})
	for _, tally := range export.Each[*orchestratorv1.TaskTally](r.Record) {
		missing[tally.GetTaskId()] = tally.GetTaskRef()
	}
	listed, _ := r.engine.Tasks.ListDatasets(ctx, &verifierv1.ListDatasetsRequest{})
	for _, dataset := range listed.GetDatasets() {
		maps.DeleteFunc(missing, func(_, ref string) bool { return material.GetTasks()[ref] != nil })
		if dataset.GetRef() == "" || len(missing) == 0 || len(names) == 0 {
			continue
		}
		found, _ := r.engine.Tasks.ImportDataset(ctx, &verifierv1.ImportDatasetRequest{
			Source: &verifierv1.DatasetSource{Ref: dataset.GetRef()}, TaskIds: slices.Collect(maps.Keys(missing)), SkipUnknown: true,
		})
		for _, task := range found.GetTasks() {
			own, _ := stored{r.engine}.material(ctx, []string{task.GetRef()}, nil)
			copied, ref := own.GetTasks()[task.GetRef()], missing[task.GetId()]
			if copied == nil || ref == "" {
				continue
			}
			copied.Task.Dataset, _, _ = strings.Cut(names[0], ":")
			own.Tasks = map[string]*verifierv1.StoredTask{ref: copied}
			if checked, err := r.engine.Tasks.FindLeaks(ctx, &verifierv1.FindLeaksRequest{Material: own}); err == nil && len(checked.GetAlteredRefs()) == 0 {
				proto.Merge(material, own)
			}
		}
	}
}

func hasAll(material *verifierv1.Material, tasks, suites []string) bool {
	return !slices.ContainsFunc(tasks, func(ref string) bool { return material.GetTasks()[ref] == nil }) &&
		!slices.ContainsFunc(suites, func(ref string) bool { return material.GetSuites()[ref] == nil })
}

// datasetNames returns the data sets that the run's settings name.
func (r *runAudit) datasetNames() (names []string) {
	export.Walk(r.Spec(), func(message proto.Message) {
		switch message := message.(type) {
		case *corev1.Task:
			names = append(names, message.GetDataset())
		case *verifierv1.Dataset:
			names = append(names, message.GetName())
		}
	})
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// namedTasks imports a named data set if that takes no download, and returns the refs of its tasks.
func (a *auditor) namedTasks(ctx context.Context, name string) map[string]bool {
	name, _, _ = strings.Cut(name, ":") // A split's tasks are among the whole set's.
	if refs, looked := a.named[name]; looked {
		return refs
	}
	refs := map[string]bool{}
	a.named[name] = refs
	// A failure leaves the tasks missing, which the audit reports.
	listed, _ := a.engine.Tasks.ListDatasets(ctx, &verifierv1.ListDatasetsRequest{})
	if slices.ContainsFunc(listed.GetDatasets(), func(d *verifierv1.Dataset) bool { return d.GetName() == name && d.GetCached() }) {
		imported, _ := a.engine.Tasks.ImportDataset(ctx, &verifierv1.ImportDatasetRequest{Source: &verifierv1.DatasetSource{Name: name}})
		for _, task := range imported.GetTasks() {
			refs[task.GetRef()] = true
		}
	}
	return refs
}
