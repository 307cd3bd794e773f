package score

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/userfile"
)

// input is a request's files, with every row checked. Tasks are still known only as the rows spell them.
type input struct {
	rows      *rowStore
	samples   []inputSample
	generated []inputTests
	// mentions holds the first mention of each spelling of an id.
	mentions  []mention
	mentioned map[string]int

	samplesHash, generatedHash string
}

type mention struct {
	taskID, file string
	line         int
}

type inputSample struct {
	mention int
	digest  [sha256.Size]byte
}

type inputTests struct {
	mention int
	tests   []string
}

func readInput(request *orchestratorv1.ScoreRequest) (in *input, err error) {
	in = &input{rows: &rowStore{}, mentioned: map[string]int{}}
	in.samplesHash, err = eachRow(request.GetSamples(), "samples", func(row userfile.Row) error {
		samples, err := oneRowEach(row, request.GetExtract())
		for _, row := range samples {
			taskID, answer, err := readSample(row, request.GetExtract())
			if err != nil {
				return err
			}
			in.samples = append(in.samples, inputSample{in.mention(row, taskID), answer.Digest("")})
			if err := in.rows.add(row); err != nil {
				return err
			}
		}
		if len(in.samples) > userfile.MaxRows {
			return row.Errorf("the file has more than the limit of %d samples; split it", userfile.MaxRows)
		}
		return err
	})
	if err != nil || request.GetGeneratedTests() == nil {
		return in, err
	}
	in.generatedHash, err = eachRow(request.GetGeneratedTests(), "tests", func(row userfile.Row) error {
		taskID, tests, err := readGenerated(row)
		in.generated = append(in.generated, inputTests{in.mention(row, taskID), tests})
		return err
	})
	return in, err
}

// keepSamples drops the samples of other tasks, and returns how many there were.
func (in *input) keepSamples(keep func(taskID string) bool) (dropped int, err error) {
	if !slices.ContainsFunc(in.mentions, func(m mention) bool { return !keep(m.taskID) }) {
		return 0, nil
	}
	all, rows := in.samples, in.rows
	in.samples, in.rows = nil, &rowStore{}
	for i, sample := range all {
		if !keep(in.mentions[sample.mention].taskID) {
			continue
		}
		row, err := rows.get(int32(i))
		if err != nil {
			return 0, err
		}
		if err := in.rows.add(row); err != nil {
			return 0, err
		}
		in.samples = append(in.samples, sample)
	}
	return len(all) - len(in.samples), nil
}

// eachRow reads a file that must have rows, and returns their hash, which is that of a plain JSONL
// file of them. It lets go of the file's content, which may be large.
func eachRow(file *corev1.File, what string, each func(userfile.Row) error) (string, error) {
	hash, rows := sha256.New(), 0
	err := userfile.EachRow(file.GetPath(), file.GetContent(), func(row userfile.Row) error {
		rows++
		hash.Write(row.Raw)
		hash.Write([]byte{'\n'})
		return each(row)
	})
	if file.Content = nil; err == nil && rows == 0 {
		err = userfile.Errorf(file.GetPath(), 0, "holds no %s", what)
	}
	return hex.EncodeToString(hash.Sum(nil)), err
}

func (in *input) mention(row userfile.Row, taskID string) int {
	at, known := in.mentioned[taskID]
	if !known {
		at = len(in.mentions)
		in.mentioned[taskID], in.mentions = at, append(in.mentions, mention{taskID, row.File, row.Line})
	}
	return at
}
