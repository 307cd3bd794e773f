package engine

import (
	"slices"
	"sort"
	"time"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

// clock measures a run's working time: that in which at least one of its recorded steps was under way.
// It follows from the record alone, so it leaves out outages, pauses and queues, and is the same in every flow.
type clock struct {
	// spans are in order, and do not overlap.
	spans []span
	total time.Duration
}

type span struct{ start, end time.Time }

// add counts a step that ended at a time.
func (c *clock) add(end time.Time, took time.Duration) {
	next := span{end.Add(-took), end}
	from := sort.Search(len(c.spans), func(i int) bool { return !c.spans[i].end.Before(next.start) })
	to := from
	for ; to < len(c.spans) && !c.spans[to].start.After(next.end); to++ {
		old := c.spans[to]
		c.total -= old.end.Sub(old.start)
		if old.start.Before(next.start) {
			next.start = old.start
		}
		if old.end.After(next.end) {
			next.end = old.end
		}
	}
	c.spans = slices.Replace(c.spans, from, to, next)
	c.total += next.end.Sub(next.start)
}

// durationOf returns how long a step took. A model call counts only the attempt that was answered.
func durationOf(step proto.Message) time.Duration {
	var seconds float64
	switch step := step.(type) {
	case *orchestratorv1.ModelCall:
		seconds = step.GetResponse().GetUsage().GetSeconds()
	case *orchestratorv1.Verification:
		for _, execution := range step.GetExecutions() {
			seconds = max(seconds, execution.GetWallSeconds())
		}
	case *orchestratorv1.ProjectTested:
		seconds = step.GetResponse().GetWallSeconds()
	case *orchestratorv1.ArtifactEvaluation:
		seconds = step.GetSeconds()
	case *orchestratorv1.ChildCompleted:
		seconds = step.GetSeconds()
	}
	return time.Duration(seconds * float64(time.Second))
}

// runningTime is the clock of the first rules. It sums the spans in which a worker had the run. A span
// that a kill cut short ends with its last event.
func runningTime(events []*evidencev1.Event) time.Duration {
	var total time.Duration
	running := false
	for i, event := range events {
		state := event.GetStatus().GetState()
		if running && state != corev1.RunState_RUN_STATE_RUNNING && state != corev1.RunState_RUN_STATE_QUEUED {
			total += event.GetTime().AsTime().Sub(events[i-1].GetTime().AsTime())
		}
		if state != corev1.RunState_RUN_STATE_UNSPECIFIED {
			running = state == corev1.RunState_RUN_STATE_RUNNING
		}
	}
	return total
}
