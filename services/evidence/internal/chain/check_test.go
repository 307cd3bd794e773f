package chain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/types/known/timestamppb"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/evidence/internal/chain"
)

type sample struct {
	run    *evidencev1.Run
	events []*evidencev1.Event
}

func newSample(length int) *sample {
	s := &sample{run: &evidencev1.Run{Id: "id", Kind: "check", Subject: "subject", ParentId: "parent"}}
	for i := range length {
		event := &evidencev1.Event{
			Key: fmt.Sprint("key", i), Type: "type", Payload: []byte("{}"), Time: timestamppb.New(time.UnixMicro(int64(i))),
			Status: &corev1.RunStatus{State: corev1.RunState_RUN_STATE_RUNNING},
		}
		chain.Extend(s.run, event)
		s.events = append(s.events, event)
	}
	return s
}

func (s *sample) swap(i, j int) { s.events[i], s.events[j] = s.events[j], s.events[i] }

func (s *sample) renumber() {
	for i, event := range s.events {
		event.Seq = int32(i + 1)
	}
}

func (s *sample) breaks() string {
	var places []string
	for _, b := range chain.Check(s.run, s.events) {
		places = append(places, fmt.Sprint(strings.TrimPrefix(b.GetKind().String(), "BREAK_KIND_"), " ", b.GetSeq()))
	}
	return strings.Join(places, ", ")
}

func TestCheckNamesThePlace(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*sample)
		want   string
	}{
		"nothing":         {func(*sample) {}, ""},
		"payload":         {func(s *sample) { s.events[2].Payload = []byte("{ }") }, "EDITED 3"},
		"key":             {func(s *sample) { s.events[2].Key = "x" }, "EDITED 3"},
		"type":            {func(s *sample) { s.events[2].Type = "x" }, "EDITED 3"},
		"field boundary":  {func(s *sample) { s.events[2].Key, s.events[2].Type = "key2t", "ype" }, "EDITED 3"},
		"time":            {func(s *sample) { s.events[2].Time.Seconds++ }, "EDITED 3"},
		"nanosecond":      {func(s *sample) { s.events[2].Time.Nanos++ }, "EDITED 3"},
		"state":           {func(s *sample) { s.events[2].Status = nil }, "EDITED 3"},
		"verdict":         {func(s *sample) { s.events[5].Status.Verdict++ }, "EDITED 6"},
		"failure kind":    {func(s *sample) { s.events[2].Status.FailureKind++ }, "EDITED 3"},
		"message":         {func(s *sample) { s.events[2].Status.Message = "x" }, "EDITED 3"},
		"hash":            {func(s *sample) { s.events[2].Hash = "x" }, "EDITED 3"},
		"two edits":       {func(s *sample) { s.events[1].Key, s.events[4].Key = "x", "y" }, "EDITED 2, EDITED 5"},
		"run id":          {func(s *sample) { s.run.Id = "x" }, "EDITED 1"},
		"run kind":        {func(s *sample) { s.run.Kind = "x" }, "EDITED 1"},
		"run subject":     {func(s *sample) { s.run.Subject = "x" }, "EDITED 1"},
		"run parent":      {func(s *sample) { s.run.ParentId = "" }, "EDITED 1"},
		"run status":      {func(s *sample) { s.run.Status = &corev1.RunStatus{State: 2, Verdict: 1} }, "ENTRY 0"},
		"run time":        {func(s *sample) { s.run.CreatedAt = s.run.UpdatedAt }, "ENTRY 0"},
		"first dropped":   {func(s *sample) { s.events = s.events[1:] }, "DROPPED 1"},
		"two dropped":     {func(s *sample) { s.events = slices.Delete(s.events, 2, 4) }, "DROPPED 3"},
		"cut":             {func(s *sample) { s.events = s.events[:4] }, "CUT_SHORT 5"},
		"cut and counted": {func(s *sample) { s.events, s.run.EventCount = s.events[:4], 4 }, "ENTRY 0"},
		"emptied":         {func(s *sample) { s.events, s.run.EventCount = nil, 0 }, "ENTRY 0"},
		"swapped":         {func(s *sample) { s.swap(2, 3) }, "REORDERED 3"},
		"repeated":        {func(s *sample) { s.events = slices.Insert(s.events, 2, s.events[2]) }, "ADDED 3"},
		"extended":        {func(s *sample) { s.events = newSample(7).events }, "ADDED 7"},

		"neighbours swapped and renumbered": {func(s *sample) { s.swap(2, 3); s.renumber() }, "REORDERED 3, REORDERED 4"},
		"others swapped and renumbered":     {func(s *sample) { s.swap(0, 4); s.renumber() }, "REORDERED 1, REORDERED 5"},
	} {
		s := newSample(6)
		test.change(s)
		assert.Equal(t, test.want, s.breaks(), name)
	}
}

func TestBreaksAreCapped(t *testing.T) {
	s := newSample(300)
	for _, event := range s.events {
		event.Type = "edited"
	}
	breaks := chain.Check(s.run, s.events)
	assert.Len(t, breaks, 100)
	assert.EqualValues(t, 1, breaks[0].GetSeq(), "the first break is never the one left out")
}
