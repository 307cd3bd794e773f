package cli_test

import (
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/cli"
	"github.com/assay/assay/services/internal/testing/scripted"
)

// searchToKill holds the command line for a copy of the test binary that acts as `assay`.
const searchToKill = "ASSAY_TEST_SEARCH_TO_KILL"

// byPrompt answers from the prompt alone, so two searches that plan alike get the same replies.
func byPrompt(request scripted.Request) scripted.Reply {
	hash := int(crc32.ChecksumIEEE([]byte(request.Prompt())))
	if hash%4 == 0 && !strings.Contains(request.Prompt(), "approach") {
		return scripted.Code(fmt.Sprintf("raise ValueError(%d)", hash))
	}
	return choosesItems(hash%10, 10+hash/10%10, 20+hash/100%20)
}

func TestAKilledSearchResumesWithItsLineageWhole(t *testing.T) {
	if line := os.Getenv(searchToKill); line != "" {
		os.Exit(cli.Run(t.Context(), strings.Fields(line), cli.Process{Stdout: os.Stdout, Stderr: os.Stderr}))
	}
	const command, candidates, parallel = "search knapsack --candidates 30 --parallel 4 --policy top-k --out ", 30, 4
	binary, err := os.Executable()
	require.NoError(t, err)
	d := newDesk(t)
	d.useModel(byPrompt)
	d.assay(0, command+"calm")

	// One call hangs while a later one goes on, so the kill leaves a hole in the record.
	const hanging = candidates / 2
	passed := make(chan struct{})
	model := d.useModel(func(request scripted.Request) scripted.Reply {
		switch request.Index {
		case hanging:
			<-request.Context.Done()
		case hanging + 1:
			close(passed)
		}
		return byPrompt(request)
	})
	victim := exec.CommandContext(t.Context(), binary, "-test.run=^"+t.Name()+"$")
	var complaints strings.Builder
	victim.Env, victim.Stderr = []string{searchToKill + "=" + command + "killed"}, &complaints
	for _, name := range []string{"PATH", "HOME", "ASSAY_PYTHON", "ASSAY_SANDBOX"} {
		victim.Env = append(victim.Env, name+"="+os.Getenv(name))
	}
	for name, value := range d.values {
		victim.Env = append(victim.Env, name+"="+value)
	}
	require.NoError(t, victim.Start())
	ended := make(chan error, 1)
	go func() { ended <- victim.Wait() }()
	select {
	case <-passed:
	case err := <-ended:
		require.FailNow(t, "the search ended by itself", "%v\n%s", err, &complaints)
	}
	require.NoError(t, victim.Process.Kill())
	require.Error(t, <-ended)

	_, stderr := d.assay(0, command+"killed")
	require.Contains(t, stderr, "resuming")
	require.LessOrEqual(t, len(model.Requests()), candidates+parallel, "only calls in flight are repeated")
	tree := func(folder string) (lines []string) {
		for _, c := range d.summary(folder).GetCandidates() {
			lines = append(lines, fmt.Sprint(c.GetId(), c.GetMove(), c.GetParentId(), c.GetFamily(), c.GetObservations(), c.GetComparisons(), c.GetBestId()))
		}
		return lines
	}
	require.Len(t, tree("killed"), candidates)
	require.Equal(t, tree("calm"), tree("killed"))
}
