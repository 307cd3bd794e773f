package generator

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/generator/internal/chat"
	"github.com/assay/assay/services/generator/internal/extract"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/rules"
)

func fault(kind generatorv1.Fault, format string, args ...any) *generatorv1.ProtocolFailure {
	return &generatorv1.ProtocolFailure{Fault: kind, Message: strings.ToValidUTF8(fmt.Sprintf(format, args...), "")}
}

// parse returns the answer that turn asked for, or why the reply has none. The version picks the
// rules of extraction.
func parse(version rules.Version, turn *generatorv1.Turn, r *generatorv1.GenerateResponse) (*generatorv1.Answer, *generatorv1.ProtocolFailure) {
	reader := extract.For(version)
	text := reader.WithoutReasoning(r.GetReply())
	cutOff := r.GetFinishReason() == "length" || r.GetFinishReason() == "content_filter"
	var answer *generatorv1.Answer
	var failure *generatorv1.ProtocolFailure
	switch {
	case r.GetFinishReason() == editedFolder && turn.GetEditProject().GetInFolder():
		return &generatorv1.Answer{Diff: r.GetReply()}, nil
	case r.GetFinishReason() == chat.BadToolCall:
		return nil, fault(generatorv1.Fault_FAULT_TOOL_USE, "the endpoint rejected the model's attempt to call a tool")
	case r.GetFinishReason() == chat.BadJSON, r.GetFinishReason() == chat.BadOutput:
		return nil, fault(generatorv1.Fault_FAULT_MALFORMED, "the endpoint rejected the reply, since it breaks the format")
	case len(r.GetToolCalls()) > 0 && turn.GetUseTools().GetCallsLeft()+turn.GetEditProject().GetCallsLeft() == 0:
		return nil, fault(generatorv1.Fault_FAULT_TOOL_USE, "the model called the tool %.64q, but none was offered", r.GetToolCalls()[0].GetName())
	case len(r.GetToolCalls()) > 0:
		answer, failure = parseToolCalls(turn, r.GetToolCalls())
	case strings.TrimSpace(r.GetReply()) == "":
		failure = fault(generatorv1.Fault_FAULT_EMPTY, "the reply is empty")
	case strings.TrimSpace(text) == "":
		failure = fault(generatorv1.Fault_FAULT_EMPTY, "the reply holds reasoning and no answer")
	case turn.GetEditProject() != nil:
		answer, failure = parseEdits(text, cutOff)
	case isReview(turn):
		answer, failure = parseReview(text, turn.GetReviewChange())
	case turn.GetHypothesize() != nil:
		answer, failure = parseHypotheses(reader, text, turn.GetHypothesize(), cutOff)
	case turn.GetProposeTests() != nil:
		if answer = (&generatorv1.Answer{Tests: asserts(turn, text, cutOff)}); len(answer.GetTests()) == 0 {
			failure = fault(generatorv1.Fault_FAULT_NO_CODE, "the reply holds no assert")
		}
	case anchorOf(turn) != "" && version >= rules.Second:
		answer, failure = parseChange(reader, text, turn, cutOff)
	default:
		answer, failure = parseCode(reader, text, turn, cutOff)
	}
	switch {
	case failure == nil:
		return answer, nil
	case r.GetFinishReason() == "length":
		return nil, fault(generatorv1.Fault_FAULT_TRUNCATED, "the reply hit the token cap before its answer was complete: raise LLM_MAX_TOKENS")
	case cutOff:
		return nil, fault(generatorv1.Fault_FAULT_TRUNCATED, "the provider's content filter cut the reply short")
	}
	return nil, failure
}

// extractCode reads text as the answer to a task.
func extractCode(version rules.Version, task *corev1.Task, text string) *generatorv1.Extraction {
	turn := &generatorv1.Turn{Kind: &generatorv1.Turn_Write{Write: &generatorv1.Write{Task: task}}}
	answer, failure := parse(version, turn, &generatorv1.GenerateResponse{Reply: text})
	return &generatorv1.Extraction{Code: answer.GetCode(), Failure: failure}
}

// taskOf returns the task of any turn that has one. A search's holds only its language.
func taskOf(turn *generatorv1.Turn) *corev1.Task {
	if search := turn.GetSearch(); search != nil {
		return &corev1.Task{Language: search.GetArtifact().GetLanguage()}
	}
	return cmp.Or(turn.GetWrite().GetTask(), turn.GetRepair().GetTask(), turn.GetHypothesize().GetTask(), turn.GetProposeTests().GetTask(),
		turn.GetReview().GetTask(), turn.GetRevise().GetTask(), turn.GetUseTools().GetTask())
}

func targetOf(task *corev1.Task) extract.Target {
	target := extract.Target{Starter: task.GetStarter(), EntryPoint: task.GetEntryPoint(), Program: task.GetKind() == corev1.TaskKind_TASK_KIND_PROGRAM}
	if described := languageOf(task); described.Name != language.Python {
		target.Language = described
	}
	return target
}

// languageOf takes an unknown language for Python. No prompt is rendered for one, and no code is run.
func languageOf(task *corev1.Task) *language.Language {
	described, err := language.Named(task.GetLanguage())
	if err != nil {
		described, _ = language.Named(language.Python)
	}
	return described
}

func parseCode(reader extract.Rules, text string, turn *generatorv1.Turn, cutOff bool) (*generatorv1.Answer, *generatorv1.ProtocolFailure) {
	target := targetOf(taskOf(turn))
	target.Program = target.Program || turn.GetSearch() != nil
	target.Original = turn.GetRevise().GetCode()
	solution := reader.Code(text, target)
	// A reply that was cut off in the prose after its code is still good.
	if solution.Code == "" || cutOff && !solution.Whole {
		return nil, fault(generatorv1.Fault_FAULT_NO_CODE, "the reply holds no %s code", languageOf(taskOf(turn)).Title)
	}
	answer := &generatorv1.Answer{Code: solution.Code}
	if blocks := extract.Blocks(text); len(blocks) > 0 {
		answer.Notes = summary(blocks[0].Lead)
	}
	if turn.GetWrite().GetWithChecks() {
		answer.Tests = asserts(turn, text, cutOff)
	}
	return answer, nil
}

// asserts leaves out a last line that was cut off: `== 12` may have been going to be `== 120`.
func asserts(turn *generatorv1.Turn, text string, cutOff bool) []string {
	if cutOff {
		text = text[:strings.LastIndexByte(text, '\n')+1]
	}
	return extract.AssertsIn(targetOf(taskOf(turn)).Language, text)
}

func summary(prose string) string {
	const most = 300
	prose = strings.Join(strings.Fields(prose), " ")
	if len(prose) > most {
		prose = strings.ToValidUTF8(prose[:most], "") + "…"
	}
	return prose
}

// parseHypotheses pairs each fix with the prose before it and the asserts that follow it.
func parseHypotheses(reader extract.Rules, text string, turn *generatorv1.Hypothesize, cutOff bool) (*generatorv1.Answer, *generatorv1.ProtocolFailure) {
	var all []*generatorv1.Hypothesis
	var lead, earlyProbe string
	for _, block := range extract.Blocks(text) {
		if cutOff && !block.Closed {
			break
		}
		lead += block.Lead + "\n"
		probe := strings.Join(extract.AssertsIn(targetOf(turn.GetTask()).Language, block.Fenced()), "\n")
		if fix := reader.Code(block.Fenced(), targetOf(turn.GetTask())); fix.Answers {
			all = append(all, &generatorv1.Hypothesis{Cause: causeIn(lead), Fix: fix.Code, Probe: cmp.Or(earlyProbe, probe)})
			lead, earlyProbe = "", ""
		} else if len(all) > 0 && !strings.Contains(strings.ToLower(lead), "cause") {
			all[len(all)-1].Probe = cmp.Or(probe, all[len(all)-1].GetProbe())
			lead = ""
		} else {
			earlyProbe = probe
		}
	}
	if len(all) == 0 {
		return nil, fault(generatorv1.Fault_FAULT_MALFORMED, "no cause comes with a complete fix in a %s code block", languageOf(turn.GetTask()).Title)
	}
	return &generatorv1.Answer{Hypotheses: all[:min(len(all), int(cmp.Or(turn.GetCount(), 3)))]}, nil
}

// causeIn returns the prose before a fix without its labels and Markdown.
func causeIn(lead string) string {
	var sentences []string
	for line := range strings.Lines(strings.ReplaceAll(lead, "**", "")) {
		line = strings.TrimLeft(strings.TrimSpace(line), "#-0123456789. ")
		label, rest, _ := strings.Cut(line, ":")
		switch strings.TrimRight(strings.ToLower(label), " 0123456789") {
		case "cause", "possible cause", "hypothesis":
			sentences = []string{rest}
		case "fix", "probe":
		default:
			sentences = append(sentences, line)
		}
	}
	return summary(strings.Join(sentences, " "))
}
