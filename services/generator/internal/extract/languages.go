package extract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/assay/assay/services/internal/language"
)

// otherCode is Code for a language with braces. It finds statements by the language's description.
func otherCode(text string, t Target) Solution {
	blocks, syntax := blocksIn(t.Language, text), t.Language.Syntax
	answers := func(b Block) bool { return holdsAnswer(syntax, b.Text, t) }
	var chosen *Block
	for i, block := range blocks {
		// A later answer corrects an earlier one, unless it was cut off.
		if answers(block) && (chosen == nil || block.Closed && (t.EntryPoint != "" || len(block.Text) > len(chosen.Text)/2)) {
			chosen = &blocks[i]
		}
	}
	if chosen == nil {
		return continuation(blocks, t)
	}
	code := chosen.Text + "\n"
	if !t.Program {
		code = withMissing(t, withoutOtherDemonstration(t.Language, code, t.EntryPoint), blocks)
	}
	return Solution{Code: code, Whole: chosen.Closed, Answers: true}
}

// blocksIn returns the blocks that may be in a language or, where there is no fence, the whole text.
func blocksIn(described *language.Language, text string) (blocks []Block) {
	all := Blocks(text)
	if len(all) == 0 {
		return []Block{{Text: text, Closed: described.Syntax.Whole(text).OpenBraces() <= 0}}
	}
	for _, block := range all {
		if tag, rest, _ := strings.Cut(block.Text, "\n"); block.Language == "" && isTagOf(described, tag) {
			block.Text = rest
		}
		if block.Language == "" || isTagOf(described, block.Language) {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func isTagOf(described *language.Language, tag string) bool {
	named, err := language.Named(tag)
	return err == nil && cmp.Or(named.Like, named.Name) == cmp.Or(described.Like, described.Name)
}

func holdsAnswer(syntax language.Syntax, code string, t Target) bool {
	return slices.ContainsFunc(syntax.Statements(syntax.Whole(code)), func(s language.Span) bool {
		switch {
		case t.Program:
			return syntax.Name(s) != "" || syntax.Demonstration.In(s.Masked)
		case t.EntryPoint != "":
			return syntax.Defines(s, t.EntryPoint)
		}
		return syntax.Name(s) != "" && strings.ContainsAny(s.Masked, "{>") && !syntax.Demonstration.In(s.Masked)
	})
}

// continuation reads the first block as the rest of a starter that leaves a function open, or else as code with other names.
func continuation(blocks []Block, t Target) Solution {
	const looksLikeCode language.Pattern = `[;{}]\s*(?:\n|$)|(?m)^\s*return\b|\A(?:\t|  )[^\n]*[\w)\]]\s*\z|\A(?:\t|  )(?s:.*)\)\s*\z`
	syntax := t.Language.Syntax
	if len(blocks) == 0 || !looksLikeCode.In(syntax.Mask(blocks[0].Text)) {
		return Solution{}
	}
	body := blocks[0].Text + "\n"
	open := syntax.Whole(t.Starter + body).OpenBraces()
	isOther := syntax.Whole(body).OpenBraces() == 0 && !slices.ContainsFunc(syntax.Statements(syntax.Whole(body)), func(s language.Span) bool {
		return syntax.Name(s) == "" && !syntax.Import.In(s.Masked)
	})
	if syntax.Whole(t.Starter).OpenBraces() <= 0 || open < 0 || isOther {
		return Solution{Code: body}
	}
	code := t.Starter + body + strings.Repeat("}\n", open)
	if t.EntryPoint != "" && !t.Program {
		code = withoutOtherDemonstration(t.Language, code, t.EntryPoint)
	}
	return Solution{Code: code, Whole: blocks[0].Closed, Answers: true}
}

// withoutOtherDemonstration removes a main, tests and printed examples, which the tests have no use for.
func withoutOtherDemonstration(described *language.Language, code, entryPoint string) string {
	syntax, kept := described.Syntax, code
	var doomed []language.Span
	hasAnswered := false
	for _, statement := range syntax.Statements(syntax.Whole(code)) {
		for _, part := range append([]language.Span{statement}, syntax.Members(statement)...) {
			// In a script, what follows the answer and calls it is an example too.
			isExample := hasAnswered && syntax.LinesEndStatements && part.Uses(entryPoint) && !definesFunction.In(part.Masked)
			usesDoomed := slices.ContainsFunc(doomed, func(s language.Span) bool {
				return syntax.LinesEndStatements && syntax.Name(s) != "main" && part.Uses(syntax.Name(s))
			})
			if (syntax.Demonstration.In(part.Masked) || assertion.In(part.Masked) || isExample || usesDoomed) && !syntax.Defines(part, entryPoint) {
				doomed = append(doomed, part)
			}
		}
		if members := syntax.Members(statement); len(members) == 1 && len(doomed) > 0 && doomed[len(doomed)-1] == members[0] {
			doomed[len(doomed)-1] = statement
		}
		hasAnswered = hasAnswered || syntax.Defines(statement, entryPoint)
	}
	for _, part := range slices.Backward(doomed) {
		kept = kept[:part.From] + kept[part.To:]
	}
	if described.Name == "go" && len(doomed) > 0 {
		kept = language.WithoutOrphanedGoImports(code, kept)
	}
	return strings.TrimRight(kept, " \t\n") + "\n"
}

const (
	assertion       language.Pattern = `^(?:console\.)?assert\w*\b\s*[^\s=]`
	definesFunction language.Pattern = `^(?:export|module\.exports|func|function|async|class)\b|^(?:const|let|var)\s+[\w$]+[^=]*=\s*(?:async\s*)?(?:func|\([^()]*\)[^=]*=>|[\w$]+\s*=>)`
)

// withMissing adds what the code leaves out of the starter, or of the code that it revises: imports,
// helpers and a class around it. Helpers that it uses are taken from the reply's other blocks too.
func withMissing(t Target, code string, blocks []Block) string {
	syntax := t.Language.Syntax
	given := syntax.Statements(syntax.Whole(cmp.Or(t.Original, t.Starter)))
	if syntax.Class != "" && !slices.ContainsFunc(syntax.Statements(syntax.Whole(code)), func(s language.Span) bool { return syntax.Class.In(s.Masked) }) {
		name := "Solution"
		if at := slices.IndexFunc(given, func(s language.Span) bool { return syntax.Defines(s, t.EntryPoint) }); at >= 0 {
			name = syntax.Name(given[at])
		}
		at := endOfImports(syntax, code)
		code = code[:at] + "\nclass " + name + " {\n" + code[at:] + "}\n"
	}
	whole := syntax.Whole(code)
	own := syntax.Statements(whole)
	lacks := func(s language.Span) bool {
		return !slices.ContainsFunc(own, func(o language.Span) bool { return syntax.Defines(o, syntax.Name(s)) || sameText(o, s) })
	}
	for _, block := range blocks {
		for _, s := range syntax.Statements(syntax.Whole(block.Text)) {
			if whole.Uses(syntax.Name(s)) && strings.HasSuffix(s.Masked, "}") && lacks(s) && !slices.ContainsFunc(given, func(g language.Span) bool { return syntax.Defines(g, syntax.Name(s)) }) {
				given = append(given, s)
			}
		}
	}
	var imports, helpers, members string
	isHelper := func(s language.Span) bool {
		return s.OpenBraces() == 0 && lacks(s) && !syntax.Demonstration.In(s.Masked) && !syntax.Defines(s, t.EntryPoint)
	}
	for _, s := range given {
		switch {
		case syntax.Import.In(s.Masked):
			// Where an import may not repeat, the suite's prelude supplies it.
			if syntax.ImportsMayRepeat && lacks(s) {
				imports += s.Text + "\n"
			}
		case isHelper(s) && (syntax.Class == "" || syntax.Class.In(s.Masked)):
			helpers += s.Text + "\n"
		case syntax.Class != "":
			for _, member := range append(syntax.Members(s), s) {
				if syntax.Name(member) != "" && !syntax.Class.In(member.Masked) && isHelper(member) {
					members += member.Text + "\n"
				}
			}
		}
	}
	if at := slices.IndexFunc(own, func(s language.Span) bool { return syntax.Defines(s, t.EntryPoint) }); at >= 0 && members != "" {
		code = code[:own[at].To-1] + members + code[own[at].To-1:]
	}
	if at := endOfImports(syntax, code); imports+helpers != "" {
		code = strings.TrimLeft(code[:at]+"\n", "\n") + imports + helpers + strings.TrimLeft(code[at:], "\n")
	}
	return code
}

func sameText(a, b language.Span) bool {
	return strings.Join(strings.Fields(a.Text), "") == strings.Join(strings.Fields(b.Text), "")
}

// endOfImports returns the offset after the imports that a source starts with.
func endOfImports(syntax language.Syntax, code string) (at int) {
	for _, s := range syntax.Statements(syntax.Whole(code)) {
		if !syntax.Import.In(s.Masked) && !strings.HasPrefix(s.Masked, "package") {
			break
		}
		at = s.To
	}
	return at
}

// AssertsIn is Asserts for a language, or for Python where that is nil. Those in a main or a test count too.
func AssertsIn(described *language.Language, text string) (tests []string) {
	if described == nil {
		return Asserts(text)
	}
	const mostDepth = 3
	syntax := described.Syntax
	var search func(language.Span, int)
	search = func(span language.Span, depth int) {
		for _, s := range syntax.Statements(span) {
			isWhole := strings.Count(s.Masked, "(") == strings.Count(s.Masked, ")")
			if assertion.In(s.Masked) && isWhole && len(tests) < maxAsserts && !slices.Contains(tests, s.Text) {
				tests = append(tests, s.Text)
			} else if body, found := s.Body(); found && depth < mostDepth && (syntax.Demonstration.In(s.Masked) || syntax.Class.In(s.Masked)) {
				search(body, depth+1)
			}
		}
	}
	for _, block := range blocksIn(described, text) {
		search(syntax.Whole(block.Text), 0)
	}
	return tests
}
