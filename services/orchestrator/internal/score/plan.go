package score

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/userfile"
)

// plan is all the work of a request, known to be sound before any of it starts.
type plan struct {
	spec *orchestratorv1.ScoreSpec
	rows *rowStore
	// jobOf has the job of each sample, of which there are total.
	jobOf []*job
	total int32
	// leftOut counts the samples of tasks that were skipped or lie outside the window of dates. They have no job and no row.
	leftOut int
	// tasks and jobs are in the order of their first samples.
	tasks []*task
	jobs  []*job
}

// job is a distinct sample of a task.
type job struct {
	task *task
	// first is the position of the first sample that has this text, and copies how many have it.
	first, copies int32
	// fenced says that the text has a line which opens a Markdown fence.
	fenced bool
	// outcome is set once the job has run.
	outcome *graded
}

type task struct {
	*corev1.Task
	hidden, base *corev1.SuiteRef
	samples      []int32
	generated    []string
	// fault says why the task can't be judged here, once an execution has shown that.
	fault string
	// pending counts the jobs that have not run.
	pending int
	// metFailure says that one of them met a system failure.
	metFailure bool
	// settled is set once all have, and any selection is made.
	settled bool
	choice
}

func sampleID(position int32) string { return fmt.Sprintf("sample-%d", position) }

func makePlan(ctx context.Context, tasks verifierv1.TaskServiceClient, request *orchestratorv1.ScoreRequest) (*plan, error) {
	switch selecting := request.GetSelect() != judgev1.Rule_RULE_UNSPECIFIED; {
	case request.GetSelect() == judgev1.Rule_RULE_AGREEMENT && request.GetGeneratedTests() == nil:
		return nil, status.Error(codes.InvalidArgument, "selection by agreement needs model-written tests: give --generated-tests")
	case !selecting && request.GetGeneratedTests() != nil:
		return nil, status.Error(codes.InvalidArgument, "model-written tests serve only to select: give --select too")
	}
	in, err := readInput(request)
	if err != nil {
		return nil, err
	}
	dataset, byID, err := findTasks(ctx, tasks, userfile.InLanguage(request.GetDataset(), request.GetLanguage()), in.mentions)
	if err != nil {
		return nil, err
	}
	for _, row := range in.generated {
		if t := byID[in.mentions[row.mention].taskID]; t != nil {
			t.generated = append(t.generated, row.tests...)
		}
	}
	leftOut, err := in.keepSamples(func(taskID string) bool { return byID[taskID] != nil })
	if err != nil {
		return nil, err
	}
	if len(in.samples) == 0 {
		return nil, userfile.Errorf(request.GetSamples().GetPath(), 0, "holds only samples of tasks that are left out of %s", dataset.GetName())
	}

	p := &plan{leftOut: leftOut, rows: in.rows, jobOf: make([]*job, len(in.samples)), spec: &orchestratorv1.ScoreSpec{
		Dataset: dataset, SamplesHash: in.samplesHash, GeneratedTestsHash: in.generatedHash,
		K: request.GetK(), Limits: request.GetLimits(), Extract: request.GetExtract(), Select: request.GetSelect(), Seed: request.GetSeed(),
		Assurance: request.GetAssurance(), Requirements: request.GetRequirements(),
	}}
	type identity struct {
		task   *task
		digest [sha256.Size]byte
	}
	jobs := map[identity]*job{}
	for i, sample := range in.samples {
		position := p.total
		t := byID[in.mentions[sample.mention].taskID]
		if len(t.samples) == 0 {
			p.tasks = append(p.tasks, t)
		}
		t.samples = append(t.samples, position)
		j := jobs[identity{t, sample.digest}]
		if j == nil {
			j = &job{task: t, first: position}
			jobs[identity{t, sample.digest}], p.jobs = j, append(p.jobs, j)
			t.pending++
		}
		j.copies++
		p.jobOf[i] = j
		p.total++
	}
	return p, nil
}

// jobsByTask returns the jobs a task at a time, so that few tasks' evidence is held at once.
func (p *plan) jobsByTask() []*job {
	return slices.SortedStableFunc(slices.Values(p.jobs), func(a, b *job) int { return cmp.Compare(a.task.samples[0], b.task.samples[0]) })
}

// findTasks returns the task for each spelling of an id, and none for a task that is left out of the data set.
func findTasks(ctx context.Context, tasks verifierv1.TaskServiceClient, source *verifierv1.DatasetSource, mentions []mention) (*verifierv1.Dataset, map[string]*task, error) {
	request := &verifierv1.ImportDatasetRequest{Source: source, SkipUnknown: true}
	for _, m := range mentions {
		request.TaskIds = append(request.TaskIds, m.taskID)
	}
	found, err := tasks.ImportDataset(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	byOwnID := make(map[string]*task, len(found.GetTasks()))
	for _, t := range found.GetTasks() {
		byOwnID[t.GetId()] = &task{Task: t, hidden: observe.Suite(t, observe.Hidden), base: observe.Suite(t, observe.Base)}
	}
	byID := make(map[string]*task, len(mentions))
	leftOut := slices.Sorted(slices.Values(found.GetLeftOutIds()))
	for _, m := range mentions {
		_, isLeftOut := slices.BinarySearch(leftOut, m.taskID)
		ownID, known := found.GetIds()[m.taskID]
		switch t := byOwnID[ownID]; {
		case isLeftOut:
		case !known:
			return nil, nil, userfile.Errorf(m.file, m.line, "the data set %s has no task %.80q (it lacks %d of the %d ids given); is --dataset right?",
				found.GetDataset().GetName(), m.taskID, len(mentions)-len(found.GetIds())-len(leftOut), len(mentions))
		case t.hidden == nil:
			return nil, nil, userfile.Errorf(m.file, m.line, "task %s has no hidden tests to score against", ownID)
		default:
			byID[m.taskID] = t
		}
	}
	return found.GetDataset(), byID, nil
}

// leadersFirst moves each task's first job ahead of its neighbours. That job prepares the task's
// suites, which can take seconds, and a worker that took another of the task would only wait for it.
func leadersFirst(jobs []*job) []*job {
	// Within this many jobs, a prepared suite is still cached when the rest of its task comes.
	const reach = 1024
	ordered := make([]*job, 0, len(jobs))
	for neighbours := range slices.Chunk(jobs, reach) {
		var rest []*job
		for _, j := range neighbours {
			if j.first == j.task.samples[0] {
				ordered = append(ordered, j)
			} else {
				rest = append(rest, j)
			}
		}
		ordered = append(ordered, rest...)
	}
	return ordered
}
