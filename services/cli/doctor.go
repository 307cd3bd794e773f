package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/version"
)

// Long enough for the Docker backend to build its image.
const doctorTimeout = 10 * time.Minute

// The states of a finding.
const (
	partWorks  = "ok"
	partUnset  = "unset"
	partBroken = "broken"
)

// diagnosis is what doctor found out about one part.
type diagnosis struct {
	Part  string `json:"part"`
	State string `json:"state"`
	// Detail is the part's facts, or the cause and the cure.
	Detail []string `json:"detail"`
}

func newDoctorCommand(a *app) *cobra.Command {
	var selfTest string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what works on this machine, and how to mend what doesn't",
		Long: `Checks the settings, starts a real cell, opens the database, and makes one call to each
model, capped at 16 tokens. It exits with 2 for a bad setting and 3 for any
other broken part. Having no model is no fault: check, score, verify and demo need none.

It starts each language's toolchain in the sandbox, and says what to install for those that are
missing. With --language it builds and runs a program in that one, and a failure is a fault.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			progress := a.startProgress("checking")
			parts := a.diagnose(cmd.Context(), selfTest)
			progress.stop()
			var broken []string
			for _, part := range parts {
				if part.State == partBroken {
					broken = append(broken, part.Part)
				}
			}
			report := map[string]any{"ok": len(broken) == 0, "version": version.String(), "parts": parts}
			switch err := a.emit(report, func(w io.Writer) { printDiagnoses(w, parts) }); {
			case err != nil || len(broken) == 0:
				return err
			case slices.Contains(broken, "settings"):
				return usageErrorf("mend: %s", strings.Join(broken, ", "))
			}
			return status.Errorf(codes.Unavailable, "mend: %s", strings.Join(broken, ", "))
		},
	}
	languageFlag(cmd.Flags(), &selfTest, "a self-test")
	return cmd
}

func (a *app) diagnose(ctx context.Context, selfTest string) []diagnosis {
	var parts []diagnosis
	if a.server == "" {
		parts = append(parts, a.diagnoseSettings())
	}
	reply, err := a.systemStatus(ctx, &orchestratorv1.GetStatusRequest{Probe: true})
	if err != nil {
		return append(parts, diagnosis{"services", partBroken, []string{rpc.Message(err)}})
	}
	if a.server != "" {
		parts = append(parts, diagnosis{"server", partWorks, []string{fmt.Sprintf("assay %s at %s", reply.GetVersion(), a.server)}})
	}
	sandbox, database, models := reply.GetSandbox(), reply.GetDatabase(), reply.GetModels()
	isolation := sandbox.GetIsolation()
	parts = append(parts,
		diagnosed("sandbox", reply.GetSandboxProblem(),
			fmt.Sprintf("%s, %s, limits by %s, %d at a time", isolation.GetBackend(), isolation.GetRuntime(), isolation.GetLimiter(), sandbox.GetSlots()),
			"why: "+sandbox.GetReason(),
			"walls: "+strings.Join(sandbox.GetWalls(), ", ")),
		diagnosed("database", reply.GetDatabaseProblem(),
			fmt.Sprintf("%s at %s, format %d", database.GetEngine(), database.GetLocation(), database.GetSchemaVersion())),
	)
	if reply.GetSandboxProblem() == "" {
		parts = append(parts, a.diagnoseLanguages(ctx, isolation.GetBackend(), selfTest)...)
	}
	if problem := reply.GetModelsProblem(); problem != "" {
		return append(parts, diagnosed("model", problem))
	}
	coder, reviewer := diagnoseModel("model", models.GetCoder()), diagnoseModel("reviewer", models.GetReviewer())
	if reviewer.State == partUnset || slices.Equal(coder.Detail, reviewer.Detail) {
		return append(parts, coder)
	}
	return append(parts, coder, reviewer)
}

func (a *app) systemStatus(ctx context.Context, request *orchestratorv1.GetStatusRequest) (*orchestratorv1.GetStatusResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, doctorTimeout)
	defer cancel()
	return orchestratorv1.NewStatusServiceClient(a.api(nil)).GetStatus(ctx, request)
}

// diagnoseLanguages takes a missing toolchain for a fault only where its self-test was asked for.
func (a *app) diagnoseLanguages(ctx context.Context, backend, selfTest string) (parts []diagnosis) {
	request := &orchestratorv1.GetStatusRequest{Languages: slices.DeleteFunc(language.Names(), func(name string) bool { return name == language.Python })}
	if selfTest != "" {
		request.Languages, request.SelfTest = []string{selfTest}, true
	} else if backend == "docker" {
		return []diagnosis{{"languages", partWorks, []string{strings.Join(request.GetLanguages(), ", "), "each has an image that is built on first use: --language builds and tests one"}}}
	}
	reply, err := a.systemStatus(ctx, request)
	if problem := cmp.Or(rpc.Message(err), reply.GetSandboxProblem()); problem != "" {
		return []diagnosis{diagnosed("languages", problem)}
	}
	for _, info := range reply.GetLanguages() {
		part := diagnosed(info.GetName(), info.GetProblem(), info.GetRuntime())
		if part.State == partBroken && selfTest == "" {
			part.State = partUnset
		}
		parts = append(parts, part)
	}
	return parts
}

func (a *app) diagnoseSettings() diagnosis {
	settings, err := a.settings()
	if err != nil {
		return diagnosed("settings", rpc.Message(err))
	}
	if mistakes := settings.Mistakes(); len(mistakes) > 0 {
		return diagnosis{"settings", partBroken, mistakes}
	}
	home, _ := settings.Home() // Mistakes has checked it.
	return diagnosed("settings", "", "data and caches in "+home)
}

func diagnoseModel(part string, model *generatorv1.ModelInfo) diagnosis {
	switch {
	case model.GetModel() == "" && model.GetCommand() == "":
		return diagnosis{part, partUnset, []string{
			cmp.Or(model.GetProblem(), "set LLM_MODEL"),
			"check, score, verify and demo work without one",
		}}
	case model.GetModel() == "":
		return diagnosed(part, "", "the command "+model.GetCommand()+", which runs outside the sandbox")
	}
	return diagnosed(part, model.GetProblem(), model.GetModel()+" at "+model.GetBaseUrl())
}

func diagnosed(part, problem string, facts ...string) diagnosis {
	if problem != "" {
		return diagnosis{part, partBroken, []string{problem}}
	}
	return diagnosis{part, partWorks, facts}
}

func printDiagnoses(w io.Writer, parts []diagnosis) {
	fmt.Fprintf(w, "assay %s\n", version.String())
	for _, part := range parts {
		state, name := part.State, part.Part
		for line := range strings.SplitSeq(strings.Join(part.Detail, "\n"), "\n") {
			fmt.Fprintf(w, "%-7s %-10s %s\n", state, name, line)
			state, name = "", ""
		}
	}
}
