//go:build linux && long

package systemtest

import (
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/assay/assay/services/internal/testing/pgtest"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/mesh"
)

type runView struct{ ID, State, Verdict, Message string }

// Of every three tasks, the model solves one at once, one when asked to repair, and one never.
func solvedEventually(task int) bool { return task%3 != 2 }

func TestRunsSurviveTheDeathOfEveryPart(t *testing.T) {
	const runs, outage = 500, 3 * time.Second
	tasks := readRows(t, humanEvalFile)
	model, values := startModel(t, func(request scripted.Request) scripted.Reply {
		time.Sleep(100 * time.Millisecond) // So that kills find calls in flight.
		i := taskOf(tasks, request)
		if i%3 == 0 || solvedEventually(i) && isRepair(request) {
			return scripted.Code(tasks[i].Prompt + tasks[i].Solution)
		}
		return scripted.Code(tasks[i].Prompt + "    raise NotImplementedError")
	})
	database := pgtest.Start(t)
	values["ASSAY_DATABASE_URL"], values["HUMANEVAL_CACHE_PATH"] = database.NewDatabase(t), testenv.Data(t, humanEvalFile)
	cluster := startCluster(t, 2, values)
	gateways := []process{{ports: cluster[mesh.Gateway][0].ports}, {ports: cluster[mesh.Gateway][1].ports}}

	var clients errgroup.Group
	var ended atomic.Int32
	results, next := make([]runView, runs), 0
	// Each fault strikes while a fresh share of the runs is under way.
	faults := len(mesh.Roles()) + 1
	during := func(name string, fault func()) {
		asked := len(model.Requests())
		for last := min(next+runs/faults+1, runs); next < last; next++ {
			i := next
			clients.Go(func() (err error) {
				defer ended.Add(1)
				results[i], err = solvePatiently(gateways, i, tasks[i%len(tasks)].TaskID)
				return err
			})
		}
		require.Eventually(t, func() bool { return len(model.Requests()) > asked+60 }, 5*time.Minute, 10*time.Millisecond)
		t.Logf("killing %s with %d runs open", name, next-int(ended.Load()))
		fault()
	}
	for _, role := range mesh.Roles() {
		during("the "+string(role), func() {
			for _, p := range cluster[role] {
				require.NoError(t, p.cmd.Process.Kill())
				require.ErrorContains(t, <-p.exited, "killed")
				time.Sleep(outage / 2) // First one replica is down, and then both.
			}
			for _, p := range cluster[role] {
				p.start(t)
			}
		})
	}
	during("the database", func() {
		database.Stop()
		time.Sleep(outage)
		database.Restart(t)
	})
	require.NoError(t, clients.Wait())

	var listed struct{ Runs []runView }
	require.NoError(t, gateways[0].call("/v1/runs?page_size=1000", nil, &listed))
	assert.ElementsMatch(t, results, listed.Runs, "no run is lost or doubled")
	for i, result := range results {
		want := map[bool]string{true: "VERDICT_ACCEPTED", false: "VERDICT_REJECTED"}[solvedEventually(i%len(tasks))]
		assert.Equal(t, "RUN_STATE_COMPLETED "+want, result.State+" "+result.Verdict, "run %d: %s", i, result.Message)
		assertAudited(t, &gateways[i%2], result.ID)
	}
	t.Logf("%d runs, %d model calls", len(listed.Runs), len(model.Requests()))
}

// solvePatiently is a well-behaved client: it repeats its request, under one idempotency key and at
// either Gateway, for as long as it is told to come back or gets no answer.
func solvePatiently(gateways []process, i int, taskID string) (runView, error) {
	var reply struct{ Run runView }
	var err error
	for try, start := i, time.Now(); time.Since(start) < 15*time.Minute; try++ {
		gateway := &gateways[try%len(gateways)]
		if reply.Run.ID == "" {
			err = gateway.call("/v1/solve", object{"task_id": taskID, "options": object{"idempotency_key": fmt.Sprint("run-", i)}}, &reply)
		} else {
			err = gateway.call("/v1/runs/"+reply.Run.ID, nil, &reply)
		}
		var refused *refusal
		if errors.As(err, &refused) && refused.status != http.StatusServiceUnavailable && refused.status != http.StatusTooManyRequests {
			break
		}
		if err == nil && reply.Run.State != "RUN_STATE_QUEUED" && reply.Run.State != "RUN_STATE_RUNNING" {
			return reply.Run, nil
		}
		time.Sleep(5 * time.Second)
	}
	return reply.Run, errors.Join(fmt.Errorf("run %d never ended: %+v", i, reply.Run), err)
}
