package judge_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
)

// outputs is an `inputs` observation. Each letter is an answer, and a dot is none.
func outputs(answers string) *corev1.Observation {
	observation := suite("inputs", "")
	for _, answer := range []byte(answers) {
		observation.GetTests().OutputDigests = append(observation.GetTests().GetOutputDigests(), 0, 0, 0, 0, 0, 0, 0, answer-'.')
	}
	return observation
}

func TestExamplesSelectsTheEarliestOfTheBest(t *testing.T) {
	response := rank(t, &judgev1.Spec{Rule: judgev1.Rule_RULE_EXAMPLES},
		entrant("none"), entrant("zero", suite("examples", "FF")), entrant("first", suite("examples", "PF")), entrant("second", suite("examples", "FP")))
	assert.Equal(t, []string{"first", "second", "zero", "none"}, response.GetRanking())
	assert.Equal(t, unverified, response.GetVerdict(), "a selection is not a verdict")
}

func TestAgreementScoresTestsPassedTimesTheRootOfTheGroup(t *testing.T) {
	var entrants []*judgev1.Entrant
	for i, outcomes := range []string{"FPP", "PFF", "PEF", "PFT", "PEE", "FFF"} {
		generated := suite("generated", outcomes)
		generated.GetTests().Weights = []int32{2, 1, 2}
		entrants = append(entrants, entrant(fmt.Sprint(i), generated))
	}
	response := rank(t, &judgev1.Spec{Rule: judgev1.Rule_RULE_AGREEMENT}, entrants...)
	assert.Equal(t, "1", response.GetSelectedId())
	for i, want := range []float64{3, 4, 4, 4, 4, 0} {
		assert.InDelta(t, want, response.GetStandings()[i].GetScore(), 1e-12)
	}
}

func TestAgreementBreaksTiesByTheAnswersToFailedTests(t *testing.T) {
	answering := func(id, answers string) *judgev1.Entrant {
		generated := suite("generated", "PF")
		generated.GetTests().OutputDigests = outputs(answers).GetTests().GetOutputDigests()
		return entrant(id, generated)
	}
	response := rank(t, &judgev1.Spec{Rule: judgev1.Rule_RULE_AGREEMENT}, answering("a", "xz"), answering("b", "xy"), answering("c", "xy"))
	assert.Equal(t, []string{"b", "c", "a"}, response.GetRanking())
}

func TestCandidatesThatGiveNoAnswerDoNotAgree(t *testing.T) {
	response := rank(t, &judgev1.Spec{Rule: judgev1.Rule_RULE_OUTPUTS},
		entrant("a", outputs("..")), entrant("b", outputs("..")), entrant("c", outputs("..")), entrant("d", outputs("xz")),
		entrant("e", outputs("xy")), entrant("f", outputs("wy")))
	assert.Equal(t, "e", response.GetSelectedId())
	assert.InDelta(t, 2.0/6, response.GetStandings()[4].GetScore(), 1e-12)
}

func TestConfidenceRisesWithEachKindOfEvidence(t *testing.T) {
	candidate := func(id, examples, generated, answers string) *judgev1.Entrant {
		return entrant(id, suite("examples", examples), suite("generated", generated), outputs(answers))
	}
	response := rank(t, &judgev1.Spec{Rule: judgev1.Rule_RULE_CONFIDENCE},
		candidate("fails an example", "PF", "PPPF", "abcd"), candidate("fails the tests", "PP", "FFFF", "abcd"),
		candidate("stands alone", "PP", "PPPF", "wxyz"), candidate("best", "PP", "PPPF", "abcd"), candidate("as good", "PP", "PPPF", "abcd"),
		entrant("no evidence"))
	assert.Equal(t, []string{"best", "as good"}, response.GetRanking()[:2])
	standings := response.GetStandings()
	assert.Less(t, standings[0].GetScore(), 0.5)
	assert.Greater(t, standings[3].GetScore(), 0.5)
	assert.Nil(t, standings[5].Score)
}

func TestNoSelectionRuleReadsAPrivateObservation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		letters := rapid.StringOfN(rapid.RuneFrom([]rune("PFE")), 0, 4, -1)
		spec := &judgev1.Spec{Rule: judgev1.Rule(rapid.Int32Range(4, 7).Draw(t, "rule")), Gates: []*judgev1.Gate{{Observation: "hidden"}}}
		var open, all []*judgev1.Entrant
		for i := range rapid.IntRange(1, 5).Draw(t, "entrants") {
			shown, whole := entrant(fmt.Sprint(i)), entrant(fmt.Sprint(i))
			for _, o := range []*corev1.Observation{
				suite("examples", letters.Draw(t, "examples")), suite("generated", letters.Draw(t, "generated")),
				outputs(letters.Draw(t, "answers")), suite("hidden", letters.Draw(t, "hidden")),
			} {
				o.Visibility = corev1.Visibility(rapid.Int32Range(0, 3).Draw(t, "visibility"))
				whole.Observations = append(whole.Observations, o)
				if o.GetVisibility() == corev1.Visibility_VISIBILITY_PUBLIC || o.GetVisibility() == corev1.Visibility_VISIBILITY_MODEL_WRITTEN {
					shown.Observations = append(shown.Observations, o)
				}
			}
			open, all = append(open, shown), append(all, whole)
		}
		require.True(t, proto.Equal(rank(t, spec, open...), rank(t, spec, all...)))
	})
}
