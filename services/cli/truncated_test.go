package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/services/internal/testing/scripted"
)

func TestEvalSaysWhenRepliesWereCutOff(t *testing.T) {
	d := newDesk(t)
	d.useModel(scripted.Sequence(scripted.Reply{FinishReason: "length"}))
	d.write("tasks.jsonl", awkwardTasks)
	printed, _ := d.assay(0, "eval --dataset tasks.jsonl --modes baseline --out out")
	assert.Contains(t, printed, "2 of 2 replies were cut off at the token cap")
	d.assay(0, "audit 1")
}

func TestAnExperimentBegunUnderTheEarlierDefaultCapResumes(t *testing.T) {
	d := newDesk(t)
	d.useModel(returnsOne)
	d.write("tasks.jsonl", awkwardTasks)
	const line = "eval --dataset tasks.jsonl --modes baseline --out out"
	d.assay(0, line+" --max-tokens 4096")
	d.assay(0, line)
	_, refusal := d.assay(2, line+" --max-tokens 8000")
	assert.Contains(t, refusal, "max_tokens was 4096")
}
