package orchestrator_test

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/mesh/meshtest"
)

func isReview(request scripted.Request) bool {
	return strings.Contains(request.Prompt(), "Review a Python")
}

// steadyModel always gives the same reply to the same request: right, wrong in several ways, or unusable.
func steadyModel(request scripted.Request) scripted.Reply {
	hash := fnv.New64a()
	hash.Write(request.Body)
	pick := rand.New(rand.NewPCG(hash.Sum64(), 0)).IntN
	if isReview(request) {
		return []scripted.Reply{
			{Text: `{"findings": []}`},
			{Text: `{"findings": [{"severity": "high", "confidence": 0.9, "description": "Negatives.", "reproducer": "assert double(-1) == -2"}]}`},
		}[pick(2)]
	}
	return []scripted.Reply{
		scripted.Code(doubleRight), scripted.Code(doubleRight), scripted.Code(doubleLooksRight), scripted.Code(doubleHalfRight), {Text: "No idea."},
	}[pick(5)]
}

// weather brings trouble to an endpoint at random calls.
type weather struct {
	mu     sync.Mutex
	random *rand.Rand
	// troubles is how many are yet to come.
	troubles int
	// downFor holds how many more calls the coder (false) and the reviewer (true) will fail.
	downFor map[bool]int
	// held gets a value for each call that is kept waiting, until its server is killed or its run is paused.
	held chan struct{}
}

func (w *weather) reply(request scripted.Request) scripted.Reply {
	w.mu.Lock()
	holds := false
	if w.troubles > 0 && w.random.IntN(4) == 0 {
		w.troubles--
		if holds = w.random.IntN(2) == 0; !holds {
			w.downFor[w.random.IntN(2) == 0] += 1 + w.random.IntN(40)
		}
	}
	isDown := w.downFor[isReview(request)] > 0
	if isDown {
		w.downFor[isReview(request)]--
	}
	w.mu.Unlock()
	if holds {
		w.held <- struct{}{}
		<-request.Context.Done()
	}
	if holds || isDown {
		return scripted.Reply{Status: http.StatusServiceUnavailable}
	}
	return steadyModel(request)
}

func randomExperiment(random *rand.Rand) *orchestratorv1.StartEvalRequest {
	request := evalRequest(1 + random.IntN(4))
	settings := request.GetSettings()
	settings.Models, settings.Seed = []string{"one", "two"}[random.IntN(2):], random.Uint32()
	settings.Trials, settings.Concurrency, settings.Unsealed = 1+random.Int32N(2), 1+random.Int32N(4), random.IntN(4) == 0
	settings.Solve.Candidates = 1 + random.Int32N(2)
	for _, i := range random.Perm(3)[random.IntN(3):] {
		settings.Modes = append(settings.Modes, orchestratorv1.Mode(i+1))
	}
	return request
}

// figuresOf returns every figure of a completed experiment but its times.
func figuresOf(t *testing.T, run *orchestratorv1.Run) string {
	summary := completedAs[*orchestratorv1.EvalResult](t, run).GetMetrics()
	isTime := func(m *judgev1.Metric) bool {
		return m.GetName() == "seconds_per_trial" || m.GetName() == "time_overhead"
	}
	for _, group := range slices.Concat(summary.GetGroups(), summary.GetTasks(), summary.GetPolicies()) {
		group.Metrics = slices.DeleteFunc(group.Metrics, isTime)
	}
	for _, pair := range slices.Concat(summary.GetComparisons(), summary.GetModelComparisons()) {
		pair.Metrics = slices.DeleteFunc(pair.Metrics, isTime)
	}
	run.Usage.Seconds = 0
	return protojson.Format(run.GetUsage()) + protojson.Format(summary)
}

// checkOutages works one random experiment in peace, and again through outages, kills, pauses and resumes that come too early.
func checkOutages(t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	request := randomExperiment(random)
	w := &weather{random: rand.New(rand.NewPCG(seed, 1)), downFor: map[bool]int{}, held: make(chan struct{}, 100)}
	_, values := scriptedModel(t, w.reply)
	values["ASSAY_HOME"], values["ASSAY_SHUTDOWN_GRACE"] = t.TempDir(), "1ms"
	server := meshtest.Listen(t, values)
	want := figuresOf(t, runEval(t, server.API(), request))

	w.mu.Lock()
	w.troubles, w.downFor[random.IntN(2) == 0] = 4, random.IntN(30)
	w.mu.Unlock()
	started, err := orchestratorv1.NewEvalServiceClient(server.API()).StartEval(t.Context(), request)
	require.NoError(t, err)
	id, met := started.GetRun().GetId(), map[string]int{}
	for run := started.GetRun(); run.GetState() != corev1.RunState_RUN_STATE_COMPLETED; {
		select {
		case <-w.held:
			if random.IntN(2) == 0 {
				// A server that goes down records nothing about the runs that it was working.
				met["kills"]++
				require.NoError(t, server.Close())
				server = meshtest.Listen(t, values)
			} else {
				met["pauses"]++
				_, err = orchestratorv1.NewRunServiceClient(server.API()).PauseRun(t.Context(), &orchestratorv1.PauseRunRequest{RunId: id})
				require.NoError(t, err)
			}
		case <-stopOf(t, server, id):
			met["stops"]++
		}
		resumed, err := orchestratorv1.NewRunServiceClient(server.API()).ResumeRun(t.Context(), &orchestratorv1.ResumeRunRequest{RunId: id})
		require.NoError(t, err)
		run = resumed.GetRun()
	}
	t.Log(met)
	run, _ := watchRun(t, server.API(), id)
	assert.Equal(t, want, figuresOf(t, run))
	requireAudit(t, server.API(), id)
}

// stopOf returns a channel that is closed once the run has stopped, or the server has.
func stopOf(t *testing.T, server *meshtest.System, id string) <-chan struct{} {
	stream, err := orchestratorv1.NewRunServiceClient(server.API()).WatchRun(t.Context(), &orchestratorv1.WatchRunRequest{RunId: id, Types: []string{"assay.orchestrator.v1.RunStopped"}})
	require.NoError(t, err)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		_ = rpc.Each(stream, func(*orchestratorv1.WatchRunResponse) error { return nil }) // It fails when the server is killed.
	}()
	return stopped
}

func TestNoOutageChangesAFigure(t *testing.T) {
	for _, seed := range []uint64{0, 2} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { checkOutages(t, seed) })
	}
}
