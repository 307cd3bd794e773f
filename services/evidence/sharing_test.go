package evidence_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/internal/rpc"
)

func testLeases(t *testing.T, r *record) {
	id := r.start(become(running))
	acquire := func(owner string, ttl float64) bool {
		res, err := r.AcquireLease(t.Context(), &evidencev1.AcquireLeaseRequest{RunId: id, Owner: owner, TtlSeconds: ttl})
		require.NoError(t, err)
		return res.GetAcquired()
	}
	release := func(owner string) {
		_, err := r.ReleaseLease(t.Context(), &evidencev1.ReleaseLeaseRequest{RunId: id, Owner: owner})
		require.NoError(t, err)
	}
	appendAs := func(owner string) error {
		_, err := r.Append(t.Context(), &evidencev1.AppendRequest{RunId: id, LeaseOwner: owner, Events: batch(step(owner))})
		return err
	}
	unleased := &evidencev1.RunFilter{Unleased: true}

	require.True(t, acquire("a", 3600))
	release("b")
	assert.False(t, acquire("b", 3600))
	assert.Empty(t, r.list(unleased))

	require.True(t, acquire("a", 0.001), "the owner renews")
	require.Eventually(t, func() bool { return len(r.list(unleased)) == 1 }, time.Minute, time.Millisecond)
	require.True(t, acquire("b", 3600), "an expired lease is taken over")
	err := appendAs("a")
	requireCode(t, codes.Aborted, err)
	assert.Equal(t, "LEASE_LOST", rpc.Reason(err))
	require.NoError(t, appendAs("b"))

	release("b")
	assert.True(t, acquire("a", 3600))
	assert.Equal(t, []string{running.String(), "b"}, keys(r.events(id)), "leases leave no events")
}

func testFollow(t *testing.T, r *record) {
	for _, writer := range []*record{r, open(t, r.url)} {
		for _, end := range []corev1.RunState{completed, paused} {
			id := r.start(become(queued))
			stream, err := r.ReadEvents(t.Context(), &evidencev1.ReadEventsRequest{RunId: id, Follow: true})
			require.NoError(t, err)
			next := func() []string {
				res, err := stream.Recv()
				require.NoError(t, err)
				return keys(res.GetEvents())
			}
			assert.Equal(t, []string{queued.String()}, next())
			writer.add(id, become(running))
			assert.Equal(t, []string{running.String()}, next())
			writer.add(id, step("a"), become(end))
			assert.Equal(t, []string{"a", end.String()}, next())
			_, err = stream.Recv()
			assert.ErrorIs(t, err, io.EOF)
		}
	}
}

// testReplicas has replicas race to migrate an empty database, create one run, lease it and fill it.
func testReplicas(t *testing.T, r *record) {
	const replicas, steps = 6, 10
	var group errgroup.Group
	leased := make(chan bool, replicas)
	for i := range replicas {
		replica := open(t, r.url)
		group.Go(func() error {
			res, err := replica.CreateRun(t.Context(), &evidencev1.CreateRunRequest{Kind: "check", IdempotencyKey: "one", Events: batch(become(running))})
			if err != nil {
				return err
			}
			id := res.GetRun().GetId()
			lease, err := replica.AcquireLease(t.Context(), &evidencev1.AcquireLeaseRequest{RunId: id, Owner: strconv.Itoa(i), TtlSeconds: 3600})
			if lease.GetAcquired() {
				leased <- true
			}
			for j := 0; j < steps && err == nil; j++ {
				_, err = replica.Append(t.Context(), &evidencev1.AppendRequest{RunId: id, Events: batch(step(fmt.Sprint("shared", j)), step(fmt.Sprint(i, "/", j)))})
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	assert.Len(t, leased, 1)
	runs := r.list(nil)
	require.Len(t, runs, 1)
	assert.EqualValues(t, 1+steps+replicas*steps, runs[0].GetEventCount())
	assert.Empty(t, r.breaks(runs[0].GetId()))
}

const writerEnv = "ASSAY_TEST_WRITER_URL"

// writeUntilKilled is the child of testKilledWriters. It prints each key once it is stored.
func writeUntilKilled(t *testing.T, url string) {
	r := open(t, url)
	fmt.Println("starting")
	id := r.create(&evidencev1.CreateRunRequest{Kind: "score", IdempotencyKey: "one", Events: batch(become(running))}).GetId()
	for i := range 10000 {
		key := fmt.Sprint(os.Getpid(), "/", i)
		r.add(id, step(key), step(key+"/pair"))
		fmt.Println(key)
	}
}

func testKilledWriters(t *testing.T, r *record) {
	var group errgroup.Group
	// The first is killed about when it opens and migrates the database.
	lifetimes := []int{0, 1, 10, 30}
	acknowledged := make([][]string, len(lifetimes))
	for i, appends := range lifetimes {
		cmd := exec.Command(os.Args[0], "-test.run=^TestConformance$")
		cmd.Env = append(os.Environ(), writerEnv+"="+r.url)
		out, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		group.Go(func() error {
			defer func() { _ = cmd.Wait() }()
			lines := bufio.NewScanner(out)
			for lines.Scan(); len(acknowledged[i]) < appends && lines.Scan(); {
				acknowledged[i] = append(acknowledged[i], lines.Text())
			}
			return cmd.Process.Kill()
		})
	}
	require.NoError(t, group.Wait())

	runs := r.list(nil)
	require.Len(t, runs, 1)
	stored := keys(r.events(runs[0].GetId()))
	for i, keys := range acknowledged {
		assert.Len(t, keys, lifetimes[i])
		assert.Subset(t, stored, keys)
	}
	assert.Equal(t, 1, len(stored)%2, "every pair is whole")
	r.add(runs[0].GetId(), become(completed))
	assert.Empty(t, r.breaks(runs[0].GetId()))
}
