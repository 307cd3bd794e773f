package projects

import (
	"context"
	"regexp"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
)

// bare is a project that only its user's command can run. Nothing is fetched or built for it.
type bare struct{ *run }

func openBare(_ context.Context, r *run) (project, error) { return bare{r}, r.refuseSettings(false) }

var bareTests = regexp.MustCompile(`(^|/)((tests?|specs?|__tests__|testdata)/|test_|conftest\.py$|\.?pytest\.(ini|toml)$|tox\.ini$|(site|user)customize\.py$)` +
	`|([._-](test|spec)s?|Tests?)\.\w+$`)

func (b bare) role(name string) role {
	if bareTests.MatchString(name) || name == "pyproject.toml" || name == "setup.cfg" {
		return roleSupport
	}
	return roleCode
}

func (b bare) job(context.Context) (*sandboxv1.Job, error) {
	job := b.newJob()
	if language := b.execution.GetLanguage(); language != "" {
		job.Tools.Toolchains = []string{language}
	}
	return job, b.launch(job, b, &cellv1.ProjectLaunch{Bare: true, Command: b.settings.GetCommand()})
}

func (b bare) read(line []byte) { b.results.readEvent(line) }

func (bare) end(*sandboxv1.CellResult) error { return nil }
