// Package pip installs packages for cells to read.
//
// Requirements may come from a remote client, and pip runs outside the sandbox. So only wheels from
// the operator's own index are installed: no code of a package runs until a jail imports it.
package pip

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// ErrRequirements marks a failure that is the fault of the requirements.
var ErrRequirements = errors.New("bad requirements")

const mostLineBytes = 64 << 10

var requirementPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		name    = `[A-Za-z0-9][\w.-]*`
		extras  = `(\[[\w.,\s-]*\])?`
		clause  = `(===?|~=|!=|<=?|>=?)\s*[\w.*+!-]+`
		version = `(\(?` + clause + `(\s*,\s*` + clause + `)*\s*,?\)?)?`
		marker  = `(;([\w\s.,<>=!~()*]|"[\w\s.,*-]*"|'[\w\s.,*-]*')+)?`
		hashes  = `(\s+--hash[= ]\w+:[0-9a-fA-F]+)*`
	)
	return regexp.MustCompile(`^` + name + `\s*` + extras + `\s*` + version + `\s*` + marker + hashes + `$`)
})

// pip takes a name that ends like an archive for the path of one.
var archivePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma)\s*($|[\[;]|\s-)`)
})

// Clean returns the requirements among the lines of a requirements file, sorted and without repeats.
func Clean(lines []string) ([]string, error) {
	file := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(strings.Join(lines, "\n"))
	var requirements []string
	for line := range strings.Lines(strings.ReplaceAll(file, "\\\n", " ")) {
		line, _, _ = strings.Cut(" "+strings.Join(strings.Fields(line), " "), " #")
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if len(line) > mostLineBytes || !requirementPattern().MatchString(line) || archivePattern().MatchString(line) || strings.Contains(strings.ReplaceAll(line, " --hash", ""), " -") {
			return nil, fmt.Errorf("%w: %.80q is not a package name with versions, such as numpy>=2. "+
				"Options, URLs and paths are refused; choose an index with PIP_INDEX_URL where Assay runs", ErrRequirements, line)
		}
		requirements = append(requirements, line)
	}
	slices.Sort(requirements)
	return slices.Compact(requirements), nil
}
