package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/figure"
	"github.com/assay/assay/services/internal/outcome"
)

// shownSteps is how much of a record `show` lists without --full.
const shownSteps = 60

func newShowCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show RUN",
		Short: "Show a run and its record",
		Long:  "Show a run, by its number or id, and the steps on its record. With --json, the whole record.",
		Args:  cobra.ExactArgs(1),
	}
	full := cmd.Flags().Bool("full", false, "list every step, with its prompts, replies and failing tests")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client := orchestratorv1.NewRunServiceClient(a.api(nil))
		found, err := client.GetRun(cmd.Context(), &orchestratorv1.GetRunRequest{RunId: args[0]})
		if err != nil {
			return err
		}
		run := found.GetRun()
		events, err := listEvents(cmd.Context(), client, run.GetId(), *full || a.json)
		if err != nil {
			return err
		}
		return a.emit(record{run, events}, func(w io.Writer) {
			writeRun(w, run)
			writeSteps(w, run, events, *full)
		})
	}
	return cmd
}

func listEvents(ctx context.Context, client orchestratorv1.RunServiceClient, runID string, all bool) ([]*orchestratorv1.RunEvent, error) {
	request := &orchestratorv1.ListEventsRequest{RunId: runID, PageSize: shownSteps}
	if all {
		request.PageSize = 1000
	}
	var events []*orchestratorv1.RunEvent
	for {
		page, err := client.ListEvents(ctx, request)
		events = append(events, page.GetEvents()...)
		if request.AfterSeq = page.GetNextAfterSeq(); err != nil || !all || request.GetAfterSeq() == 0 {
			return events, err
		}
	}
}

// record is what `show --json` prints.
type record struct {
	run    *orchestratorv1.Run
	events []*orchestratorv1.RunEvent
}

func (r record) MarshalJSON() ([]byte, error) {
	options := protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}
	run, err := options.Marshal(r.run)
	events := make([]json.RawMessage, len(r.events))
	for i := 0; i < len(events) && err == nil; i++ {
		events[i], err = options.Marshal(r.events[i])
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(struct {
		Run    json.RawMessage   `json:"run"`
		Events []json.RawMessage `json:"events"`
	}{run, events})
}

// writeRun prints a run's outcome, and its result where that has a short form.
func writeRun(w io.Writer, run *orchestratorv1.Run) {
	fmt.Fprintf(w, "Run %d: %s %s\n", run.GetNumber(), run.GetKind(), safeLine(run.GetSubject(), 100))
	result, _ := run.GetResult().UnmarshalNew() // A run that has not completed has none.
	switch result := result.(type) {
	case *orchestratorv1.SolveResult:
		writeAttempts(w, result)
		if result.GetCode() != "" {
			fmt.Fprintf(w, "\n%s\n\n", strings.TrimSpace(result.GetCode()))
		}
	case *orchestratorv1.AskResult:
		writeAsk(w, result, "#")
	case *orchestratorv1.ReviewResult:
		writeReview(w, result)
	case *orchestratorv1.ProjectResult:
		writeProjectResult(w, result)
	case *orchestratorv1.FixResult:
		writeFix(w, result)
	case *orchestratorv1.EvalResult:
		writeMetrics(w, result.GetMetrics())
	}
	for _, caveat := range run.GetCaveats() {
		printLabelled(w, "note", caveat)
	}
	fmt.Fprintln(w, outcomeLine(run))
	if run.GetUsage().GetCalls() > 0 {
		fmt.Fprintf(w, "%s, %.1f s\n", usageLine(run), run.GetSeconds())
	}
	if usage := run.GetUsage(); usage.GetTruncatedReplies() > 0 {
		fmt.Fprintf(w, "%d of %d replies were cut off at the token cap, and count as failures. Raise LLM_MAX_TOKENS or --max-tokens, or lower LLM_REASONING_EFFORT.\n",
			usage.GetTruncatedReplies(), usage.GetCalls())
	}
}

func outcomeLine(run *orchestratorv1.Run) string {
	outcome := word(run.GetVerdict())
	if outcome == "" {
		outcome = word(run.GetState())
	}
	return strings.TrimSuffix(strings.ToUpper(outcome)+": "+run.GetMessage(), ": ")
}

func usageLine(run *orchestratorv1.Run) string {
	usage := run.GetUsage()
	line := fmt.Sprintf("Model calls: %d, tokens: %d", usage.GetCalls(), int64(usage.GetPromptTokens())+int64(usage.GetCompletionTokens()))
	if usage.GetTokensEstimated() {
		line += " (estimated)"
	}
	switch {
	case run.GetCostUnknown():
		line += ", cost unknown"
	case usage.GetCostUsd() > 0:
		line += ", an estimated " + figure.Money(usage.GetCostUsd())
	}
	return line
}

func writeSteps(w io.Writer, run *orchestratorv1.Run, events []*orchestratorv1.RunEvent, full bool) {
	fmt.Fprintf(w, "\nRecord %s:\n", run.GetId())
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, event := range events {
		payload, _ := event.GetPayload().UnmarshalNew() // A type that this version lacks is listed by its name.
		at := event.GetTime().AsTime().Sub(run.GetCreatedAt().AsTime())
		fmt.Fprintf(table, "%4d\t%.2f s\t%s\t%s\n", event.GetSeq(), at.Seconds(), safeLine(event.GetKey(), 60), safeLine(describeStep(event, payload), 120))
		if full {
			_ = table.Flush() // w is in memory.
			writeStepDetail(w, payload)
		}
	}
	_ = table.Flush()
	if more := int(run.GetEventCount()) - len(events); more > 0 {
		fmt.Fprintf(w, "and %d more steps, which --full lists\n", more)
	}
}

func describeStep(event *orchestratorv1.RunEvent, payload proto.Message) string {
	if status := event.GetStatus(); status != nil {
		return strings.TrimSuffix(word(status.GetState())+": "+status.GetMessage(), ": ")
	}
	switch step := payload.(type) {
	case *orchestratorv1.ModelCall:
		reply := step.GetResponse()
		return strings.TrimSuffix(fmt.Sprintf("%s answered, %d + %d tokens in %.1f s: %s", reply.GetAnsweringModel(),
			reply.GetUsage().GetPromptTokens(), reply.GetUsage().GetCompletionTokens(), reply.GetUsage().GetSeconds(), reply.GetFailure().GetMessage()), ": ")
	case *orchestratorv1.Verification:
		var parts []string
		for _, execution := range step.GetExecutions() {
			parts = append(parts, execution.GetSuite().GetName()+" "+countPassed(execution))
		}
		return strings.Join(parts, ", ")
	case *orchestratorv1.ProjectTested:
		if step.GetRequest().GetOnlySort() {
			return fmt.Sprintf("%d of %d changed files are tests or their settings", len(step.GetResponse().GetChangedTests()), len(step.GetRequest().GetChanges()))
		}
		return outcome.Counts(step.GetResponse().GetCounts())
	case *orchestratorv1.Judgement:
		return strings.Join(step.GetResponse().GetReasons(), "; ")
	case *orchestratorv1.SearchCandidate:
		return describeCandidate(step)
	case *orchestratorv1.ArtifactEvaluation:
		return describeEvaluation(step)
	case *orchestratorv1.ChildCompleted:
		return "run " + step.GetRunId()
	case interface{ GetMessage() string }:
		return step.GetMessage()
	default:
		return string(event.GetPayload().MessageName().Name())
	}
}

func writeStepDetail(w io.Writer, payload proto.Message) {
	quote := func(title, text string) {
		if text = strings.TrimSpace(text); text != "" {
			fmt.Fprintf(w, "      %s:\n      │ %s\n", safeLine(title, 100), strings.ReplaceAll(text, "\n", "\n      │ "))
		}
	}
	quoteOutput := func(execution *corev1.Execution) {
		quote("stdout", execution.GetDetail().GetStdout())
		quote("stderr", execution.GetDetail().GetStderr())
	}
	switch step := payload.(type) {
	case *orchestratorv1.ModelCall:
		for _, message := range step.GetResponse().GetPrompt().GetMessages() {
			quote(message.GetRole(), message.GetContent())
		}
		quote("reply", step.GetResponse().GetReply())
	case *orchestratorv1.Verification:
		for _, execution := range step.GetExecutions() {
			quote("message", execution.GetDetail().GetMessage())
			for _, test := range execution.GetDetail().GetTests() {
				if outcome.OfTest(test) != outcome.Passed {
					quote(testPlace(test), fmt.Sprintf("%s\nexpected: %s\nactual: %s\n%s", test.GetInput(), test.GetExpected(), test.GetActual(), test.GetMessage()))
				}
			}
			quoteOutput(execution)
		}
	case *orchestratorv1.ArtifactEvaluation:
		quoteOutput(step.GetResponse().GetExecution())
		quote("artifact", string(step.GetResponse().GetArtifact().GetContent()))
	}
}
