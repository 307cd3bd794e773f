package onecell

import (
	"strconv"
	"strings"
	"unsafe"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/verifier/internal/compare"
)

// programs are runs of the code on stdin.
type programs struct {
	*verifierv1.Stdio
	each float64
}

// Programs returns a suite's cases as tests, each of which has so many seconds.
func Programs(suite *verifierv1.Stdio, seconds float64) Tests { return programs{suite, seconds} }

func (p programs) count() int { return len(p.GetCases()) }

func (p programs) question(index int) ([]byte, bool) {
	return view(p.GetCases()[index].GetStdin()), true
}

func (p programs) seconds(int) float64 { return p.each }

func (p programs) appeal(index int, output []byte) [][]byte {
	return [][]byte{view(p.GetCases()[index].GetStdin()), view(p.GetCases()[index].GetStdout()), output}
}

func (p programs) judge(index int, output []byte, _ []string) Finding {
	switch {
	case p.GetChecker() != "":
		return Finding{Outcome: appealed}
	case compare.Output(p.Stdio, p.GetCases()[index].GetStdout(), decode(output)):
		return passed
	}
	return wrong("")
}

func (p programs) digest(output []byte) []byte { return compare.OutputDigest(p.Stdio, decode(output)) }

func (p programs) describe(index int, output []byte) *corev1.TestDetail {
	given := p.GetCases()[index]
	return &corev1.TestDetail{
		Id: "case " + strconv.Itoa(index+1), Input: given.GetStdin(), Expected: given.GetStdout(), Actual: string(output[:min(len(output), 8*mostText)]),
	}
}

func decode(output []byte) string { return strings.ToValidUTF8(string(output), "\uFFFD") }

// view spares a copy of a text that may be large. Nothing writes to it.
func view(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }
