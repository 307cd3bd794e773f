package patches

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
)

// runs reads reports such as "a=P b=F | a=P b=P". A word in capitals is a fault, and one after ! is what a guard saw.
func runs(text string) (reports []*corev1.ProjectReport) {
	outcomes := map[string]string{"P": "passed", "F": "failed", "E": "error", "S": "skipped", "X": "xfailed", "-": "not run"}
	for run := range strings.SplitSeq(text, "|") {
		report := &corev1.ProjectReport{}
		for word := range strings.FieldsSeq(run) {
			if id, letter, isTest := strings.Cut(word, "="); isTest {
				file, _, _ := strings.Cut(id, "::")
				report.Tests = append(report.Tests, &corev1.ProjectTest{Id: id, Outcome: outcomes[letter], File: file})
			} else if word == "canary" {
				report.CanaryPassed = true
			} else if word[0] == '!' {
				report.Interference = append(report.Interference, word)
			} else {
				report.Fault = corev1.ProjectFault(corev1.ProjectFault_value["PROJECT_FAULT_"+word])
			}
		}
		reports = append(reports, report)
	}
	return reports
}

func TestAPatchIsJudgedAgainstItsBase(t *testing.T) {
	type rules = judgev1.JudgePatchRequest
	for _, c := range []struct {
		base, patched string
		rules         *rules
		verdict       corev1.Verdict
		reason        string
	}{
		{"a=P b=S", "a=P b=S", &rules{}, accepted, "0 broken, 0 fixed;"},
		{"a=P b=P c=P d=P", "a=F b=S c=X", &rules{}, rejected, "4 broken"},
		{"a=P b=S", "a=P b=F c=E", &rules{}, rejected, "2 broken"},
		{"a=P b=F c=F", "a=P b=P c=F", &rules{}, accepted, "1 fixed, 1 already failing"},
		{"a=P b=F", "a=P b=S", &rules{}, accepted, "0 fixed, 1 already failing"},
		{"a=P f.py=E", "a=P f.py::x=P f.py::y=F", &rules{}, accepted, "0 broken, 1 fixed, 1 already failing"},
		{"a=P b=P | a=P b=F", "a=P b=F | a=P b=F", &rules{}, accepted, "0 broken, 0 fixed, 1 flaky"},
		{"a=P b=P | a=P b=P", "a=P b=F | a=P b=P", &rules{}, accepted, "1 flaky"},
		{"a=P b=P c=P", "a=P b=E c=- STOPPED | a=P b=P c=P", &rules{}, rejected, "1 broken"},
		{"a=P", "STOPPED | a=P", &rules{}, rejected, "1 broken"},
		{"a=F", "a=F", &rules{}, unverified, "no test passed"},
		{"a=P", "BUILD", &rules{}, rejected, "does not build"},
		{"ENVIRONMENT", "ENVIRONMENT", &rules{}, unverified, "on the base, the environment"},
		{"BUILD", "BUILD", &rules{}, unverified, "on the base, the project does not build"},
		{"a=P", "a=P canary", &rules{}, rejected, "interferes"},
		{"a=P !x", "a=P !x !y", &rules{}, rejected, "interferes"},
		{"a=P | a=P !x", "a=P !x", &rules{}, accepted, "0 broken"},
		{"a=P f::b[1]=F", "a=P f::b[1]=F", &rules{MustPass: []string{"b"}}, rejected, "1 named and not passing"},
		{"a=P f::b=F", "a=P f::b=S", &rules{Keyword: "a or b"}, rejected, "1 named and not passing"},
		{"a=P f::bc=F", "a=P f::bc=F", &rules{Keyword: "b and not bc"}, accepted, "1 already failing"},
		{"f=E", "f::a=P f::b=S", &rules{MustPass: []string{"f"}}, accepted, "1 fixed"},
		{"f=E", "f::a=P f::b=F", &rules{MustPass: []string{"f"}}, rejected, "1 named and not passing"},
		{"a=P f=E", "a=P f::b=S", &rules{MustPass: []string{"f"}}, rejected, "1 named and not passing"},
		{"a=P", "a=P", &rules{MustPass: []string{"typo"}}, rejected, "1 named and not passing"},
		{"a=P b=F", "a=P b=P | a=P b=F", &rules{MustPass: []string{"b"}}, unverified, "must pass is flaky"},
		{"a=P f::b=P", "a=P", &rules{ReplacedFiles: []string{"f"}}, accepted, "0 broken"},
		{"a=P g::b=P", "a=P", &rules{ReplacedFiles: []string{"f"}}, rejected, "1 broken"},
		{"a=F b=P c=X", "a=P b=F c=X", &rules{MustPass: []string{"a", "c"}, OnlyNamed: true}, accepted, "1 fixed"},
		{"a=F b=P", "a=S b=P", &rules{MustPass: []string{"a"}, OnlyNamed: true}, rejected, "1 named and not passing"},
	} {
		c.rules.Base, c.rules.Patched = runs(c.base), runs(c.patched)
		judged := Judge(c.rules)
		assert.Equal(t, c.verdict, judged.GetVerdict(), "%s → %s", c.base, c.patched)
		assert.Contains(t, judged.GetReason(), c.reason, "%s → %s", c.base, c.patched)
	}
}

func TestAProjectIsJudgedAlone(t *testing.T) {
	for base, want := range map[string]corev1.Verdict{
		"a=P b=S c=X": accepted, "a=P b=F": rejected, "a=P f.py=E": rejected, "a=P canary": rejected, "a=P b=- STOPPED": rejected, "BUILD": rejected,
		"": unverified, "a=S": unverified, "ENVIRONMENT": unverified, "SILENT": unverified, "a=P b=- DEADLINE": unverified,
	} {
		assert.Equal(t, want, Judge(&judgev1.JudgePatchRequest{Base: runs(base)}).GetVerdict(), base)
	}
}

func TestAPatchsOwnTestsDecideNothing(t *testing.T) {
	judged := Judge(&judgev1.JudgePatchRequest{
		Base: runs("a=P b=P"), Patched: runs("a=F b=P"), OwnOnBase: runs("a=F b=P new=F")[0], OwnOnPatch: runs("a=P b=P new=P")[0],
	})
	assert.Equal(t, rejected, judged.GetVerdict())
	var claims []string
	for _, claim := range judged.GetClaims() {
		claims = append(claims, claim.GetId()+" "+claim.GetOnBase()+" "+claim.GetWithPatch())
	}
	assert.Equal(t, []string{"a failed passed", "new failed passed"}, claims)
}
