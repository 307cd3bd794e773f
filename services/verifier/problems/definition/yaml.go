package definition

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/assay/assay/services/internal/userfile"
)

const shownMistakes = 10

// reader collects the mistakes in one YAML file, so that its author sees them all at once.
type reader struct {
	file     string
	mistakes []*userfile.Error
}

// node is a value and its place. An absent or null value has no Node, and the line of its parent.
// Its methods note a mistake and return a zero value where it has another type than they ask for.
type node struct {
	*reader
	value *yaml.Node
	name  string
	line  int
}

func (r *reader) root(text string) node {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	top := node{reader: r, line: 1}
	var document, second yaml.Node
	if err := decoder.Decode(&document); err != nil {
		r.syntaxError(err, text)
		return top
	}
	if decoder.Decode(&second) == nil && second.Content[0].ShortTag() != "!!null" {
		node{reader: r, line: second.Line}.failf("a second YAML document starts here; a problem is one document")
	}
	return top.child(document.Content[0], "", 1)
}

func (r *reader) syntaxError(err error, text string) {
	at := node{reader: r, line: 1}
	message, isSyntax := strings.CutPrefix(fmt.Sprint(err), "yaml: ")
	if !isSyntax {
		at.failf("the file is empty; `assay new-problem` writes one to start from")
		return
	}
	if place, rest, found := strings.Cut(message, ": "); found && strings.HasPrefix(place, "line ") {
		at.line, _ = strconv.Atoi(strings.TrimPrefix(place, "line "))
		message = rest
	}
	lines := strings.Split(text, "\n")
	at.line = firstBrokenLine(lines, at.line, err)
	if strings.HasPrefix(strings.TrimLeft(lines[at.line-1], " "), "\t") {
		message = "YAML is indented with spaces, and this line has a tab"
	}
	at.failf("not valid YAML: %s", message)
}

// firstBrokenLine finds the line at fault, as the last of the shortest start of the file that
// gives the same error. The parser itself names the line where the enclosing block began.
func firstBrokenLine(lines []string, from int, want error) int {
	from = min(max(from, 1), len(lines))
	offset := sort.Search(len(lines)-from+1, func(offset int) bool {
		var document yaml.Node
		err := yaml.Unmarshal([]byte(strings.Join(lines[:from+offset], "\n")+"\n"), &document)
		return err != nil && err.Error() == want.Error()
	})
	if from+offset > len(lines) {
		return from
	}
	return from + offset
}

func (r *reader) err() error {
	slices.SortStableFunc(r.mistakes, func(a, b *userfile.Error) int { return cmp.Compare(a.Line, b.Line) })
	var all []error
	for _, mistake := range r.mistakes[:min(len(r.mistakes), shownMistakes)] {
		all = append(all, mistake)
	}
	return errors.Join(all...)
}

func (n node) failf(format string, args ...any) {
	n.mistakes = append(n.mistakes, &userfile.Error{File: n.file, Line: n.line, Message: fmt.Sprintf(format, args...)})
}

func (n node) child(value *yaml.Node, name string, line int) node {
	if value.Kind == yaml.AliasNode {
		value = value.Alias
	}
	if value.ShortTag() == "!!null" {
		value = nil
	}
	return node{reader: n.reader, value: value, name: name, line: line}
}

func (n node) present() bool { return n.value != nil }

func (n node) is(kind yaml.Kind) bool { return n.present() && n.value.Kind == kind }

func (n node) required() node {
	if !n.present() {
		n.failf("%s is missing", n.name)
	}
	return n
}

func (n node) expect(kind yaml.Kind, what string) bool {
	if n.present() && !n.is(kind) {
		n.failf("%s must be %s", cmp.Or(n.name, "the file"), what)
	}
	return n.is(kind)
}

type entry struct {
	key string
	node
}

// entries returns a mapping's members in order.
func (n node) entries() []entry {
	if !n.expect(yaml.MappingNode, "a mapping of `key: value`") {
		return nil
	}
	var entries []entry
	lineOf := map[string]int{}
	for pair := range slices.Chunk(n.value.Content, 2) {
		key := pair[0].Value
		member := n.child(pair[1], n.nameOf(key), pair[0].Line)
		if line, seen := lineOf[key]; seen {
			member.failf("%s is set twice, first on line %d", member.name, line)
			continue
		}
		lineOf[key] = member.line
		entries = append(entries, entry{key, member})
	}
	return entries
}

// descend follows keys as far as they lead through mappings.
func (n node) descend(keys []string) node {
	if len(keys) > 0 && n.is(yaml.MappingNode) {
		for _, member := range n.entries() {
			if member.key == keys[0] {
				return member.descend(keys[1:])
			}
		}
	}
	return n
}

func (n node) nameOf(key string) string {
	return strings.TrimPrefix(n.name+"."+key, ".")
}

// fields returns a node for each of the keys that a mapping may have.
func (n node) fields(keys ...string) map[string]node {
	fields := map[string]node{}
	for _, key := range keys {
		fields[key] = node{reader: n.reader, name: n.nameOf(key), line: n.line}
	}
	for _, member := range n.entries() {
		if !slices.Contains(keys, member.key) {
			member.failf("unknown key %.80q; the keys here are %s", member.key, strings.Join(keys, ", "))
			continue
		}
		fields[member.key] = member.node
	}
	return fields
}

func (n node) items(limit int) []node {
	if !n.expect(yaml.SequenceNode, "a list, with a `-` before each item") {
		return nil
	}
	if len(n.value.Content) > limit {
		n.failf("%s has more than the limit of %d items", n.name, limit)
		return nil
	}
	items := make([]node, len(n.value.Content))
	for i, item := range n.value.Content {
		items[i] = n.child(item, fmt.Sprintf("%s[%d]", n.name, i), item.Line)
	}
	return items
}

func (n node) text() string {
	if !n.expect(yaml.ScalarNode, "text") {
		return ""
	}
	return n.value.Value
}

// label is text of one short line that is not blank.
func (n node) label() string {
	text := strings.TrimSpace(n.text())
	if n.is(yaml.ScalarNode) && (text == "" || len(text) > 200 || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' })) {
		n.failf("%s must be one line of 1 to 200 bytes", n.name)
	}
	return text
}

// choice is one of the words, in any case, or "" where the node is absent.
func (n node) choice(words ...string) string {
	word := strings.ToLower(n.text())
	if n.is(yaml.ScalarNode) && !slices.Contains(words, word) {
		n.failf("%s must be one of %s, not %.40q", n.name, strings.Join(words, ", "), n.text())
		return ""
	}
	return word
}

func (n node) number(low, high float64) float64 {
	if !n.expect(yaml.ScalarNode, "a number") {
		return 0
	}
	value, err := strconv.ParseFloat(strings.ReplaceAll(n.value.Value, "_", ""), 64)
	switch {
	case err != nil || math.IsNaN(value) || math.IsInf(value, 0):
		n.failf("%s must be a finite number such as 12 or 0.5, not %.40q", n.name, n.value.Value)
	case value < low:
		n.failf("%s must be at least %s", n.name, strconv.FormatFloat(low, 'f', -1, 64))
	case value > high:
		n.failf("%s must be at most %s", n.name, strconv.FormatFloat(high, 'f', -1, 64))
	default:
		return value
	}
	return 0
}

func (n node) integer(low, high int32) int32 {
	value := n.number(float64(low), float64(high))
	if value != math.Trunc(value) {
		n.failf("%s must be a whole number", n.name)
	}
	return int32(value)
}

// json returns the node as compact JSON. The YAML library bounds what aliases can expand to.
func (n node) json() string {
	var value any
	err := n.value.Decode(&value)
	var compact []byte
	if err == nil {
		compact, err = json.Marshal(value)
	}
	if err != nil {
		n.failf("%s can't be written as JSON: %s", n.name, strings.Join(strings.Fields(err.Error()), " "))
	}
	return string(compact)
}
