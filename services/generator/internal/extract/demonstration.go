package extract

import (
	"maps"
	"slices"
	"strings"
)

// withoutDemonstration drops what only shows the solution off: prints, asserts, tests and the
// variables that they use. A wrong example would otherwise fail right code on import.
func withoutDemonstration(all []*statement, entryPoint string) []*statement {
	shown := names{entryPoint: true}
	if !slices.ContainsFunc(all, func(s *statement) bool { return s.provides(entryPoint) }) {
		if shown = outermost(all); len(shown) == 0 {
			return all
		}
	}
	needed := dependencies(all, shown)
	demonstrated, usedByDropped, usedByKept := maps.Clone(shown), names{}, names{}
	var kept []*statement
	for _, s := range all {
		var drop bool
		switch {
		case s.defined() != "":
			drop = isTest(s) && !needed[s.defined()]
		case s.isImport():
		case s.head[0] == "assert" || s.head[0] == "print" || s.head[0] == "if" && s.uses["__name__"] || runsTests(s):
			drop = true
		case !s.binds.meets(needed):
			drop = s.uses.meets(demonstrated) || readsInput(s) || s.uses["print"] || s.has("assert") || !isCode(s) && s.head[0] != literal
		}
		if drop || !s.binds.meets(needed) && s.defined() != "" && s.uses.meets(demonstrated) {
			for name := range s.binds {
				demonstrated[name] = demonstrated[name] || !needed[name]
			}
		}
		if drop {
			maps.Copy(usedByDropped, s.uses)
			continue
		}
		kept = append(kept, s)
	}
	// Backwards, so that a variable goes once everything that read it has gone.
	for i, s := range slices.Backward(kept) {
		orphan := s.defined() == "" && s.binds.meets(usedByDropped) && !s.binds.meets(usedByKept) && !s.binds.meets(needed)
		if orphan && !slices.Contains(s.head, "*") && (s.isImport() || slices.Contains(s.head, "=")) {
			maps.Copy(usedByDropped, s.uses)
			kept[i] = nil
		} else if !s.isImport() {
			maps.Copy(usedByKept, s.uses)
		}
	}
	return slices.DeleteFunc(kept, func(s *statement) bool { return s == nil })
}

// outermost returns the definitions that no other one uses, or all of them where each is used.
func outermost(all []*statement) names {
	defined, used := names{}, names{}
	for _, s := range all {
		if isSolutionPart(s) {
			defined[s.defined()] = true
			maps.Copy(used, s.uses)
		}
	}
	outer := maps.Clone(defined)
	maps.DeleteFunc(outer, func(name string, _ bool) bool { return used[name] })
	if len(outer) == 0 {
		return defined
	}
	return outer
}

// dependencies returns roots and every name that their values are built from.
func dependencies(all []*statement, roots names) names {
	binders := map[string][]*statement{}
	for _, s := range all {
		for name := range s.binds {
			binders[name] = append(binders[name], s)
		}
	}
	needed, visited := names{}, map[*statement]bool{}
	for queue := slices.Collect(maps.Keys(roots)); len(queue) > 0; queue = queue[1:] {
		if needed[queue[0]] {
			continue
		}
		needed[queue[0]] = true
		for _, s := range binders[queue[0]] {
			if !visited[s] {
				visited[s], queue = true, slices.AppendSeq(queue, maps.Keys(s.uses))
			}
		}
	}
	return needed
}

// isTest reports whether s defines a test: by its name, and because it asserts.
func isTest(s *statement) bool {
	name := strings.ToLower(s.defined())
	named := name == "check" || strings.HasPrefix(name, "test") || strings.HasSuffix(name, "test") || strings.HasSuffix(name, "tests")
	return named && strings.Contains(s.text(), "assert")
}

func runsTests(s *statement) bool {
	return s.has("unittest", ".", "main") || s.has("pytest", ".", "main") || s.has("doctest", ".")
}

// Asserts returns the asserts in text that can each stand alone, with the imports and variables
// that they need put before them. Asserts in a test function or a main block count too.
func Asserts(text string) []string {
	pieces := fencedPieces(text)
	if len(pieces) == 0 {
		pieces = []piece{barePiece(text)}
	}
	var tests []string
	for _, p := range pieces {
		tests = appendAsserts(tests, nil, p.statements, true)
	}
	return tests
}

const (
	maxAsserts = 100
	// maxSetup is how far back from an assert its set-up is looked for, in statements.
	maxSetup = 200
)

func appendAsserts(tests []string, setup, all []*statement, topLevel bool) []string {
	for _, s := range all {
		switch {
		case len(tests) == maxAsserts:
			return tests
		case topLevel && (isTest(s) && s.head[0] == "def" || s.head[0] == "if" && s.uses["__name__"]):
			body := slices.DeleteFunc(slices.Clone(s.lines), func(l line) bool { return l.indent() == "" })
			tests = appendAsserts(tests, slices.Clone(setup), statements(body), false)
		case s.has("assert"):
			if test := standAlone(s, setup); !slices.Contains(tests, test) && !isCutOff(s) {
				tests = append(tests, test)
			}
		case s.defined() == "" && !s.uses["print"] && !s.has("from", "solution"):
			setup = append(setup[max(0, len(setup)-maxSetup):], s)
		}
	}
	return tests
}

func isCutOff(s *statement) bool {
	var state lexer
	for l := range strings.SplitSeq(s.text(), "\n") {
		state.scan(l)
	}
	return state.continues()
}

// standAlone puts before an assert the statements that give its names their values.
func standAlone(test *statement, setup []*statement) string {
	wanted := maps.Clone(test.uses)
	code := withTokens(test.lines)
	for _, s := range slices.Backward(setup) {
		// A bare call may change the variable that it is given.
		changes := len(s.binds) == 0 && slices.ContainsFunc(s.head[1:], func(token string) bool { return wanted[token] })
		if !s.binds.meets(wanted) && !changes {
			continue
		}
		maps.Copy(wanted, s.uses)
		if len(s.head) > 1 && s.head[1] == "=" && !slices.Contains(s.head[2:], s.head[0]) {
			delete(wanted, s.head[0])
		}
		code = append(withTokens(s.lines), code...)
	}
	return strings.TrimSpace(join(code))
}
