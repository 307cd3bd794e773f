package ask_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/mesh/meshtest"
)

// Three answers to "is it a leap year?" under three names. The two wrong ones agree with each other.
var (
	wrong      = scripted.Code("def leap(y):\n    return y % 4 == 0\nassert leap(2024)\nassert leap(2023) == False")
	alsoWrong  = scripted.Code("def isLeapYear(y):\n    return not y % 4", "assert isLeapYear(2000) == True\nassert function_name(2024)\nassert True")
	right      = scripted.Code(rightCode, "assert check_year(2024)\nassert check_year(1900) == False\nassert divides(2, 4)\nassert check_year(")
	threeNames = []scripted.Reply{wrong, right, alsoWrong}
)

const rightCode = "def divides(d, n):\n    return n % d == 0\n\n\ndef check_year(y):\n    return divides(400, y) or divides(4, y) and not divides(100, y)\n"

type harness struct {
	*meshtest.System
	endpoint *scripted.Server
	script   atomic.Pointer[scripted.Script]
}

func start(t *testing.T) *harness {
	h := &harness{}
	h.endpoint = scripted.Start(func(r scripted.Request) scripted.Reply { return (*h.script.Load())(r) })
	t.Cleanup(h.endpoint.Close)
	h.System = meshtest.Serve(t, config.Values{"LLM_BASE_URL": h.endpoint.URL, "LLM_MODEL": scripted.Model})
	return h
}

// ask returns the reply, and the prompts that this question caused.
func (h *harness) ask(t *testing.T, replies []scripted.Reply, tests ...string) (*orchestratorv1.RunInteractiveResponse, []scripted.Request, error) {
	h.script.Store(new(scripted.Sequence(replies...)))
	before := len(h.endpoint.Requests())
	response, err := orchestratorv1.NewAskServiceClient(h.API()).RunInteractive(t.Context(), &orchestratorv1.RunInteractiveRequest{Question: "Is it a leap year?", Tests: tests})
	return response, h.endpoint.Requests()[before:], err
}

func TestAsk(t *testing.T) {
	h := start(t)
	for name, test := range map[string]func(*testing.T){
		"pooled checks find the right one of three names": h.selfVerified,
		"tests are taken as people paste them":            h.pasted,
		"a broken test is named before any model call":    h.broken,
		"no private input reaches a later prompt":         h.privateInput,
		"a repair under a new name is kept":               h.repaired,
		"there is always an answer with a true label":     h.bestEffort,
		"the plain route has the documented shape":        h.plainRoute,
	} {
		t.Run(name, test)
	}
}

func (h *harness) selfVerified(t *testing.T) {
	response, prompts, err := h.ask(t, threeNames)
	require.NoError(t, err)
	assert.Equal(t, rightCode, response.GetFinalAnswer())
	assert.Equal(t, []string{"self_consistency", "Self-verified, no independent ground truth", "succeeded"},
		[]string{response.GetVerification(), response.GetLabel(), response.GetSession().GetStatus()})
	assert.Len(t, prompts, 3)

	require.Len(t, response.GetDisagreements(), 1)
	disagreement := response.GetDisagreements()[0]
	assert.Equal(t, "check_year(1900)", disagreement.GetInput())
	selected, other := disagreement.GetAnswers()[0], disagreement.GetAnswers()[1]
	assert.Equal(t, []any{"False", "True", 2}, []any{selected.GetValue(), other.GetValue(), len(other.GetCandidateIds())})

	settled, _, err := h.ask(t, threeNames, other.GetTest())
	require.NoError(t, err)
	assert.Equal(t, "Verified against your tests", settled.GetLabel())
	assert.NotContains(t, settled.GetFinalAnswer(), "divides", "the user's test outranks the model's checks")
}

func (h *harness) pasted(t *testing.T) {
	for name, tests := range map[string][]string{
		"asserts":     {"assert is_leap(2000)", "", "assert not is_leap(1900)"},
		"indented":    {"    assert is_leap(2000)\r\n    assert not is_leap(\r\n        1900)", "\tassert is_leap(4)"},
		"line a test": {"for y in (1900, 2100):", "    assert not is_leap(y)", "assert is_leap(", "  2000)"},
		"pytest": {
			"import pytest\nfrom years import is_leap\n\n@pytest.mark.parametrize('y', [2000, 2024])\ndef test_leap(y):\n    assert is_leap(y)\n",
			"  assert not is_leap(1900)",
		},
		"unittest": {"import unittest\nclass T(unittest.TestCase):\n    def test(self):\n        self.assertFalse(is_leap(1900))"},
		"check":    {"def check(candidate):\n    assert not candidate(1900)\ncheck(is_leap)"},
		"doctest":  {">>> is_leap(1900)\nFalse"},
	} {
		t.Run(name, func(t *testing.T) {
			response, prompts, err := h.ask(t, threeNames, tests...)
			require.NoError(t, err)
			assert.Equal(t, rightCode+"\n\nis_leap = check_year\n", response.GetFinalAnswer())
			assert.Equal(t, []string{"user_tests", "Verified against your tests"}, []string{response.GetVerification(), response.GetLabel()})
			assert.Len(t, prompts, 3)
			for _, attempt := range response.GetAttempts() {
				assert.Equal(t, attempt.GetIsSelected(), attempt.GetPassedHiddenTests().GetValue())
			}
		})
	}
}

func (h *harness) broken(t *testing.T) {
	for says, tests := range map[string][]string{
		"test 2, line 2":           {"assert f(1)", "assert f(2)\nassert f(3) =="},
		"nothing calls the answer": {"assert True"},
	} {
		_, prompts, err := h.ask(t, threeNames, tests...)
		require.ErrorContains(t, err, says)
		assert.Equal(t, codes.InvalidArgument, status.Code(err))
		assert.Empty(t, prompts)
	}
}

func (h *harness) privateInput(t *testing.T) {
	for name, body := range map[string]string{
		"message":    "raise ValueError(y)",
		"class name": "raise type(f'E{y}', (KeyError,), {})()",
		"output":     "print(y); print(y, file=__import__('sys').stderr); return y",
	} {
		t.Run(name, func(t *testing.T) {
			response, prompts, err := h.ask(t, []scripted.Reply{scripted.Code("def f(y):\n    " + body + "\nassert f(1) == 0")}, "assert secret_name(8675309) == 424242")
			require.NoError(t, err)
			assert.Equal(t, "exhausted", response.GetSession().GetStatus())
			require.Len(t, prompts, 5)
			assert.Contains(t, prompts[4].Prompt(), "passes 0 of 1 hidden tests")
			for _, prompt := range prompts {
				assert.NotRegexp(t, "8675309|424242|secret_name", string(prompt.Body))
			}
		})
	}
}

func (h *harness) repaired(t *testing.T) {
	response, _, err := h.ask(t, []scripted.Reply{wrong, wrong, wrong, {Text: "No idea."}, scripted.Code(rightCode)}, "assert not is_leap(1900)")
	require.NoError(t, err)
	assert.Contains(t, response.GetFinalAnswer(), "is_leap = check_year")
	assert.True(t, response.GetSession().GetRepaired())
}

func (h *harness) bestEffort(t *testing.T) {
	for _, c := range []struct {
		replies              []scripted.Reply
		tests                []string
		answer, method, says string
	}{
		{[]scripted.Reply{wrong, wrong, wrong, scripted.Code("def f(:")}, []string{"assert f(4)", "assert not f(1900)"}, "def leap", "user_tests", "passing 1 of 2"},
		{[]scripted.Reply{scripted.Code("def f(y):\n    return 0\nassert f(4)")}, nil, "def f", "self_consistency", "0 of the model's 1 checks"},
		{[]scripted.Reply{scripted.Code("def f(:"), scripted.Code(rightCode)}, nil, "def check_year", "none", "no tests"},
		{[]scripted.Reply{{Text: "I can't say."}}, nil, "", "none", "no Python code"},
	} {
		response, _, err := h.ask(t, c.replies, c.tests...)
		require.NoError(t, err)
		assert.Contains(t, response.GetFinalAnswer(), c.answer)
		assert.Equal(t, c.method, response.GetVerification())
		assert.True(t, strings.HasPrefix(response.GetLabel(), "Not verified"), response.GetLabel())
		assert.Contains(t, response.GetLabel(), c.says)
		assert.NotEqual(t, "succeeded", response.GetSession().GetStatus())
	}
}

func (h *harness) plainRoute(t *testing.T) {
	h.script.Store(new(scripted.Sequence(right)))
	reply, err := http.Post(h.URL+"/interactive/run", "application/json", bytes.NewBufferString(`{"question": "Leap year?", "tests": ["assert check_year(4)"]}`))
	require.NoError(t, err)
	defer reply.Body.Close()
	var body struct {
		Session struct {
			ID     int
			Status string
		}
		Attempts     []struct{ Phase string }
		FinalAnswer  string `json:"final_answer"`
		Verification string
	}
	require.NoError(t, json.NewDecoder(reply.Body).Decode(&body))
	assert.Positive(t, body.Session.ID)
	assert.Equal(t, []string{"succeeded", "candidate", rightCode, "user_tests"}, []string{body.Session.Status, body.Attempts[0].Phase, body.FinalAnswer, body.Verification})
}
