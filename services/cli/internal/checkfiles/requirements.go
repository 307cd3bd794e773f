package checkfiles

import (
	"path/filepath"
	"strings"

	"github.com/assay/assay/services/internal/userfile"
)

// maxIncludes ends a circle of requirements files that include each other.
const maxIncludes = 16

// Requirements reads a pip requirements file as one requirement a line. The server sees none of the
// user's files, so each `-r FILE` is replaced by that file's lines.
func Requirements(name string) ([]string, error) {
	includes := 0
	return readRequirements(name, &includes)
}

func readRequirements(name string, includes *int) ([]string, error) {
	text, err := userfile.ReadText(name)
	if err != nil {
		return nil, err
	}
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		line, _, _ = strings.Cut(" "+strings.ReplaceAll(line, "\t", " "), " #")
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		other, included := strings.CutPrefix(line, "--requirement")
		if !included {
			other, included = strings.CutPrefix(line, "-r")
		}
		if !included {
			lines = append(lines, line)
			continue
		}
		if *includes++; *includes > maxIncludes {
			return nil, userfile.Errorf(name, 0, "includes more than %d files; do they include each other?", maxIncludes)
		}
		if other = strings.TrimLeft(other, " ="); !filepath.IsAbs(other) {
			other = filepath.Join(filepath.Dir(name), other)
		}
		more, err := readRequirements(other, includes)
		if err != nil {
			return nil, err
		}
		lines = append(lines, more...)
	}
	return lines, nil
}
