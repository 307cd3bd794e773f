package chain

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
)

const (
	maxBreaks = 100
	// maxSuspects bounds the search for an event's true place, which is cubic.
	maxSuspects = 8
)

// Check returns the breaks in a run's events, taken in the order given.
func Check(run *evidencev1.Run, events []*evidencev1.Event) []*evidencev1.ChainBreak {
	c := NewChecker(run)
	for i := 1; i < len(events); i++ {
		if event, before := events[i], events[i-1]; event.GetSeq() < before.GetSeq() {
			c.report(evidencev1.BreakKind_BREAK_KIND_REORDERED, event, "is out of order: it comes after event %d", before.GetSeq())
		}
	}
	bySeq := func(a, b *evidencev1.Event) int { return cmp.Compare(a.GetSeq(), b.GetSeq()) }
	for _, event := range slices.SortedStableFunc(slices.Values(events), bySeq) {
		c.Add(event)
	}
	return c.Finish()
}

// Checker checks a chain one event at a time, so that a long run need not fit in memory.
type Checker struct {
	run      *evidencev1.Run
	seq      int32
	head     string
	status   *corev1.RunStatus
	created  *timestamppb.Timestamp
	updated  *timestamppb.Timestamp
	suspects []suspect
	breaks   []*evidencev1.ChainBreak
}

// suspect is an event whose hash does not follow from the one before it.
type suspect struct {
	event    *evidencev1.Event
	previous string
}

// NewChecker starts a check against a run's entry.
func NewChecker(run *evidencev1.Run) *Checker { return &Checker{run: run, head: Start(run)} }

// Add takes the next event in order of seq.
func (c *Checker) Add(event *evidencev1.Event) {
	seq := event.GetSeq()
	switch {
	case seq <= c.seq:
		c.report(evidencev1.BreakKind_BREAK_KIND_ADDED, event, "was added: its number is taken or below 1")
		return
	case seq > c.run.GetEventCount():
		c.report(evidencev1.BreakKind_BREAK_KIND_ADDED, event, "was added: the run has %d events", c.run.GetEventCount())
		return
	case seq > c.seq+1:
		// The hash that this event follows went with the missing ones, so it can't be checked.
		c.reportMissing(evidencev1.BreakKind_BREAK_KIND_DROPPED, seq-1, "dropped")
	case event.GetTime().GetNanos()%1000 != 0: // finer than the hash covers
		c.reportEdited(event)
	case link(c.head, seq, event) == event.GetHash():
	case len(c.suspects) < maxSuspects:
		c.suspects = append(c.suspects, suspect{event, c.head})
	default:
		c.reportEdited(event)
	}
	c.seq, c.head, c.updated = seq, event.GetHash(), event.GetTime()
	if seq == 1 {
		c.created = event.GetTime()
	}
	if event.GetStatus().GetState() != 0 {
		c.status = event.GetStatus()
	}
}

// Finish returns the breaks in order of place, or none if the chain holds.
func (c *Checker) Finish() []*evidencev1.ChainBreak {
	for i, s := range c.suspects {
		switch seq := c.recordedAs(s.event); {
		case seq != 0 && seq != s.event.GetSeq():
			c.report(evidencev1.BreakKind_BREAK_KIND_REORDERED, s.event, "was moved: it was recorded as event %d", seq)
		case seq == 0 || i == 0:
			c.reportEdited(s.event)
		}
		// Any other suspect is whole, and only follows one that is not.
	}
	if c.seq < c.run.GetEventCount() {
		c.reportMissing(evidencev1.BreakKind_BREAK_KIND_CUT_SHORT, c.run.GetEventCount(), "missing: the record is cut short")
	}
	// A broken chain says nothing reliable about the entry.
	if len(c.breaks) == 0 {
		c.checkEntry()
	}
	return c.breaks
}

// recordedAs looks among the broken places for the one where an event's hash holds. Zero means none.
func (c *Checker) recordedAs(event *evidencev1.Event) int32 {
	for _, other := range c.suspects {
		recomputed := link(other.previous, other.event.GetSeq(), other.event)
		for _, previous := range []string{other.previous, other.event.GetHash(), recomputed} {
			for _, place := range c.suspects {
				if seq := place.event.GetSeq(); link(previous, seq, event) == event.GetHash() {
					return seq
				}
			}
		}
	}
	return 0
}

func (c *Checker) checkEntry() {
	none := &corev1.RunStatus{}
	var reason string
	switch {
	case c.seq == 0:
		reason = "the run has no events"
	case c.head != c.run.GetHead():
		reason = fmt.Sprintf("the run's head is not the hash of its last event: it or event %d was rewritten", c.seq)
	case !proto.Equal(cmp.Or(c.status, none), cmp.Or(c.run.GetStatus(), none)):
		reason = "the run's status is not the one that its events give"
	case !proto.Equal(c.created, c.run.GetCreatedAt()) || !proto.Equal(c.updated, c.run.GetUpdatedAt()):
		reason = "the run's times are not those of its first and last events"
	default:
		return
	}
	c.add(&evidencev1.ChainBreak{Kind: evidencev1.BreakKind_BREAK_KIND_ENTRY, Reason: reason})
}

func (c *Checker) reportEdited(event *evidencev1.Event) {
	other := fmt.Sprintf("event %d was rewritten along with its hash", event.GetSeq()-1)
	if event.GetSeq() == 1 {
		other = "the run's id, kind, subject or parent was"
	}
	c.report(evidencev1.BreakKind_BREAK_KIND_EDITED, event, "does not match its hash: it was edited, or %s", other)
}

func (c *Checker) reportMissing(kind evidencev1.BreakKind, last int32, how string) {
	first := c.seq + 1
	reason := fmt.Sprintf("events %d to %d are %s", first, last, how)
	if first == last {
		reason = fmt.Sprintf("event %d is %s", first, how)
	}
	c.add(&evidencev1.ChainBreak{Kind: kind, Seq: first, Reason: reason})
}

func (c *Checker) report(kind evidencev1.BreakKind, event *evidencev1.Event, format string, args ...any) {
	reason := fmt.Sprintf("event %d (%.100q) ", event.GetSeq(), event.GetKey()) + fmt.Sprintf(format, args...)
	c.add(&evidencev1.ChainBreak{Kind: kind, Seq: event.GetSeq(), Key: event.GetKey(), Reason: reason})
}

// add keeps the earliest breaks, in order.
func (c *Checker) add(b *evidencev1.ChainBreak) {
	at := len(c.breaks)
	for at > 0 && c.breaks[at-1].GetSeq() > b.GetSeq() {
		at--
	}
	c.breaks = slices.Insert(c.breaks, at, b)
	c.breaks = c.breaks[:min(len(c.breaks), maxBreaks)]
}
