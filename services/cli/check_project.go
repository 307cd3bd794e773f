package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"google.golang.org/grpc"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/cli/internal/projectfiles"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
)

const maxDeadlineSeconds = 4 * 3600

// projectFlags say how a project's tests are run, and which change is made to it.
type projectFlags struct {
	patch, base string
	deadline    float64
	// settings has its requirements, language and limits from the flags that other commands have too.
	settings corev1.ProjectSettings
}

// register adds the flags that say how the tests are run.
func (p *projectFlags) register(flags *pflag.FlagSet) {
	flags.StringVarP(&p.settings.Keyword, "keyword", "k", "", "run only a project's tests that match `EXPR`, as its runner reads that")
	flags.StringArrayVar(&p.settings.Groups, "group", nil, "install the project's dependency group `NAME`; may be repeated")
	flags.StringArrayVar(&p.settings.Extras, "extra", nil, "install the project's extra, or turn on its Cargo feature, `NAME`; may be repeated")
	flags.StringVar(&p.settings.Python, "python", "", "build and test the project with the Python at `PATH`")
	flags.StringVar(&p.settings.Command, "command", "", "run the project's tests with the shell command `CMD`")
	flags.StringVar(&p.settings.Image, "image", "", "build and test the project in the Docker image `IMAGE`")
	flags.Func("deadline", "the `time` that all runs of a project's tests may take, such as 10m (default 1h)", func(text string) error {
		deadline, err := config.ParseDuration(text)
		if p.deadline = deadline.Seconds(); err == nil && (deadline == 0 || p.deadline > maxDeadlineSeconds) {
			return errors.New("it must be above zero, and four hours at most")
		}
		return err
	})
}

// registerChange adds the flags that name a change.
func (p *projectFlags) registerChange(flags *pflag.FlagSet) {
	flags.StringVar(&p.patch, "patch", "", "judge the unified diff in `FILE` against the project; - is stdin")
	flags.StringVar(&p.base, "base", "", "judge the folder, or --patch, against the git commit `REF`")
}

// frozen returns the settings with the deadline among their limits.
func (p *projectFlags) frozen() *corev1.ProjectSettings {
	p.settings.Limits = cmp.Or(p.settings.GetLimits(), &corev1.Limits{})
	p.settings.Limits.WallSeconds = p.deadline
	if strings.ContainsAny(p.settings.GetPython(), `/\`) {
		p.settings.Python, _ = filepath.Abs(p.settings.GetPython()) // It fails only where the working folder is gone.
	}
	return &p.settings
}

// upload sends a project to the services. The patch is nil where no flag names a change.
func (p *projectFlags) upload(ctx context.Context, a *app, conn grpc.ClientConnInterface, place string) (*orchestratorv1.ProjectSource, *orchestratorv1.PatchSource, error) {
	order := projectfiles.Order{Place: place, Base: p.base, Settings: p.frozen()}
	if p.patch != "" {
		var err error
		if order.Diff, err = projectfiles.ReadDiff(p.patch, a.stdin); err != nil {
			return nil, nil, err
		}
	}
	return order.Upload(ctx, conn)
}

// projectCheck holds the flags of `check` that are for a project.
type projectCheck struct {
	projectFlags
	rules orchestratorv1.PatchRules
	junit string
	// own has those flags, and no others.
	own *pflag.FlagSet
}

func newProjectCheck(flags *pflag.FlagSet) *projectCheck {
	c := &projectCheck{own: pflag.NewFlagSet("", pflag.ContinueOnError)}
	c.register(c.own)
	c.registerChange(c.own)
	c.own.StringArrayVar(&c.rules.MustPass, "must-pass", nil, "a project's `TEST` that must pass, by its id or name; may be repeated")
	c.own.BoolVar(&c.rules.AcceptTests, "accept-tests", false, "let the change's tests and their settings replace the base's")
	c.own.StringVar(&c.junit, "junit", "", "write a project's results to `FILE` as JUnit XML")
	flags.AddFlagSet(c.own)
	return c
}

// refuseMisplaced refuses a flag that is for the other kind of check, which would be ignored.
func (c *projectCheck) refuseMisplaced(flags *pflag.FlagSet, isProject bool) (err error) {
	fileOnly := []string{"entry-point", "fail-fast", "seed", "reference", "checker", "tolerance", "compare", "style"}
	flags.Visit(func(flag *pflag.Flag) {
		if isProject && slices.Contains(fileOnly, flag.Name) {
			err = usageErrorf("--%s goes with --tests: a project is run by its own settings", flag.Name)
		} else if !isProject && c.own.Lookup(flag.Name) != nil {
			err = usageErrorf("--%s is for a project with its own tests: name its folder, and leave out --tests", flag.Name)
		}
	})
	return err
}

func (a *app) checkProject(ctx context.Context, place string, c *projectCheck, shared *orchestratorv1.CheckRequest) error {
	c.settings.Requirements, c.settings.Limits, c.settings.Language = shared.GetRequirements(), shared.GetLimits(), shared.GetLanguage()
	junit, err := createResultsFile(c.junit)
	if err != nil {
		return usageErrorf("%s", strings.Replace(rpc.Message(err), "--out", "--junit", 1))
	}
	progress, conn := a.startProgress("checking"), a.api(nil)
	request := &orchestratorv1.CheckProjectRequest{Rules: &c.rules, Assurance: shared.GetAssurance()}
	var response *orchestratorv1.CheckProjectResponse
	if request.Project, request.Patch, err = c.upload(ctx, a, conn, place); err == nil {
		response, err = projectfiles.Check(ctx, conn, request, func(update *orchestratorv1.CheckProjectResponse) {
			now := update.GetProgress()
			progress.update(int(now.GetDone()), int(now.GetTotal()), update.GetSide()+": "+now.GetActivity())
		})
	}
	progress.stop()
	if err != nil {
		junit.abandon()
		return err
	}
	if junit != nil {
		err = cmp.Or(writeJUnit(junit, request.GetProject().GetName(), response), junit.finish())
	}
	return cmp.Or(a.emit(response, func(w io.Writer) { printProjectCheck(w, response) }), err, verdictError(response.GetVerdict()))
}
