package evidence_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/testing/protocmp"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/evidence"
)

func citing(hash string) *evidencev1.NewEvent {
	return &evidencev1.NewEvent{Key: "cite", Type: "test.Cite", Payload: []byte(`{"ref":"` + hash + `"}`)}
}

func (r *record) has(hash string) bool {
	_, err := r.GetBlob(r.t.Context(), &evidencev1.GetBlobRequest{Hash: hash})
	if status.Code(err) != codes.NotFound {
		require.NoError(r.t, err)
	}
	return err == nil
}

func (r *record) ageBlobs() {
	_, err := r.sql().Exec("UPDATE blobs SET put_at = 0")
	require.NoError(r.t, err)
}

func testPrune(t *testing.T, r *record) {
	child := func(parent string, events ...*evidencev1.NewEvent) string {
		return r.create(&evidencev1.CreateRunRequest{Kind: "check", ParentId: parent, Events: events}).GetId()
	}
	leaf, named, shared, revived, ofFresh, ofOld := r.put("leaf"), r.put("named"), r.put("shared"), r.put("revived"), r.put("of fresh"), r.put("of old")
	branch, index, old := r.put("\x12@"+leaf+"2a"), r.put(named), r.put("cites "+ofOld)
	r.name("index", index)
	r.ageBlobs()
	r.put("revived")
	fresh := r.put("cites " + ofFresh)

	gone := r.start(citing(old), become(completed))
	child(child(gone, become(cancelled)), citing(shared), become(completed))
	_, err := r.AcquireLease(t.Context(), &evidencev1.AcquireLeaseRequest{RunId: gone, Owner: "a", TtlSeconds: 1})
	require.NoError(t, err)
	withUnfinished, withRecent := r.start(citing(branch), become(completed)), r.start(become(completed))
	kept := []string{withUnfinished, withRecent, child(withUnfinished, become(paused))}
	for _, state := range []corev1.RunState{queued, running, failed} {
		kept = append(kept, r.start(become(state)))
	}
	before := time.Now()
	kept = append(kept, child(withRecent, citing(shared), become(completed)))

	want := evidence.Pruned{Runs: 3, Events: 5, Blobs: 2, Unfinished: 4}
	for _, dryRun := range []bool{true, false} {
		assert.Len(t, r.list(nil), len(kept)+3)
		assert.True(t, r.has(old))
		pruned, err := r.server.Prune(t.Context(), before, dryRun)
		require.NoError(t, err)
		assert.Equal(t, want, pruned)
	}
	assert.ElementsMatch(t, kept, ids(r.list(nil)))
	assert.False(t, r.has(old) || r.has(ofOld))
	for i, hash := range []string{leaf, branch, named, index, shared, revived, fresh, ofFresh} {
		assert.True(t, r.has(hash), i)
	}
	_, err = r.sql().Exec("DELETE FROM events")
	assert.ErrorContains(t, err, "append-only", "the guard is back")
}

// whileWriting runs work once runs, each citing a blob that it has just stored again, have begun to arrive.
func whileWriting(t *testing.T, r *record, work func()) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	writer, begun := open(t, r.url), make(chan struct{})
	var group errgroup.Group
	group.Go(func() error {
		for i := 0; ctx.Err() == nil; i++ {
			blob, err := writer.PutBlobs(t.Context(), &evidencev1.PutBlobsRequest{Blobs: [][]byte{[]byte(strconv.Itoa(i))}})
			if err == nil {
				_, err = writer.CreateRun(t.Context(), &evidencev1.CreateRunRequest{
					Kind: "check", Subject: blob.GetHashes()[0], Events: batch(become(running), citing(blob.GetHashes()[0])),
				})
			}
			if i == 0 {
				close(begun)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	<-begun
	work()
	stop()
	require.NoError(t, group.Wait())
}

func requireWhole(t *testing.T, r *record) {
	runs := r.list(nil)
	require.NotEmpty(t, runs)
	for _, run := range runs {
		require.Empty(t, r.breaks(run.GetId()))
		require.True(t, r.has(run.GetSubject()))
	}
}

func testUpkeepWhileServing(t *testing.T, r *record) {
	for i := range 100 {
		r.put(strconv.Itoa(i))
	}
	r.ageBlobs()
	path := filepath.Join(t.TempDir(), "backup.db")
	whileWriting(t, r, func() {
		_, err := r.server.Prune(t.Context(), time.Now(), false)
		assert.NoError(t, err)
		_, err = r.server.Backup(t.Context(), path)
		assert.NoError(t, err)
	})
	requireWhole(t, r)
	requireWhole(t, open(t, "sqlite:"+path))
}

// fillSample stores a little of everything that a record can hold.
func fillSample(r *record) {
	suite := r.put("assert f(0) == 1\x00\xff")
	r.name("dataset/sample", r.put("index of "+suite))
	r.name("empty\x00", r.put(""))
	parent := r.create(&evidencev1.CreateRunRequest{Kind: "eval", Subject: "Größe\x00", Queue: "q", IdempotencyKey: "sample", Events: batch(become(queued))})
	r.add(parent.GetId(), become(running), citing(suite), &evidencev1.NewEvent{Key: "raw\x01", Type: "test.Raw", Payload: []byte{0, 0xff}})
	r.create(&evidencev1.CreateRunRequest{Kind: "baseline", Subject: "HumanEval/0", ParentId: parent.GetId(), Events: batch(step("a"), &evidencev1.NewEvent{
		Key: "end", Type: "test.End",
		Status: &corev1.RunStatus{State: completed, Verdict: corev1.Verdict_VERDICT_REJECTED, FailureKind: corev1.FailureKind_FAILURE_KIND_CANDIDATE, Message: "wrong answer"},
	})})
}

// requireSample checks that a record is fillSample's, whole, and that work can go on in it.
func requireSample(t *testing.T, r *record) {
	fresh := open(t, newSQLite(t))
	fillSample(fresh)
	// The chain vouches for the ids, times and hashes, which differ each time.
	same := cmp.Options{
		protocmp.Transform(),
		protocmp.IgnoreFields(&evidencev1.Run{}, "id", "parent_id", "created_at", "updated_at", "head"),
		protocmp.IgnoreFields(&evidencev1.Event{}, "time", "hash"),
	}
	runs := r.list(nil)
	require.Empty(t, cmp.Diff(fresh.list(nil), runs, same))
	for _, run := range runs {
		assert.Empty(t, r.breaks(run.GetId()))
		assert.Empty(t, cmp.Diff(fresh.events(fmt.Sprint(run.GetNumber())), r.events(run.GetId()), same))
	}
	assert.Empty(t, cmp.Diff(fresh.names(""), r.names(""), same))
	assert.True(t, r.has(fresh.put("")) && r.has(fresh.put("assert f(0) == 1\x00\xff")))
	assert.Len(t, r.list(&evidencev1.RunFilter{Subject: "GRÖ"}), 1)

	parent := r.create(&evidencev1.CreateRunRequest{Kind: "eval", IdempotencyKey: "sample", Events: batch(step("a"))})
	assert.Equal(t, runs[0].GetParentId(), parent.GetId())
	r.add(parent.GetId(), become(completed))
	assert.Empty(t, r.breaks(parent.GetId()))
	assert.EqualValues(t, 3, r.create(&evidencev1.CreateRunRequest{Kind: "check", Events: batch(step("a"))}).GetNumber())
	_, err := r.sql().Exec("DELETE FROM events")
	assert.ErrorContains(t, err, "append-only")
}

func TestBackupAndRestore(t *testing.T) {
	onEachEngine(t, func(t *testing.T, newDatabase func(testing.TB) string) {
		source, dir := open(t, newDatabase(t)), t.TempDir()
		fillSample(source)
		path := filepath.Join(dir, "backup.db")
		copied, err := source.server.Backup(t.Context(), path)
		require.NoError(t, err)
		assert.Equal(t, evidence.Copied{Runs: 2, Events: 6, Blobs: 3, Names: 2}, copied)
		files, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Len(t, files, 1)

		whole, err := os.ReadFile(path)
		require.NoError(t, err)
		for _, url := range []string{newDatabase(t), newSQLite(t)} {
			target := open(t, url)
			for _, content := range []string{"", strings.Repeat("text\n", 100), string(whole[:len(whole)/2])} {
				bad := filepath.Join(t.TempDir(), "bad.db")
				require.NoError(t, os.WriteFile(bad, []byte(content), 0o600))
				_, err = target.server.Restore(t.Context(), bad)
				requireCode(t, codes.InvalidArgument, err)
			}
			_, err = target.server.Restore(t.Context(), path)
			require.NoError(t, err)
			requireSample(t, target)
			_, err = target.server.Restore(t.Context(), path)
			requireCode(t, codes.FailedPrecondition, err)
		}
	})
}

func testLargeBlob(t *testing.T, r *record) {
	const partBytes = 2 << 20
	cited := r.put("cited")
	// The hash lies across two parts.
	content := strings.Repeat("x", 9*partBytes-10) + cited + "y"
	large := r.put(content)
	require.Equal(t, large, r.put(content))
	var longest int
	require.NoError(t, r.sql().QueryRow("SELECT max(length(content)) FROM blobs").Scan(&longest))
	assert.Equal(t, partBytes, longest)
	lookalike := r.put("assay blob in parts\n" + r.put("other") + "\n")
	r.name("lookalike", lookalike)
	beforeTheRun := time.Now()
	r.start(citing(large), become(completed))

	r.ageBlobs()
	pruned, err := r.server.Prune(t.Context(), beforeTheRun, false)
	require.NoError(t, err)
	assert.Zero(t, pruned.Blobs)
	reply, err := r.server.GetBlob(t.Context(), &evidencev1.GetBlobRequest{Hash: large})
	require.NoError(t, err)
	assert.True(t, string(reply.GetBlob()) == content)
	assert.True(t, r.has(lookalike))

	pruned, err = r.server.Prune(t.Context(), time.Now(), false)
	require.NoError(t, err)
	assert.Equal(t, 5, pruned.Blobs, "the list, three distinct parts, and what they cite")
}
