// Package edit reads the edits in a model's reply, applies them to text, and writes diffs.
// Its errors are worded for the model, and become part of prompts.
package edit

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
)

// maxEdits is far above what a reply holds, and bounds the work of applying them.
const maxEdits = 500

var (
	searchMarker  = regexp.MustCompile(`^\s*(<{4,}) ?SEARCH\b>?\s*(.*)$`)
	replaceMarker = regexp.MustCompile(`^\s*>{4,} ?REPLACE\b`)
	hunkHeader    = regexp.MustCompile(`^@@(?: *-\d+(?:,\d+)? \+(\d+))?`)
	openingFence  = regexp.MustCompile("^(`{3,}|~{3,})\\s*(\\S*)")
	pathLine      = regexp.MustCompile(`^(?i:(?:new )?(?:file|path): *)?([^\s:]*[./][^\s:]*[\pL\pN]|Makefile|Dockerfile)$`)
)

type reader struct {
	lines []string
	at    int
	// path is the file that the reply named last, and named says that it did so on the line before.
	path  string
	named bool
	edits []*generatorv1.Edit
	prose []string
}

// Read returns the SEARCH/REPLACE blocks, the hunks of unified diffs and the whole files in a reply, and the prose
// before the first of them. A whole file is a fenced block under a line that holds only its path.
func Read(reply string) (edits []*generatorv1.Edit, lead string, err error) {
	r := &reader{lines: strings.Split(strings.ReplaceAll(reply, "\r\n", "\n"), "\n")}
	for r.at < len(r.lines) && err == nil {
		switch line := r.lines[r.at]; {
		case len(r.edits) > maxEdits:
			err = errors.New("the reply holds more than " + strconv.Itoa(maxEdits) + " edits")
		case searchMarker.MatchString(line):
			err = r.readBlock()
		case r.isFileHeader(r.at):
			r.readFileHeader()
		case hunkHeader.MatchString(line):
			r.readHunk()
		case openingFence.MatchString(line):
			err = r.readFence()
		default:
			r.readProse(line)
		}
	}
	return r.edits, strings.Join(r.prose, "\n"), err
}

func (r *reader) readProse(line string) {
	r.at++
	if strings.TrimSpace(line) == "" {
		return
	}
	path := pathIn(line)
	if r.named = path != ""; r.named {
		r.path = path
	} else if len(r.edits) == 0 && !strings.HasPrefix(line, "diff --git ") && !strings.HasPrefix(line, "index ") {
		r.prose = append(r.prose, line)
	}
}

// pathIn returns the path that a line holds with nothing but Markdown around it.
func pathIn(line string) string {
	bare := strings.Trim(strings.NewReplacer("`", "", "*", "").Replace(line), "#: \t")
	if match := pathLine.FindStringSubmatch(bare); match != nil {
		return strings.TrimPrefix(match[1], "./")
	}
	return ""
}

func (r *reader) add(edit *generatorv1.Edit) {
	edit.Path, r.named = r.path, false
	r.edits = append(r.edits, edit)
}

func (r *reader) readBlock() error {
	opener := searchMarker.FindStringSubmatch(r.lines[r.at])
	if path := pathIn(opener[2]); path != "" {
		r.path = path
	}
	body := r.lines[r.at+1:]
	end := slices.IndexFunc(body, func(line string) bool { return replaceMarker.MatchString(line) || searchMarker.MatchString(line) })
	if end < 0 || searchMarker.MatchString(body[end]) {
		return errors.New("a SEARCH block has no line >>>>>>> REPLACE at its end")
	}
	body, r.at = body[:end], r.at+end+2
	// A heading's underline is a row of equals signs too, so one as long as the opener comes first.
	divider := slices.IndexFunc(body, func(line string) bool { return strings.TrimSpace(line) == strings.Repeat("=", len(opener[1])) })
	if divider < 0 {
		divider = slices.IndexFunc(body, func(line string) bool { return strings.Contains(line, "====") && strings.Trim(line, "= \t") == "" })
	}
	if divider < 0 {
		return errors.New("a SEARCH block has no line ======= before its replacement")
	}
	r.add(&generatorv1.Edit{Search: joined(body[:divider]), Replace: joined(body[divider+1:])})
	return nil
}

func (r *reader) isFileHeader(at int) bool {
	return at+1 < len(r.lines) && strings.HasPrefix(r.lines[at], "--- ") && strings.HasPrefix(r.lines[at+1], "+++ ")
}

func (r *reader) readFileHeader() {
	const absent = "/dev/null"
	name := func(line, prefix string) string {
		path, _, _ := strings.Cut(line[len("--- "):], "\t")
		return strings.TrimPrefix(strings.Trim(path, `" `), prefix)
	}
	before, after := name(r.lines[r.at], "a/"), name(r.lines[r.at+1], "b/")
	r.at, r.path = r.at+2, after
	known := len(r.edits)
	r.readHunk()
	switch {
	case after == absent:
		r.edits, r.path = r.edits[:known], before
		r.add(&generatorv1.Edit{DeleteFile: true})
	case before == absent && len(r.edits) > known:
		r.edits[known].WholeFile, r.edits[known].Line = true, 0
	}
}

// readHunk does not trust the counts in a header, which models seldom get right, and needs no header.
func (r *reader) readHunk() {
	var line int64
	if r.at < len(r.lines) && hunkHeader.MatchString(r.lines[r.at]) {
		// Hunks apply in turn, so the new file's numbering is the one that holds.
		line, _ = strconv.ParseInt(hunkHeader.FindStringSubmatch(r.lines[r.at])[1], 10, 32)
		r.at++
	}
	start := r.at
	for r.at < len(r.lines) && !r.isFileHeader(r.at) && (r.lines[r.at] == "" || strings.ContainsAny(r.lines[r.at][:1], ` +-\`)) {
		r.at++
	}
	body := r.lines[start:r.at]
	for len(body) > 0 && body[len(body)-1] == "" {
		body = body[:len(body)-1]
	}
	var before, after []string
	for _, text := range body {
		switch {
		case text == "":
			before, after = append(before, ""), append(after, "")
		case text[0] == ' ':
			before, after = append(before, text[1:]), append(after, text[1:])
		case text[0] == '-':
			before = append(before, text[1:])
		case text[0] == '+':
			after = append(after, text[1:])
		}
	}
	if !slices.Equal(before, after) {
		r.add(&generatorv1.Edit{Search: joined(before), Replace: joined(after), Line: int32(line)})
	}
}

// readFence takes a block as a whole file, passes over one that only shows code, or steps into one that holds edits.
func (r *reader) readFence() error {
	opener := openingFence.FindStringSubmatch(r.lines[r.at])
	r.at++
	body := r.lines[r.at:]
	end := slices.IndexFunc(body, func(line string) bool { return strings.HasPrefix(line, opener[1]) && strings.Trim(line, "`~ \t") == "" })
	if end >= 0 {
		body = body[:end]
	}
	switch isDiff := opener[2] == "diff" || opener[2] == "patch"; {
	case slices.ContainsFunc(body, searchMarker.MatchString), !r.named && slices.ContainsFunc(body, hunkHeader.MatchString), isDiff:
		return r.readFencedEdits(isDiff)
	case r.named && end < 0:
		return errors.New("the code block of " + r.path + " is never closed")
	case r.named:
		r.add(&generatorv1.Edit{Replace: joined(body), WholeFile: true})
	}
	r.at += len(body) + 1
	return nil
}

// readFencedEdits reads up to the closing fence. An edit's own lines may hold fences.
func (r *reader) readFencedEdits(isDiff bool) error {
	for ; r.at < len(r.lines) && len(r.edits) <= maxEdits; r.named = false {
		switch line := r.lines[r.at]; {
		case openingFence.MatchString(line):
			r.at, r.named = r.at+1, false
			return nil
		case searchMarker.MatchString(line):
			if err := r.readBlock(); err != nil {
				return err
			}
		case r.isFileHeader(r.at):
			r.readFileHeader()
		case hunkHeader.MatchString(line), isDiff && line != "" && strings.ContainsAny(line[:1], " +-"):
			r.readHunk()
		default:
			if path := pathIn(line); path != "" {
				r.path = path
			}
			r.at++
		}
	}
	return nil
}

func joined(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}
