package examples

import (
	"regexp"
	"strings"
	"sync"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

var (
	// sampleHeading matches "Input", "-----Sample Output 1-----", "### Example input:" and the like.
	sampleHeading = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^[-#*= ]*((?:sample|example) )?(input|output) ?#?\d*[-:*= ]*$`)
	})
	examplesHeading = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^[-#*= ]*(?:examples?|samples?) ?#?\d*[-:*= ]*$`)
	})
	otherHeading = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:-{3,} ?[a-z].*-{3,}|#+ [a-z]{3}.*|\**(?:notes?|explanation)\b.*)$`)
	})
)

// FindStdio returns the sample runs in the statement of a program. An "Input" that comes before
// any heading of examples describes the format, and is none.
func FindStdio(spec string) []*verifierv1.StdioCase {
	var (
		cases      []*verifierv1.StdioCase
		into       *string
		inExamples bool
	)
	for line := range strings.Lines(spec) {
		trimmed := strings.TrimSpace(line)
		match := sampleHeading().FindStringSubmatch(trimmed)
		isSample := match != nil && (inExamples || match[1] != "")
		switch {
		case isSample && strings.EqualFold(match[2], "input"):
			cases = append(cases, &verifierv1.StdioCase{})
			into = &cases[len(cases)-1].Stdin
		case isSample && len(cases) > 0:
			into = &cases[len(cases)-1].Stdout
		case examplesHeading().MatchString(trimmed):
			into, inExamples = nil, true
		case otherHeading().MatchString(trimmed):
			into = nil
		case into == nil || strings.HasPrefix(trimmed, "```") || trimmed == "" && *into == "":
		case trimmed == "" && into == &cases[len(cases)-1].Stdout:
			// Prose often follows an output with only a blank line between.
			into = nil
		default:
			*into += line
		}
	}
	var whole []*verifierv1.StdioCase
	for _, c := range cases {
		if c.GetStdout() != "" {
			c.Stdin, c.Stdout = strings.TrimRight(c.GetStdin(), "\n")+"\n", strings.TrimRight(c.GetStdout(), "\n")+"\n"
			whole = append(whole, c)
		}
	}
	return whole
}
