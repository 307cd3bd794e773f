package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

// demoPart is one thing that the demo has shown.
type demoPart struct {
	Title   string `json:"title"`
	Run     int32  `json:"run"`
	Outcome string `json:"outcome"`
}

// demo prints parts as they end, or gathers them for --json.
type demo struct {
	*app
	conn  grpc.ClientConnInterface
	parts []demoPart
}

func newDemoCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "See Assay at work, with no key and no network",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			conn, err := a.connect(nil)
			if err != nil {
				return err
			}
			d := &demo{app: a, conn: conn}
			d.say("The model's replies in this demo are scripted. The services, the sandbox, the verdicts and the record are real.\n")
			if err := d.solveTasks(cmd.Context()); err != nil {
				return err
			}
			if err := d.searchProblems(cmd.Context()); err != nil {
				return err
			}
			return a.emit(map[string]any{"replies": "scripted", "parts": d.parts}, func(w io.Writer) {
				fmt.Fprintf(w, "\nEvery step is on record: try `assay show %d --full`. For the web studio, run `assay serve`.\n", d.parts[0].Run)
			})
		},
	}
}

func (d *demo) say(format string, args ...any) {
	if !d.json {
		fmt.Fprint(d.stdout, safe(fmt.Sprintf(format, args...)))
	}
}

// begin announces a part.
func (d *demo) begin(title, story string) {
	d.parts = append(d.parts, demoPart{Title: title})
	d.say("\n%d. %s\n  %s\n\n", len(d.parts), title, story)
}

// end closes the part with the run that it made.
func (d *demo) end(run *orchestratorv1.Run) {
	part := &d.parts[len(d.parts)-1]
	part.Run, part.Outcome = run.GetNumber(), outcomeLine(run)
	d.say("  %s (run %d)\n", part.Outcome, part.Run)
}

func (d *demo) solveTasks(ctx context.Context) error {
	client := orchestratorv1.NewDemoServiceClient(d.conn)
	list, err := client.ListScenes(ctx, &orchestratorv1.ListScenesRequest{})
	if err != nil {
		return err
	}
	for _, scene := range list.GetScenes() {
		d.begin(scene.GetTitle(), scene.GetStory())
		started, err := client.StartScene(ctx, &orchestratorv1.StartSceneRequest{Name: scene.GetName()})
		if err != nil {
			return err
		}
		run, err := d.follow(ctx, d.conn, started.GetRun().GetId(), func(string, proto.Message) {})
		if err != nil {
			return err
		}
		result := &orchestratorv1.SolveResult{}
		if err := run.GetResult().UnmarshalTo(result); err != nil {
			return err
		}
		var table strings.Builder
		writeAttempts(&table, result)
		d.say("%s", table.String())
		d.end(run)
		if run.GetVerdict() != scene.GetExpected() {
			return status.Errorf(codes.Internal, "that answer should have been %s: run `assay doctor`, and see `assay show %d --full`", word(scene.GetExpected()), run.GetNumber())
		}
	}
	return nil
}
