package pyproject

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

var (
	conditionPattern    = regexp.MustCompile(`^([\w{}.,!\s-]+):\s+(.*)$`)
	bracesPattern       = regexp.MustCompile(`([^,{}]*)\{([^{}]*)\}([^,{}]*)`)
	pythonFactorPattern = regexp.MustCompile(`^(?:py)?3\.?(\d+)$`)
	referencePattern    = regexp.MustCompile(`^\{\[([^\]]+)\](\w+)\}$`)
)

// addTox adds what tox installs in its plain test environment.
func (g *gathering) addTox() {
	own := table{}
	_ = toml.Unmarshal([]byte(g.read("tox.toml")), &own) // Only tox needs it to be valid.
	sections := ini(cmp.Or(g.read("tox.ini"), g.settings.table("tool", "tox").text("legacy_tox_ini")))
	values := func(key string) []string {
		return slices.Concat(own.table("env_run_base").texts(key), g.settings.table("tool", "tox", "env_run_base").texts(key), toxLines(sections, key))
	}
	for _, line := range values("deps") {
		line = strings.NewReplacer("{toxinidir}/", "", "{tox_root}/", "", "{/}", "/").Replace(line)
		if !strings.Contains(line, "{") {
			g.add("", line)
		}
	}
	addEach := func(key string, add func(name string) bool) {
		for _, line := range values(key) {
			line, _, _ = strings.Cut(line, ";")
			for name := range strings.SplitSeq(line, ",") {
				add(name)
			}
		}
	}
	addEach("extras", g.addExtra)
	addEach("dependency_groups", g.addGroup)
}

// toxLines returns the lines of a setting of [testenv] that hold when no factor is chosen but Python's version.
func toxLines(sections map[string]map[string]string, key string) []string {
	var lines, kept []string
	for line := range strings.SplitSeq(sections["testenv"][key], "\n") {
		if match := referencePattern.FindStringSubmatch(line); match != nil {
			line = sections[match[1]][match[2]]
		}
		lines = append(lines, strings.Split(line, "\n")...)
	}
	for _, line := range lines {
		line, _, _ = strings.Cut(line, " #")
		match := conditionPattern.FindStringSubmatch(line)
		if match == nil {
			kept = append(kept, line)
			continue
		}
		var versions []string
		for factor := range strings.SplitSeq(expandBraces(match[1]), ",") {
			factor = strings.TrimSpace(factor)
			if version := pythonFactorPattern.FindStringSubmatch(factor); version != nil {
				versions = append(versions, fmt.Sprintf(`python_version == "3.%s"`, version[1]))
			} else if slices.Contains(testNames, factor) || factor == "py" || factor == "py3" || strings.HasPrefix(factor, "!") && !strings.Contains(factor, "-") {
				kept = append(kept, match[2])
			}
		}
		if len(versions) > 0 && !strings.HasPrefix(match[2], "-") {
			kept = append(kept, withMarker(match[2], strings.Join(versions, " or ")))
		}
	}
	return kept
}

// expandBraces turns "py{39,310}" into "py39,py310". Of several pairs in one name it expands the first.
func expandBraces(condition string) string {
	return bracesPattern.ReplaceAllStringFunc(condition, func(name string) string {
		match := bracesPattern.FindStringSubmatch(name)
		return match[1] + strings.ReplaceAll(match[2], ",", match[3]+","+match[1]) + match[3]
	})
}
