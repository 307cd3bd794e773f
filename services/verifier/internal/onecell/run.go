package onecell

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/outcome"
)

// batchBytes is how much stdin one cell is given, unless a single case has more. It counts toward the code's memory.
const batchBytes = 4 << 20

// Code is a candidate, and the cell that it gets.
type Code struct {
	Layout *cellv1.Layout
	Source string
	Files  []*corev1.File
	// Entry is the tests' name for the entry point, if they have one.
	Entry       string
	Limits      *corev1.Limits
	Seed        uint32
	Environment *sandboxv1.Environment
	// SharesCalls makes each distinct call once. Only code with no state is sure to fare the same.
	SharesCalls bool
	// Gate, if set, is the sheet whose timeout spares the code the others.
	Gate *Sheet
}

// A question is one call or one stdin, and the tests that wait for its answer.
type question struct {
	data    []byte
	seconds float64
	askers  []asker
}

type asker struct {
	sheet *Sheet
	index int
}

func (a asker) waits() bool { return a.sheet.Wants(a.index) }

// Run fills the sheets in, which must all be of one function or else be one of programs. The code gets
// a fresh cell after each test that ends one. It returns those cells, as the peers of a run.
func (c Code) Run(ctx context.Context, sandbox sandboxv1.SandboxServiceClient, sheets ...*Sheet) (*sandboxv1.RunResponse, error) {
	run := &sandboxv1.RunResponse{}
	for {
		w := &watch{code: c, sheets: sheets, questions: c.questions(sheets), isFirst: len(run.GetPeers()) == 0}
		if len(w.questions) == 0 && !w.isFirst {
			return run, nil
		}
		last, err := c.ask(ctx, sandbox, w)
		if err != nil {
			return nil, err
		}
		run.Peers, run.Isolation = append(run.Peers, last.GetResult()), last.GetIsolation()
		for _, sheet := range sheets {
			if err := sheet.Appeal(ctx); err != nil {
				return nil, err
			}
		}
		if _, isCalls := sheets[0].Tests.(calls); isCalls && w.isPaused && sheets[0].failure == nil {
			// The pause fell wherever the clock put it, and the code's state must not depend on that.
			*sheets[0], run.Peers = *NewSheet(sheets[0].Tests, sheets[0].Options), nil
			sheets[0].hasAppealed = true
		}
	}
}

// questions lists what has still to be asked, in order.
func (c Code) questions(sheets []*Sheet) (all []question) {
	if c.Gate != nil && c.Gate.failure != nil && c.Gate.failure.Outcome == outcome.TimedOut {
		sheets = []*Sheet{c.Gate}
	}
	places, size := map[string]int{}, 0
	for _, sheet := range sheets {
		_, isCalls := sheet.Tests.(calls)
		all = slices.Grow(all, sheet.end)
		for index := range sheet.end {
			data, isAsked := sheet.question(index)
			if !isAsked || !sheet.Wants(index) {
				continue
			}
			if size += len(data); !isCalls && size > batchBytes && len(all) > 0 {
				return all
			}
			at, isKnown := places[string(data)]
			if !isKnown {
				at, all = len(all), append(all, question{data: data})
			}
			seconds := sheet.seconds(index)
			if c.SharesCalls {
				places[string(data)], seconds = at, cmp.Or(seconds, sheet.Job.GetSeconds())
			}
			all[at].seconds, all[at].askers = max(all[at].seconds, seconds), append(all[at].askers, asker{sheet, index})
		}
	}
	return all
}

// ask runs one cell, and returns the last that the Sandbox said of it.
func (c Code) ask(ctx context.Context, sandbox sandboxv1.SandboxServiceClient, w *watch) (last *sandboxv1.WatchResponse, err error) {
	input, err := c.input(w)
	if err != nil {
		return nil, err
	}
	stream, err := sandbox.Watch(ctx)
	if err != nil {
		return nil, err
	}
	cell := &sandboxv1.Cell{Program: "answer", Input: input, Files: c.Files, Limits: c.Limits, Seed: c.Seed}
	request := &sandboxv1.WatchRequest{Cell: cell, Environment: c.Environment}
	for _, q := range w.questions {
		request.MoreInput = append(request.MoreInput, q.data)
	}
	// Recv tells why a stream has ended early.
	if err := stream.Send(request); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	w.frames.mostBytes = max(mostValueBytes, int(c.Limits.GetOutputKib())<<10)
	for {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) && last.GetResult() != nil {
			return last, nil
		}
		if err != nil {
			return nil, err
		}
		if last = response; !w.follow(response) && response.GetResult() == nil {
			if err := stream.CloseSend(); err != nil {
				return nil, err
			}
		}
	}
}

// input returns what comes before the questions.
func (c Code) input(w *watch) ([]byte, error) {
	header := &cellv1.Questions{Layout: c.Layout, Entry: c.Entry, OutputBytes: c.Limits.GetOutputKib() << 10, Sizes: []int32{int32(len(c.Source))}}
	for _, sheet := range w.sheets {
		table, _ := sheet.Tests.(calls)
		header.Function = table.GetFunction()
		for _, row := range table.GetRows() {
			// A checker looks up no name with two underscores in front.
			if row.Name != "" && !strings.HasPrefix(row.Name, "__") && !slices.Contains(header.Names, row.Name) {
				header.Names = append(header.Names, row.Name)
			}
		}
	}
	for _, q := range w.questions {
		header.Sizes = append(header.Sizes, int32(len(q.data)))
	}
	line, err := protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(header)
	return append(append(line, '\n'), c.Source...), err
}
