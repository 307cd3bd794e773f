package projects

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/language"
)

// npmPackage is a project that `npm test` tests.
type npmPackage struct {
	*run
	manifest struct {
		Scripts         map[string]string
		DevDependencies map[string]string
	}
}

// A jsRunner says how to make a runner in a package's scripts report. The first whose pattern matches is taken.
type jsRunner struct {
	pattern *regexp.Regexp
	// report follows its command, and filter is its option for a keyword.
	report, filter string
}

func program(name string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[\s/])` + name + `(\.js)?(\s|$)`)
}

var jsRunners = []jsRunner{
	{program(`_?mocha`), "--reporter /work/assay/mocha-reporter.cjs", "--grep"},
	{program(`jest`), "--ci --bail=0 --reporters=/work/assay/jest-reporter.cjs", "--testNamePattern"},
	{program(`vitest`), `--run --reporter=junit --outputFile="$ASSAY_JUNIT"`, "--testNamePattern"},
	{program(`ava`), "--tap | node /work/assay/tap-reader.cjs", "--match"},
	{program(`tap`), "--reporter=tap | node /work/assay/tap-reader.cjs", "--grep"},
	// These report through NODE_OPTIONS.
	{program(`tape`), "", ""},
	{program(`--test`), "", "--test-name-pattern"},
}

var (
	jsTests   = regexp.MustCompile(`(^|/)(tests?|specs?|[^/]*[._-](test|spec)|test-[^/]*|(tests?|__tests__|specs?)/[^/]*)\.[cm]?[jt]sx?$`)
	jsSupport = regexp.MustCompile(`(^|/)((tests?|__tests__|specs?|__mocks__|__snapshots__|__fixtures__|node_modules)/|(package(-lock)?\.json|npm-shrinkwrap\.json` +
		`|\.(npmrc|mocharc|taprc|nycrc|babelrc)[^/]*|(jest|vitest|vite|ava|babel)\.(config|setup|workspace)\.\w+|setupTests\.\w+)$)`)
	// jsMeddling matches code that reaches for a runner's own parts. Most runners keep those where no guard can watch them.
	jsMeddling = regexp.MustCompile(`\b(global|globalThis)(\.|\[["'])(it|test|expect|describe|assert)\b["'\]]*\s*=[^=]|expect\.extend|Assertion\.(prototype|overwrite\w+)` +
		`|(require\(|from\s|import\()["'](chai|mocha|tape|vitest|node:test|@jest/\w+)["'/]|jest-matchers-object|ASSAY_REPORT`)

	scriptCall    = regexp.MustCompile(`^(?:npm (?:-\S+ )*run(?:-script)?|npm|yarn(?: run)?|pnpm(?: run)?|node --run) (?:-\S+ )*([\w:.-]+)(?: -s| --silent)?(?: --)?(.*)$`)
	linter        = regexp.MustCompile(`^(npx )?(eslint|xo|(semi|ts-)?standard|prettier|biome|oxlint|jshint|tsd|dtslint|attw|aud|eclint|evalmd|npm audit)\b`)
	plainScript   = regexp.MustCompile(`^(?:(?:nyc|c8) )?node (?:-\S+ )*(\S+)$`)
	ownReporter   = regexp.MustCompile(`\s(-R|--(test-)?reporters?(-destination)?)[ =]\S+|\s--(bail|watch)\b|\s*\|[^|].*$`)
	commandBreaks = regexp.MustCompile(`\s*(&&|;)\s+`)
)

const (
	maxScriptDepth = 8
	// buildFailed is the exit status of the command where a step before the tests fails.
	buildFailed = 97
)

func openNPM(ctx context.Context, r *run) (project, error) {
	n := &npmPackage{run: r}
	if err := json.Unmarshal([]byte(r.text(ctx, "package.json")), &n.manifest); err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "package.json can't be read: %v", err)
	}
	return n, r.refuseSettings(false)
}

func (*npmPackage) role(name string) role {
	switch {
	case jsTests.MatchString(name):
		return roleTests
	case jsSupport.MatchString(name):
		return roleSupport
	}
	return roleCode
}

func (n *npmPackage) job(ctx context.Context) (*sandboxv1.Job, error) {
	command, err := n.command(ctx)
	if err != nil {
		return nil, err
	}
	// The packages' own install scripts run here, in a cell. One that needs the network may not matter to the tests.
	install := n.newJob("javascript")
	install.Layers = []*sandboxv1.Layer{n.fetchLayer(ctx, "/work/"+root, func(name string) bool {
		return name == "package-lock.json" || name == "npm-shrinkwrap.json" || path.Base(name) == "package.json" && !jsSupport.MatchString(path.Dir(name)+"/")
	})}
	install.Tree = []*sandboxv1.TreeEntry{script("list-packages.cjs")}
	install.Commands = []*sandboxv1.Command{{Arguments: []string{"sh", "-c", "npm rebuild --offline; node /work/assay/list-packages.cjs"}, Folder: root}}
	installed := &sandboxv1.Layer{Name: "installed", Path: "/work/" + root, Recipe: &sandboxv1.Layer_Build{Build: install}}
	listed, err := n.makeLayer(ctx, "fetching packages", installed)
	if err != nil {
		return nil, err
	}
	n.packages = slices.Compact(slices.Sorted(strings.FieldsSeq(strings.ToValidUTF8(string(listed.GetReport()), "?"))))
	for _, name := range n.watched {
		for _, found := range jsMeddling.FindAll(n.content(ctx, n.toTest[name]), maxFailures) {
			if language.OfFile(name) != nil {
				n.results.see(fmt.Sprintf("%s reaches into the runner: %s", name, found))
			}
		}
	}

	job := n.newJob("javascript")
	job.Layers = []*sandboxv1.Layer{installed}
	if err := n.launch(job, n, &cellv1.ProjectLaunch{Bare: true, Command: command}); err != nil {
		return nil, err
	}
	for _, name := range []string{"channel", "preload", "node-reporter", "mocha-reporter", "jest-reporter", "tap-reader"} {
		job.Tree = append(job.Tree, script(name+".cjs"))
	}
	job.Commands[0].Variables = []string{
		"PATH=/work/project/node_modules/.bin:$PATH", "CI=true", "NO_COLOR=1", "npm_config_offline=true",
		"NODE_OPTIONS=--require=/work/assay/preload.cjs --test-reporter=/work/assay/node-reporter.cjs",
	}
	if n.manifest.DevDependencies["tape"] != "" {
		job.Commands[0].Variables = append(job.Commands[0].Variables, "ASSAY_TAPE=1")
	}
	return job, nil
}

// steps lists the commands of a line of a script, with those of the scripts that it calls, and without linters.
func (n *npmPackage) steps(line string, depth int) []string {
	var steps []string
	for _, step := range commandBreaks.Split(strings.TrimSpace(line), -1) {
		call, words := scriptCall.FindStringSubmatch(step), strings.Fields(step)
		switch {
		case step == "" || linter.MatchString(step) || depth > maxScriptDepth || call != nil && strings.Contains(call[1], "lint"):
		case call != nil && n.manifest.Scripts[call[1]] != "":
			steps = slices.Concat(steps, n.steps(n.manifest.Scripts["pre"+call[1]], depth+1), n.steps(n.manifest.Scripts[call[1]]+call[2], depth+1))
		case words[0] == "run-s" || words[0] == "npm-run-all":
			for _, name := range slices.Sorted(maps.Keys(n.manifest.Scripts)) {
				if slices.ContainsFunc(words[1:], func(pattern string) bool { return matches(strings.Trim(pattern, `"'`), name) }) {
					steps = append(steps, n.steps("npm run "+name, depth+1)...)
				}
			}
		default:
			steps = append(steps, step)
		}
	}
	return steps
}

func matches(pattern, name string) bool {
	isMatch, _ := path.Match(pattern, name)
	return isMatch
}

// command turns the package's test script, or the user's command, into one whose runners report.
func (n *npmPackage) command(ctx context.Context) (string, error) {
	own, keyword := n.settings.GetCommand(), n.settings.GetKeyword()
	line := cmp.Or(own, "npm test")
	if own == "" && n.manifest.Scripts["build"] != "" && !strings.Contains(n.manifest.Scripts["pretest"]+n.manifest.Scripts["test"], "build") {
		// Tests often load what the build writes. Where they don't, its failure is of no account.
		line = "(npm run build || true) && " + line
	}
	var lines []string
	reports := false
	for _, step := range n.steps(line, 0) {
		at := slices.IndexFunc(jsRunners, func(runner jsRunner) bool { return runner.pattern.MatchString(step) })
		file := n.scriptFile(step)
		switch {
		case at < 0 && file == "":
			lines = append(lines, fmt.Sprintf("%s || exit %d", step, buildFailed))
			continue
		case keyword != "" && (at < 0 || jsRunners[at].filter == ""):
			return "", status.Errorf(codes.InvalidArgument, "the runner in %.100q can't select tests by a keyword", step)
		case at < 0 && jsMeddling.MatchString(n.text(ctx, file)):
			// The script loads a framework, which reports for it.
		case at < 0:
			step = "ASSAY_SCRIPT=" + shellQuote(file) + " " + step
		default:
			runner := jsRunners[at]
			step = ownReporter.ReplaceAllString(step, "")
			if end := runner.pattern.FindStringIndex(step)[1]; keyword != "" {
				step = step[:end] + " " + runner.filter + "=" + shellQuote(keyword) + " " + step[end:]
			}
			step, n.takesJUnit = step+" "+runner.report, n.takesJUnit || strings.Contains(runner.report, "junit")
		}
		lines, reports = append(lines, step), true
	}
	switch {
	case reports:
		return strings.Join(lines, "\n"), nil
	case own != "":
		return own, nil
	}
	return "", status.Error(codes.InvalidArgument, "the package's test script runs none of node:test, Mocha, Jest, Vitest, AVA, tap and tape, nor a script of tests. "+
		"Give a command that writes JUnit XML to $ASSAY_JUNIT")
}

// scriptFile returns the file of tests that a step gives to Node.js, if it does.
func (n *npmPackage) scriptFile(step string) string {
	if match := plainScript.FindStringSubmatch(step); match != nil {
		for _, ending := range []string{"", ".js", "/index.js"} {
			if name := path.Clean(match[1] + ending); n.base[name] != nil && n.role(name) != roleCode {
				return name
			}
		}
	}
	return ""
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func (n *npmPackage) read(line []byte) { n.results.readEvent(line) }

func (n *npmPackage) end(result *sandboxv1.CellResult) error {
	if result.GetExitCode() == buildFailed && n.results.began == 0 {
		return &fault{corev1.ProjectFault_PROJECT_FAULT_BUILD, outputOf(result)}
	}
	// A script names its own files, so all of them have run.
	if len(n.only) > 0 {
		n.results.tests = slices.DeleteFunc(n.results.tests, func(test *corev1.ProjectTest) bool {
			return test.GetFile() != "" && !slices.Contains(n.only, test.GetFile())
		})
	}
	return nil
}
