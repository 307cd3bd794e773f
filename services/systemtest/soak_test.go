//go:build linux && long

package systemtest

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/assay/assay/services/internal/testing/scripted"
)

var soakFor = flag.Duration("soak", 5*time.Minute, "how long the crowd keeps calling")

func TestACrowdGetsResultsOrCleanRefusals(t *testing.T) {
	const clients, samples = 200, 50
	_, values := startModel(t, scripted.Sequence(scripted.Code("def chunk(items, size):\n    return []")))
	// Below the crowd's size, so that there are refusals to see.
	values["ASSAY_MAX_CALLS"] = "150"
	server := serve(t, values).awaitReady(t)

	var results, refusals atomic.Int64
	var crowd errgroup.Group
	end := time.Now().Add(*soakFor)
	for c := range clients {
		crowd.Go(func() error {
			for n := c; time.Now().Before(end); n++ {
				err := askSomething(server, c, n)
				var refused *refusal
				if errors.As(err, &refused) && refused.status == http.StatusTooManyRequests {
					seconds, err := strconv.Atoi(refused.retryAfter)
					if err != nil {
						return fmt.Errorf("a refusal does not say when to retry: %w", refused)
					}
					refusals.Add(1)
					time.Sleep(time.Duration(seconds) * time.Second)
				} else if err != nil {
					return err
				} else {
					results.Add(1)
				}
			}
			return nil
		})
	}
	var resident []float64
	for range samples {
		time.Sleep(*soakFor / samples)
		resident = append(resident, metric(t, server, "process_resident_memory_bytes")/(1<<20))
	}
	require.NoError(t, crowd.Wait())

	early, late := slices.Max(resident[:2*samples/5]), slices.Max(resident[4*samples/5:])
	t.Logf("%d results, %d refusals; peak memory %.0f MiB in the first two fifths, %.0f MiB in the last", results.Load(), refusals.Load(), early, late)
	t.Logf("MiB: %.0f", resident)
	assert.Positive(t, refusals.Load())
	assert.Less(t, late, 1.15*early)
}

// askSomething makes one of the common calls, and checks its answer.
func askSomething(server *process, c, n int) error {
	var got, want string
	switch n % 8 {
	case 0:
		return server.call("/v1/runs", nil, &object{})
	case 1:
		var reply outcome
		if err := server.call("/baseline/run", object{"dataset": "builtin", "task_id": "builtin/chunk"}, &reply); err != nil {
			return err
		}
		got, want = reply.Session.Status, "failed"
	default:
		var reply struct{ Verdict string }
		request := object{"code": fmt.Sprintf("def f():\n    return %d, %d", c, n), "tests": fmt.Sprintf("assert f() == (%d, %d)", c, n-n%2)}
		if err := server.call("/v1/check", request, &reply); err != nil {
			return err
		}
		got, want = reply.Verdict, []string{"VERDICT_ACCEPTED", "VERDICT_REJECTED"}[n%2]
	}
	if got != want {
		return fmt.Errorf("client %d, call %d: got %s, want %s", c, n, got, want)
	}
	return nil
}

func metric(t *testing.T, server *process, name string) float64 {
	var text string
	require.NoError(t, server.call("/metrics", nil, &text))
	match := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindStringSubmatch(text)
	require.NotNil(t, match, name)
	value, err := strconv.ParseFloat(match[1], 64)
	require.NoError(t, err)
	return value
}
