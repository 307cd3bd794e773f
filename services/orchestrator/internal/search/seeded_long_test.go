//go:build long

package search_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/testing/scripted"
)

// No model takes part in these experiments. A seeded mutator answers in its place.

const seeds = 20

var anchorsGenes = regexp.MustCompile("This code works:\n```python\nx = (-?\\d+)")

func withGenes(x int) string {
	return fmt.Sprintf("x = %d\nopen('a.json', 'w').write(str(x))\n", x)
}

// seeded returns settings under which each call's seed tells the experiment's seed and the candidate's number.
func seeded(seed int, candidates int32) *orchestratorv1.SearchSettings {
	return &orchestratorv1.SearchSettings{Candidates: candidates, Seed: new(uint32(seed)), Model: &generatorv1.ModelOptions{Seed: new(int32(1000 * seed))}}
}

func TestSeededIslandsBeatGreedyOnDeceptiveProblems(t *testing.T) {
	for name, c := range map[string]struct {
		verify string
		mutate func(x int, random *rand.Rand) int
		// wins is the fewest seeds in which islands must come out ahead.
		wins int
	}{
		// The start is on a hill of height 10 at 0. The ground falls to 8, and is higher only from 14 on.
		"valley": {
			"return {'a': max(10 - abs(x), 30 - 1.5 * abs(x - 27)), 'place': x}",
			func(x int, random *rand.Rand) int { return x + []int{-3, -2, -1, 1, 2, 3}[random.IntN(6)] },
			15,
		},
		// Three traps of four bits. In each, every bit that is set costs a point, until all four are.
		// The archive can't tell which trap a bit is in, so islands escape one in only about half the seeds.
		"traps": {
			"ones = [(x >> at & 15).bit_count() for at in (0, 4, 8)]\n    return {'a': sum(4 if n == 4 else 3 - n for n in ones), 'place': sum(ones)}",
			func(x int, random *rand.Rand) int { return x ^ 1<<random.IntN(12) },
			10,
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, func(request scripted.Request) scripted.Reply {
				x, _ := strconv.Atoi(anchorsGenes.FindStringSubmatch(request.Prompt())[1])
				return replaces(fmt.Sprintf("x = %d", x), fmt.Sprintf("x = %d", c.mutate(x, rand.New(rand.NewPCG(1, uint64(*request.Seed))))))
			})
			source := upload("artifact: {path: a.json}\nobjectives: [{observation: a, direction: maximize}]\narchive: [place]\n", "def verify(x, context):\n    "+c.verify)
			best := func(seed int, policy judgev1.AnchorPolicy) float64 {
				settings := seeded(seed, 200)
				settings.Policy = policy
				return l.from(source, settings, withGenes(0)).GetResult().GetFigures().GetValues()[0].GetMean().GetNumber()
			}
			wins := 0
			for seed := 1; seed <= seeds; seed++ {
				islands, greedy := best(seed, judgev1.AnchorPolicy_ANCHOR_POLICY_ISLANDS), best(seed, judgev1.AnchorPolicy_ANCHOR_POLICY_GREEDY)
				if t.Logf("seed %d: islands %g, greedy %g", seed, islands, greedy); islands > greedy {
					wins++
				}
			}
			t.Logf("islands win in %d of %d seeds", wins, seeds)
			require.GreaterOrEqual(t, wins, c.wins)
		})
	}
}

func TestSeededNoiseCrownsOnlyATrueGain(t *testing.T) {
	const candidates = 20
	// crowned counts the searches that claim an improvement, and those whose best is the one candidate with the gain.
	crowned := func(gain int) (claimed, found int) {
		l := newLab(t, func(request scripted.Request) scripted.Reply {
			if seed, number := *request.Seed/1000, *request.Seed%1000; number == seed {
				return writes(`{"a": %d, "try": %d}`, gain, number)
			}
			return writes(`{"a": 0, "try": %d}`, *request.Seed)
		})
		for seed := 1; seed <= seeds; seed++ {
			result := l.from(noisy(), seeded(seed, candidates), `open('a.json', 'w').write('{"a": 0}')`).GetResult()
			if result.GetImproved() {
				claimed++
			}
			if result.GetBestId() == fmt.Sprintf("c%d", seed) {
				found++
			}
		}
		t.Logf("with a gain of %d standard deviations, %d of %d searches claim one, and %d crown its candidate", gain, claimed, seeds, found)
		return claimed, found
	}
	claimed, _ := crowned(0)
	require.LessOrEqual(t, claimed, 2)
	_, found := crowned(3)
	require.GreaterOrEqual(t, found, 18)
}
