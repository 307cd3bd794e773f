package fix

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/orchestrator/internal/contest"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/project"
)

// maxRefusals is how often one conversation is told that its answer could not be used, and goes on.
const maxRefusals = 2

// write holds one conversation with the coder, who sees the base with the changes in from, and returns its attempt.
// Each round uses up a tool call or a refusal, so it ends.
func (f *flow) write(ctx context.Context, id string, turn *generatorv1.EditProject, from []*corev1.TreeFile) (*attempt, error) {
	written := &attempt{Id: id, Usage: &corev1.Usage{}}
	files := workingTree{f.project.Files.With(from), f.project.Read}
	folder, err := f.prepare(ctx, turn, files)
	if err != nil {
		return nil, err
	}
	for refusals := 0; ; {
		key := fmt.Sprintf("%s/turn-%d", id, len(turn.GetRounds()))
		request := contest.CoderRequest(f.spec.GetSettings().GetModel(), key, &generatorv1.Turn{Kind: &generatorv1.Turn_EditProject{EditProject: proto.CloneOf(turn)}})
		request.Folder = folder
		response, err := f.run.Generate(ctx, key, request)
		if err != nil {
			return nil, err
		}
		engine.AddUsage(written.GetUsage(), response.GetUsage())
		round := &generatorv1.ToolRound{Text: response.GetReply(), Calls: response.GetAnswer().GetToolCalls()}
		if turn.Rounds = append(turn.Rounds, round); len(round.GetCalls()) > 0 {
			round.ProviderFields = response.GetProviderFields()
			if err := f.answerCalls(ctx, turn, round, files); err != nil {
				return nil, err
			}
			continue
		}
		if written.Failure = response.GetFailure(); written.GetFailure() == nil {
			if err := f.take(ctx, written, response.GetAnswer(), files); err != nil {
				return nil, err
			}
		}
		// A command has no conversation to go on with, and a reply that was cut off would be cut off again.
		if refusals++; written.GetFailure() == nil || refusals > maxRefusals || turn.GetInFolder() || written.GetFailure().GetFault() == generatorv1.Fault_FAULT_TRUNCATED {
			return written, nil
		}
		round.Refusal = written.GetFailure().GetMessage()
	}
}

// prepare adds the model's test to the files, and tells a turn how the coder reaches them. It returns them for a command.
func (f *flow) prepare(ctx context.Context, turn *generatorv1.EditProject, files workingTree) (folder []*generatorv1.FolderFile, err error) {
	if f.test != nil {
		content, err := files.read(ctx, f.test)
		if err != nil {
			return nil, err
		}
		turn.WrittenTest, files.Tree[f.test.GetPath()] = string(content), f.test
	}
	if turn.InFolder = f.spec.GetSettings().GetModel().GetExternal(); !turn.GetInFolder() {
		turn.Files, turn.CallsLeft = files.list(""), f.spec.GetSettings().GetToolCalls()
		return nil, nil
	}
	for _, file := range files.Files() {
		content, err := files.read(ctx, file)
		if err != nil {
			return nil, err
		}
		folder = append(folder, &generatorv1.FolderFile{File: file, Content: content})
	}
	return folder, nil
}

// answerCalls runs a round's calls while any are left, and has the Generator word what they found.
func (f *flow) answerCalls(ctx context.Context, turn *generatorv1.EditProject, round *generatorv1.ToolRound, files workingTree) (err error) {
	for _, call := range round.GetCalls() {
		request := &generatorv1.AnswerToolRequest{RulesVersion: int32(f.run.Rules())}
		if turn.GetCallsLeft() > 0 {
			turn.CallsLeft, request.Call = turn.GetCallsLeft()-1, call
			if request.View, err = files.view(ctx, call); err != nil {
				return err
			}
		}
		var answer *generatorv1.AnswerToolResponse
		if err := f.run.Retry(ctx, func() (err error) {
			answer, err = f.run.Generator.AnswerTool(ctx, request)
			return err
		}); err != nil {
			return err
		}
		round.Results = append(round.Results, answer.GetResult())
	}
	return nil
}

// take makes an answer's changes the attempt's patch, or gives the attempt the reason why they can't be.
func (f *flow) take(ctx context.Context, written *attempt, answer *generatorv1.Answer, files workingTree) error {
	diff, err := answer.GetDiff(), error(nil)
	if diff == "" {
		diff, err = files.diffOf(ctx, answer.GetEdits())
	}
	var changes []*corev1.TreeFile
	if err == nil {
		changes, err = f.project.Apply(ctx, files.Tree, diff)
	}
	written.Notes = answer.GetNotes()
	switch {
	case rpc.IsBadInput(err):
		written.Failure = badEdit(rpc.Message(err))
		return nil
	case err != nil:
		return err
	}
	// The model's test is no part of a fix, unless the answer has tried to change it.
	isTest := func(file *corev1.TreeFile) bool { return proto.Equal(file, f.test) }
	return f.setPatch(ctx, written, slices.DeleteFunc(f.project.Files.ChangesTo(files.With(changes)), isTest))
}

// setPatch gives an attempt its changes from the base, or a failure where it has none.
func (f *flow) setPatch(ctx context.Context, written *attempt, changes []*corev1.TreeFile) error {
	if len(changes) == 0 {
		written.Patch, written.Failure = nil, badEdit("it leaves the code as it was")
		return nil
	}
	diff, err := f.project.Diff(ctx, changes)
	written.Patch = project.NewPatch(changes, diff)
	return err
}

func badEdit(why string) *generatorv1.ProtocolFailure {
	return &generatorv1.ProtocolFailure{Fault: generatorv1.Fault_FAULT_BAD_EDIT, Message: strings.ToValidUTF8(why, "")}
}
