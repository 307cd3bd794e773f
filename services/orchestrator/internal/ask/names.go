package ask

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/orchestrator/internal/contest"
)

// shape is what an attempt's code was like as the model wrote it.
type shape struct {
	code    string
	outline *verifierv1.Outline
	// checks holds the outline of each of the attempt's checks.
	checks []*verifierv1.Outline
}

// bind finds an attempt's main function, and gives its code the names that the user's tests call.
// Those names are private, so no prompt could have asked for them.
func (f *flow) bind(ctx context.Context, attempt *contest.Attempt) error {
	if f.shapes[attempt.GetId()] != nil {
		return nil
	}
	candidate := attempt.GetCandidate()
	attempt.Checks = attempt.GetChecks()[:min(len(attempt.GetChecks()), maxChecksEach)]
	outlines, err := f.Inspect(ctx, attempt.GetId()+"/inspect", append([]string{candidate.GetCode()}, attempt.GetChecks()...)...)
	if err != nil {
		return err
	}
	s := &shape{code: candidate.GetCode(), outline: proto.CloneOf(outlines[0]), checks: outlines[1:]}
	f.shapes[attempt.GetId()] = s
	for _, match := range regexp.MustCompile(`(?m)^(\w+) *= *lambda\b`).FindAllStringSubmatch(s.code, -1) {
		s.outline.Definitions = append(s.outline.Definitions, &verifierv1.Definition{Name: match[1], IsUsed: strings.Count(s.code, match[1]) > 1})
	}
	var inherited []string
	for _, id := range candidate.GetParentIds() {
		inherited = append(inherited, contest.Find(f.Attempts, id).GetCandidate().GetEntryPoint())
	}
	offered := s.offered(inherited)
	if len(offered) > 0 {
		candidate.EntryPoint = offered[0]
	}
	if lines := aliases(f.spec.GetNames(), s.outline, offered); lines != "" {
		candidate.Code += "\n\n" + lines
	}
	return nil
}

// offered returns the definitions that a caller is meant to use, the main one first: the one that
// its parent had or its own checks call most, and otherwise the last that is no helper.
func (s *shape) offered(inherited []string) []string {
	score := map[string]int{}
	for _, check := range s.checks {
		for _, call := range check.GetCalls() {
			score[call.GetName()]++
		}
	}
	for _, name := range inherited {
		score[name]++
	}
	var outer, inner []string
	for _, definition := range slices.Backward(s.outline.GetDefinitions()) {
		name := definition.GetName()
		auxiliary := name == "main" || name[0] == '_' || strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "Error")
		if score[name] == 0 && (definition.GetIsUsed() || auxiliary) {
			if !auxiliary {
				inner = append(inner, name)
			}
			continue
		}
		outer = append(outer, name)
	}
	slices.SortStableFunc(outer, func(a, b string) int { return score[b] - score[a] })
	// A helper that its checks also test is still a helper.
	helpers := slices.DeleteFunc(slices.Clone(outer), func(name string) bool { return !s.isHelper(name) || slices.Contains(inherited, name) })
	outer = slices.DeleteFunc(outer, func(name string) bool { return slices.Contains(helpers, name) })
	if all := slices.Concat(outer, helpers, inner); len(all) > 0 || !contest.Defines(s.outline, "main") {
		return all
	}
	return []string{"main"}
}

func (s *shape) isHelper(name string) bool {
	return slices.ContainsFunc(s.outline.GetDefinitions(), func(d *verifierv1.Definition) bool { return d.GetName() == name && d.GetIsUsed() })
}

// aliases returns a line of Python for each wanted name that the module lacks.
func aliases(wanted []string, outline *verifierv1.Outline, offered []string) string {
	missing := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return contest.Defines(outline, name) })
	free := slices.DeleteFunc(slices.Clone(offered), func(name string) bool { return slices.Contains(wanted, name) })
	var lines strings.Builder
	for len(missing) > 0 && len(free) > 0 {
		// With one name to give, it is the main function's, unless another is only spelt differently.
		const sameName = 100
		to, from, best := 0, 0, 0
		for i, name := range missing {
			for j, own := range free {
				likeness := sharedWords(name, own)
				if strings.Join(words(name), "") == strings.Join(words(own), "") {
					likeness = sameName
				}
				if likeness > best && (len(wanted) > 1 || likeness == sameName) {
					to, from, best = i, j, likeness
				}
			}
		}
		if best == 0 && len(missing) > 1 {
			from = earliest(outline, free[:min(len(free), len(missing))])
		}
		fmt.Fprintf(&lines, "%s = %s\n", missing[to], free[from])
		missing, free = slices.Delete(missing, to, to+1), slices.Delete(free, from, from+1)
	}
	return lines.String()
}

// earliest returns the position in names of the one that the module defines first.
func earliest(outline *verifierv1.Outline, names []string) int {
	for _, definition := range outline.GetDefinitions() {
		if i := slices.Index(names, definition.GetName()); i >= 0 {
			return i
		}
	}
	return 0
}

func sharedWords(a, b string) int {
	return len(slices.DeleteFunc(words(a), func(word string) bool { return !slices.Contains(words(b), word) }))
}

// words splits a name in snake_case or camelCase.
func words(name string) []string {
	var spaced strings.Builder
	for _, r := range name {
		if 'A' <= r && r <= 'Z' || r == '_' {
			spaced.WriteByte(' ')
		}
		if r != '_' {
			spaced.WriteRune(r)
		}
	}
	return strings.Fields(strings.ToLower(spaced.String()))
}

// commonName returns the name that most attempts gave their main function. Ties go to the earliest.
func commonName(attempts []*contest.Attempt) string {
	votes, common := map[string]int{}, ""
	for _, attempt := range attempts {
		if name := attempt.GetCandidate().GetEntryPoint(); name != "" {
			if votes[name]++; votes[name] > votes[common] {
				common = name
			}
		}
	}
	return common
}

// renameCalls changes the calls of one name in source, but not methods of that name or text in strings.
func renameCalls(source, from, to string) string {
	var out strings.Builder
	var quote byte
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case quote != 0 && c == '\\' && i+1 < len(source):
			out.WriteByte(c)
			i++
		case c == quote || c == '\n':
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && strings.HasPrefix(source[i:], from+"(") && (i == 0 || !continuesName(source[i-1])):
			out.WriteString(to)
			i += len(from)
		}
		out.WriteByte(source[i])
	}
	return out.String()
}

func continuesName(c byte) bool {
	return c == '.' || c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
