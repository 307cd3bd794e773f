package leaks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/language/python"
)

// otherTestSecrets makes a secret of each line of tests that holds data. Names, literals and brackets
// are near enough to Python's for its tokens to serve.
func otherTestSecrets(syntax language.Syntax, origin, source string, names []string) (secrets []secret) {
	const importLine language.Pattern = `^\s*(?:#|import\b|"[\w./-]+"\s*$)|\brequire\(`
	for number, text := range strings.Split(syntax.WithoutComments(source), "\n") {
		for line := range python.Lines(strings.TrimRight(strings.TrimSpace(text), ";,")) {
			if s := (secret{origin: fmt.Sprintf("%s line %d", origin, number+1)}); !importLine.In(text) && slices.ContainsFunc(line.Tokens, isData) {
				s.addLine(line.Tokens, names)
				secrets = append(secrets, s)
			}
		}
	}
	return secrets
}

func isData(token python.Token) bool {
	return token.IsString() || token.Text[0] >= '0' && token.Text[0] <= '9'
}

// otherCodeSecrets takes the code whole, and without the imports, signatures and last braces that any answer would have.
func otherCodeSecrets(origin, source string) []secret {
	const frame language.Pattern = `(?m)^(?:\s*(?:#include|import|package|use|using)\b.*|\S.*\{\s*)$|[\s}]*\z`
	var secrets []secret
	for _, text := range []string{source, frame.Regexp().ReplaceAllString(source, "")} {
		var lines []string
		for line := range strings.Lines(text) {
			lines = append(lines, flatten(line))
		}
		secrets = append(secrets, lineSecrets(origin, lines)...)
	}
	return secrets
}
