// Package cli is the `assay` command. Each subcommand has a file, and works through the public API.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/grpclog"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/version"
)

// Main runs the process's command line and returns its exit code.
func Main() int {
	// gRPC and its gateway would write unstructured lines about errors that their callers get anyway.
	if os.Getenv("GRPC_GO_LOG_SEVERITY_LEVEL") == "" {
		grpclog.SetLoggerV2(grpclog.NewLoggerV2(io.Discard, io.Discard, io.Discard))
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks for a clean stop. The second has its usual effect.
	context.AfterFunc(ctx, stop)
	return Run(ctx, os.Args[1:], Process{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
}

// Process is what a command sees of the world.
type Process struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Settings, when set, stands in for the environment and `.env`.
	Settings *config.Settings
}

// Run runs one command line and returns its exit code.
func Run(ctx context.Context, args []string, process Process) int {
	a := &app{stdin: process.Stdin, stdout: process.Stdout, stderr: shared(process.Stderr), loaded: process.Settings}
	root := newRoot(a)
	root.SetArgs(append([]string{}, args...))
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !a.started {
		// Parsing stopped at the mistake, which may have come before this flag.
		a.json = a.json || slices.Contains(args, "--json")
		err = usageErrorf("%v\nRun `%s --help` for usage.", err, command.CommandPath())
	}
	if closing := a.close(); closing != nil && (err == nil || errors.Is(err, errNotAccepted)) {
		a.notef("warning: %v", closing)
	}
	return a.exit(ctx, err)
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "assay",
		Short: "Verify AI-written code",
		Long: `Assay runs code in a sandbox, apart from its tests, and decides on the evidence.
Start with "assay demo", which needs no key and no network.

Exit codes: 0 done, and accepted where there is one verdict; 1 rejected, unverified or
mismatch; 2 bad usage or input; 3 system failure.`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("assay {{.Version}}\n")
	flags := root.PersistentFlags()
	flags.StringVar(&a.server, "server", "", "use the running system at this gRPC `ADDR` instead of working in process")
	flags.BoolVar(&a.json, "json", false, "print the result as one JSON object")
	addCommands(root, a)
	root.InitDefaultCompletionCmd()
	noteStart(root, a)
	return root
}

func addCommands(root *cobra.Command, a *app) {
	group := func(title string, commands ...func(*app) *cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, newCommand := range commands {
			command := newCommand(a)
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Start here:", newDemoCommand, newDoctorCommand)
	group("Verify what exists, with no model:", newCheckCommand, newScoreCommand, newVerifyCommand, newReplayCommand)
	group("Work with a model:", newAskCommand, newRunCommand, newFixCommand, newReviewCommand, newEvalCommand, newSearchCommand)
	group("Runs:", newRunsCommand, newShowCommand, newCompareCommand, newPauseCommand, newCancelCommand, newResumeCommand, newExportCommand, newAuditCommand)
	group("Tasks and problems:", newDatasetsCommand, newProblemsCommand, newNewProblemCommand)
	group("Serve and maintain:", newServeCommand, newMCPCommand, newCertsCommand, newMigrateCommand, newBackupCommand, newRestoreCommand, newPruneCommand)
	root.AddCommand(newVersionCommand(a))
}

// noteStart lets Run tell cobra's complaints about the command line from a command's own errors.
func noteStart(command *cobra.Command, a *app) {
	if command.HasParent() && !command.Runnable() {
		// Cobra would answer a mistyped subcommand with help, and exit 0.
		command.Args, command.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if run := command.RunE; run != nil {
		command.RunE = func(cmd *cobra.Command, args []string) error {
			a.started = true
			return run(cmd, args)
		}
	}
	for _, sub := range command.Commands() {
		noteStart(sub, a)
	}
}
