package evidence_test

import (
	"bytes"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/internal/rpc"
)

func testRoundTrip(t *testing.T, r *record) {
	parent := r.start(become(running))
	run := r.create(&evidencev1.CreateRunRequest{Kind: "verified", Subject: "HumanEval/0", ParentId: parent, Queue: "q", Events: batch(become(queued))})
	assert.Regexp(t, "^[0-9a-z]{16}$", run.GetId())
	assert.LessOrEqual(t, parent[:8], run.GetId()[:8])
	end := &corev1.RunStatus{State: completed, Verdict: corev1.Verdict_VERDICT_REJECTED, FailureKind: corev1.FailureKind_FAILURE_KIND_CANDIDATE, Message: "wrong"}
	want := r.add(run.GetId(), step("a"), &evidencev1.NewEvent{Key: "end", Type: "test.End", Status: end}).GetRun()
	assert.True(t, proto.Equal(end, want.GetStatus()))

	for _, ref := range []string{run.GetId(), "2"} {
		got, err := r.GetRun(t.Context(), &evidencev1.GetRunRequest{RunId: ref})
		require.NoError(t, err)
		assert.True(t, proto.Equal(want, got.GetRun()), "%v", got)
	}
	events := r.events(run.GetId())
	assert.Equal(t, []string{queued.String(), "a", "end"}, keys(events))
	assert.Equal(t, step("a").GetPayload(), events[1].GetPayload())
	assert.Nil(t, events[1].GetStatus())
	assert.Empty(t, r.breaks(run.GetId()))

	for _, ref := range []string{"3", "99999999999", "' OR ''='", "\x00"} {
		_, err := r.GetRun(t.Context(), &evidencev1.GetRunRequest{RunId: ref})
		requireCode(t, codes.NotFound, err)
	}
	_, err := r.CreateRun(t.Context(), &evidencev1.CreateRunRequest{Kind: "check", ParentId: "nobody", Events: batch(step("a"))})
	requireCode(t, codes.NotFound, err)
}

func testIdempotentAppend(t *testing.T, r *record) {
	id := r.start(become(running), step("a"))
	res := r.add(id, &evidencev1.NewEvent{Key: "a", Type: "other", Status: &corev1.RunStatus{State: failed}}, step("b"), step("b"))
	require.Equal(t, []string{"a"}, keys(res.GetExisting()))
	assert.Equal(t, step("a").GetPayload(), res.GetExisting()[0].GetPayload())
	assert.Equal(t, running, res.GetRun().GetStatus().GetState())
	assert.Equal(t, []string{running.String(), "a", "b"}, keys(r.events(id)))
}

func testIdempotentCreate(t *testing.T, r *record) {
	req := &evidencev1.CreateRunRequest{Kind: "check", IdempotencyKey: strings.Repeat("𝄞", 1024), Events: batch(step("a"))}
	first := r.create(req)
	again, err := r.CreateRun(t.Context(), req)
	require.NoError(t, err)
	assert.True(t, again.GetExisted())
	assert.True(t, proto.Equal(first, again.GetRun()))
}

func testFinished(t *testing.T, r *record) {
	for _, state := range []corev1.RunState{completed, cancelled} {
		id := r.start(become(failed), become(paused))
		r.add(id, become(state))
		assert.Len(t, r.add(id, become(state)).GetExisting(), 1, "a retry of the last append succeeds")
		_, err := r.Append(t.Context(), &evidencev1.AppendRequest{RunId: id, Events: batch(step("late"))})
		requireCode(t, codes.FailedPrecondition, err)
		assert.Equal(t, "RUN_FINISHED", rpc.Reason(err))
	}
	id := r.start(become(queued))
	_, err := r.Append(t.Context(), &evidencev1.AppendRequest{RunId: id, Events: batch(step("a"), become(completed), become(running))})
	requireCode(t, codes.FailedPrecondition, err)
	_, err = r.Append(t.Context(), &evidencev1.AppendRequest{RunId: id, Events: batch(&evidencev1.NewEvent{Key: "k", Type: "t", Status: &corev1.RunStatus{Message: "no state"}})})
	requireCode(t, codes.InvalidArgument, err)
	assert.Len(t, r.events(id), 1, "a refused batch leaves nothing")
}

func testAwkwardText(t *testing.T, r *record) {
	const odd = "a\x00b\x0100 '); -- 𝄞\ufffd"
	payload := []byte("\x00\xff\xfe")
	run := r.create(&evidencev1.CreateRunRequest{Kind: odd, Subject: odd, Queue: odd, IdempotencyKey: odd, Events: batch(
		&evidencev1.NewEvent{Key: odd, Type: odd, Payload: payload, Status: &corev1.RunStatus{State: running, Message: odd}},
		step("k\x00"), step("k\x01"), step("k\x0100"), step("k\ufffd"), step("k"),
	)})
	listed := r.list(&evidencev1.RunFilter{Kinds: []string{odd}, Subject: odd, Queue: odd})
	require.Len(t, listed, 1)
	assert.True(t, proto.Equal(run, listed[0]))
	events := r.events(run.GetId())
	assert.Equal(t, []string{odd, "k\x00", "k\x01", "k\x0100", "k\ufffd", "k"}, keys(events))
	assert.Equal(t, payload, events[0].GetPayload())

	// gRPC refuses invalid UTF-8 in a string, so only a direct call can carry it.
	_, err := r.server.Append(t.Context(), &evidencev1.AppendRequest{RunId: run.GetId(), Events: batch(step("\xff\xc3"))})
	require.NoError(t, err)
	assert.Empty(t, r.breaks(run.GetId()))
}

func testReadSpans(t *testing.T, r *record) {
	id := r.start(become(running))
	var events []*evidencev1.NewEvent
	for i := range 600 {
		events = append(events, step(strconv.Itoa(i)))
	}
	// Together these exceed the client's limit on one message.
	for i := range 3 {
		events[100+i].Payload = bytes.Repeat([]byte{'x'}, 3<<19)
	}
	r.add(id, append(events, become(completed))...)

	assert.Equal(t, pluck(events, (*evidencev1.NewEvent).GetKey), keys(r.read(&evidencev1.ReadEventsRequest{RunId: id, Types: []string{"test.Step"}})))
	assert.Equal(t, []string{"9", "10"}, keys(r.read(&evidencev1.ReadEventsRequest{RunId: id, AfterSeq: 10, Limit: 2})))
	assert.Equal(t, []string{completed.String()}, keys(r.read(&evidencev1.ReadEventsRequest{RunId: id, AfterSeq: 1, Types: []string{"test.Status"}})))
	assert.Equal(t, []string{"7", "550"}, keys(r.read(&evidencev1.ReadEventsRequest{RunId: id, Keys: []string{"550", "absent", "7"}})))
	assert.Empty(t, r.read(&evidencev1.ReadEventsRequest{RunId: id, AfterSeq: 9999, Follow: true}))
}

func testList(t *testing.T, r *record) {
	accepted := &evidencev1.NewEvent{Key: "end", Type: "t", Status: &corev1.RunStatus{State: completed, Verdict: corev1.Verdict_VERDICT_ACCEPTED}}
	a := r.create(&evidencev1.CreateRunRequest{Kind: "eval", Subject: "ÉCOLE 100%", Queue: "q", Events: batch(become(running))}).GetId()
	b := r.create(&evidencev1.CreateRunRequest{Kind: "baseline", Subject: "a_b", ParentId: a, Events: batch(accepted)}).GetId()
	c := r.create(&evidencev1.CreateRunRequest{Kind: "verified", Subject: "axb 1000", ParentId: a, Queue: "q", Events: batch(become(queued))}).GetId()
	d := r.start(accepted)
	e := r.start(become(failed))
	for _, test := range []struct {
		filter *evidencev1.RunFilter
		want   []string
	}{
		{nil, []string{e, d, c, b, a}},
		{&evidencev1.RunFilter{Kinds: []string{"eval", "check", "check"}}, []string{e, d, a}},
		{&evidencev1.RunFilter{States: []corev1.RunState{queued, running}, Queue: "q"}, []string{c, a}},
		{&evidencev1.RunFilter{Verdict: corev1.Verdict_VERDICT_ACCEPTED}, []string{d, b}},
		{&evidencev1.RunFilter{Verdict: corev1.Verdict_VERDICT_ACCEPTED, TopLevel: true}, []string{d}},
		{&evidencev1.RunFilter{ParentId: a}, []string{c, b}},
		{&evidencev1.RunFilter{ParentId: a, States: []corev1.RunState{queued}, Subject: "x"}, []string{c}},
		{&evidencev1.RunFilter{Queue: "q"}, []string{c, a}},
		{&evidencev1.RunFilter{Subject: "école"}, []string{a}},
		{&evidencev1.RunFilter{Subject: "100%"}, []string{a}},
		{&evidencev1.RunFilter{Subject: "A_B"}, []string{b}},
		{&evidencev1.RunFilter{Kinds: []string{"search"}}, nil},
	} {
		assert.Equal(t, test.want, ids(r.list(test.filter)), "%v", test.filter)
	}

	first, err := r.ListRuns(t.Context(), &evidencev1.ListRunsRequest{PageSize: 3})
	require.NoError(t, err)
	r.start(step("newer"))
	second, err := r.ListRuns(t.Context(), &evidencev1.ListRunsRequest{PageToken: first.GetNextPageToken()})
	require.NoError(t, err)
	assert.Equal(t, []string{b, a}, ids(second.GetRuns()), "a new run shifts no page")
	_, err = r.ListRuns(t.Context(), &evidencev1.ListRunsRequest{PageToken: "x"})
	requireCode(t, codes.InvalidArgument, err)
}

func testBlobs(t *testing.T, r *record) {
	blobs := [][]byte{[]byte("abc"), {}, {0, 0xff}, []byte("abc")}
	res, err := r.PutBlobs(t.Context(), &evidencev1.PutBlobsRequest{Blobs: blobs})
	require.NoError(t, err)
	hashes := res.GetHashes()
	require.Len(t, hashes, len(blobs))
	assert.Equal(t, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", r.put("abc"))
	for i, hash := range hashes {
		got, err := r.GetBlob(t.Context(), &evidencev1.GetBlobRequest{Hash: hash})
		require.NoError(t, err)
		assert.Equal(t, string(blobs[i]), string(got.GetBlob()))
	}
	absent := strings.Repeat("0", 64)
	_, err = r.GetBlob(t.Context(), &evidencev1.GetBlobRequest{Hash: absent})
	requireCode(t, codes.NotFound, err)
	_, err = r.SetName(t.Context(), &evidencev1.SetNameRequest{Name: &evidencev1.Name{Name: "n", Hash: absent}})
	requireCode(t, codes.NotFound, err)

	for _, name := range []string{"set_/b", "set_/\U0010ffff", "set_/\x00", "set_/", "setx/a", "SET_/a", "set_0"} {
		r.name(name, hashes[0])
	}
	r.name("set_/b", hashes[1])
	assert.Equal(t, []string{"set_/", "set_/\x00", "set_/b", "set_/\U0010ffff"}, pluck(r.names("set_/"), (*evidencev1.Name).GetName))
	assert.Equal(t, hashes[1], r.names("set_/b")[0].GetHash())
	assert.Len(t, r.names(""), 7)
}
