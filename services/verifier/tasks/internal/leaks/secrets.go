package leaks

import (
	"fmt"
	"slices"
	"strings"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/verifier/internal/kinds"
)

// Lengths are in flattened bytes. Anything shorter turns up in honest prompts by chance.
const (
	// minValue is for an input, an expected value, or a literal within either.
	minValue = 12
	// minClaim is for arguments together with what is claimed of them, under any function's name.
	minClaim = 8
	// minCode is for a line of code.
	minCode = 24
	// head is how much of a long value gives it away, since a prompt may cut it short.
	head = 64
)

// A secret is one private test, or a few lines of private code.
type secret struct {
	origin string
	// fragments each betray it.
	fragments []string
	// facts are its input and its expected value. Whoever knows them all knows the test.
	facts []string
}

func (s *secret) add(fragment string, least int) {
	if len(fragment) >= least && !slices.Contains(s.fragments, fragment) {
		s.fragments = append(s.fragments, fragment)
	}
}

func (s *secret) addValue(value string) {
	s.add(value, minValue)
	if len(value) > head {
		s.add(strings.ToValidUTF8(value[:head], ""), minValue)
	}
}

// addCall adds a call under each name that the function goes by, and its arguments alone.
func (s *secret) addCall(names []string, arguments string) {
	if arguments == "" {
		return
	}
	for _, name := range names {
		s.add(name+"("+arguments+")", 0)
	}
	s.addValue(arguments)
}

// suiteSecrets splits a suite into its tests.
func suiteSecrets(suite *verifierv1.Suite) ([]secret, error) {
	kind, err := kinds.Of(suite)
	if err != nil {
		return nil, err
	}
	described, err := language.Named(suite.GetLanguage())
	if err != nil {
		return nil, err
	}
	names := slices.DeleteFunc([]string{"candidate", suite.GetEntryPoint()}, func(name string) bool { return name == "" })
	var secrets []secret
	for _, part := range slices.Insert(kind.Secrets(), 0, kinds.Secret{Origin: "set-up", Tests: suite.GetSetup()}) {
		s := secret{origin: "suite " + suite.GetName() + ", " + part.Origin}
		if flat := flatten(part.Arguments); len(flat) > 2 {
			s.facts = []string{flat[1 : len(flat)-1]}
			s.addCall(names, s.facts[0])
		} else if part.Stdin+part.Stdout != "" {
			s.facts = []string{flatten(part.Stdin), flatten(part.Stdout)}
			s.add("Input:"+s.facts[0]+"Output:"+s.facts[1], 0)
			s.addValue(s.facts[0])
			s.addValue(s.facts[1])
		}
		secrets = append(append(secrets, s), codeSecrets(s.origin, part.Code)...)
		if described.Name == language.Python {
			secrets = append(secrets, sourceSecrets(s.origin, part.Tests, names)...)
		} else {
			secrets = append(secrets, otherTestSecrets(described.Syntax, s.origin, part.Tests, names)...)
		}
	}
	return secrets, nil
}

// sourceSecrets makes a secret of each logical line of tests.
func sourceSecrets(origin, source string, names []string) []secret {
	var secrets []secret
	number, counted := 1, 0
	for line := range python.Lines(source) {
		number, counted = number+strings.Count(source[counted:line.Offset], "\n"), line.Offset
		if first := line.Tokens[0].Text; first == "import" || first == "from" {
			continue
		}
		s := secret{origin: fmt.Sprintf("%s line %d", origin, number)}
		s.addLine(line.Tokens, names)
		secrets = append(secrets, s)
	}
	return secrets
}

func (s *secret) addLine(tokens []python.Token, names []string) {
	least := minCode
	if tokens[0].Text == "assert" {
		// The message after a comma is no part of the claim.
		if comma := slices.IndexFunc(tokens, func(t python.Token) bool { return t.Depth == 0 && t.Text == "," }); comma > 0 {
			tokens = tokens[:comma]
		}
		s.add(join(tokens), minValue)
		tokens, least = tokens[1:], minValue
	}
	s.add(join(tokens), least)

	var opens []int
	for i, token := range tokens {
		switch {
		case token.IsString():
			s.addValue(flatten(token.Text))
		case strings.Contains("([{", token.Text):
			opens = append(opens, i)
		case strings.Contains(")]}", token.Text) && len(opens) > 0:
			open := opens[len(opens)-1]
			if opens = opens[:len(opens)-1]; len(opens) > maxNesting || !holdsData(tokens[open:i]) {
				continue
			}
			// Where the suite names no function, any call may be of the one under test.
			if open > 0 && tokens[open].Text == "(" && (slices.Contains(names, tokens[open-1].Text) || len(names) == 1 && len(opens) == 0) {
				s.addTested(append(slices.Clip(names), tokens[open-1].Text), strings.TrimSuffix(join(tokens[open+1:i]), ","), join(tokens[i+1:]))
			} else {
				s.addValue(join(tokens[open : i+1]))
			}
		}
	}
}

// maxNesting bounds how often one token is copied into fragments.
const maxNesting = 4

// addTested adds a call of the function under test, and the claim that follows it.
func (s *secret) addTested(names []string, arguments, claim string) {
	if claim != "" {
		s.add("("+arguments+")"+claim, minClaim)
		for _, name := range names {
			s.add(name+"("+arguments+")"+claim, minClaim)
		}
	}
	s.addCall(names, arguments)
	s.facts = append(s.facts, arguments)
	if expected, ok := strings.CutPrefix(claim, "=="); ok {
		s.facts = append(s.facts, expected)
	}
}

func holdsData(tokens []python.Token) bool {
	return slices.ContainsFunc(tokens, func(t python.Token) bool {
		return t.IsString() || t.Text[0] >= '0' && t.Text[0] <= '9' || slices.Contains([]string{"True", "False", "None", "]", "}"}, t.Text)
	})
}

func join(tokens []python.Token) string {
	var b strings.Builder
	for _, token := range tokens {
		b.WriteString(token.Text)
	}
	return flatten(b.String())
}

// codeSecrets makes a secret of each run of lines that is too long to be an idiom, and of the whole.
func codeSecrets(origin, source string) []secret {
	var lines []string
	for line := range python.Lines(source) {
		if first := line.Tokens[0]; !first.IsString() && !slices.Contains([]string{"import", "from", "def"}, first.Text) {
			lines = append(lines, join(line.Tokens))
		}
	}
	return lineSecrets(origin, lines)
}

func lineSecrets(origin string, lines []string) []secret {
	s := secret{origin: origin}
	s.add(strings.Join(lines, ""), minCode)
	for start := range lines {
		run := ""
		for end := start; end < len(lines) && len(run) < head; end++ {
			run += lines[end]
		}
		s.add(run, head)
	}
	return []secret{s}
}
