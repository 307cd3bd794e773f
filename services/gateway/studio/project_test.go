//go:build long

package studio_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/edit"
	"github.com/assay/assay/services/internal/testing/scripted"
)

const mergeProjectTests = `from merge import merge


def test_order():
    assert merge([(4, 5), (1, 2)]) == [(1, 2), (4, 5)]


def test_touching():
    assert merge([(1, 2), (2, 3)]) == [(1, 3)]


def test_inner():
    assert merge([(1, 9), (2, 3)]) == [(1, 9)]
`

func TestAProjectsRunShowsItsDiffAndTheTestsThatChanged(t *testing.T) {
	s := serve(t, scripted.Table(
		scripted.Rule{When: []string{"Review a change"}, Replies: []scripted.Reply{{Text: `{"findings": [{"severity": "high", "confidence": 0.9,
			"description": "No intervals now give None.", "reproducer": "from merge import merge\n\ndef test_none():\n    assert merge([]) == []"}]}`}}},
		scripted.Rule{When: []string{"test_inner"}, Replies: []scripted.Reply{{Text: "Keep the later end.\n\n" + edit.Diff("merge.py", mergeDraft, mergeCode)}}},
	))
	project := object{"name": "intervals", "files": []object{
		{"path": "pyproject.toml", "content": []byte("[project]\nname = 'merge'\nversion = '1'\n")},
		{"path": "merge.py", "content": []byte(mergeDraft)},
		{"path": "tests/test_merge.py", "content": []byte(mergeProjectTests)},
	}}
	changing := func(old, with, more string) object {
		return object{"project": project, "patch": object{"diff": []byte(edit.Diff("merge.py", mergeDraft, strings.Replace(mergeCode, old, with, 1)) + more)}}
	}
	bent := edit.Diff("tests/test_merge.py", mergeProjectTests, strings.Replace(mergeProjectTests, "[(1, 3)]", "[(1, 2), (2, 3)]  # <b>apart</b>", 1))
	body, err := json.Marshal(changing("start <=", "start <", bent))
	require.NoError(t, err)
	s.read(http.Post(s.URL+"/v1/projects/check", "application/json", bytes.NewReader(body)))
	review := s.run("/v1/projects/review", changing("return merged", "return merged or None", ""))
	fix := s.run("/v1/projects/fix", object{"project": project, "settings": object{"candidates": 1}})

	b := openTab(t, s.URL)
	views := []view{
		{"project", func(b *tab) {
			b.visit("/runs/1")
			b.see("tr", "tests/test_merge.py::test_touchingBrokenPassedFailed")
			b.see("tr", "tests/test_merge.py::test_innerFixedFailedPassed")
			b.see(".listing-head", "tests/test_merge.pyTests or their settings+1 −1")
			b.see("ins", "# <b>apart</b>")
			b.press("summary", "test_touching")
			b.see(".disclosed", "assert")
			b.press("#audit button", "")
			b.see("#audit", "The record holds")
		}},
		{"review-of-a-change", func(b *tab) {
			b.visit("/runs/" + review)
			b.see("li", "test_none: passed on the base, failed with the patch")
			b.see("ins", "return merged or None")
			b.press("#audit button", "")
			b.see("#audit", "The record holds")
		}},
		{"fix", func(b *tab) {
			b.visit("/runs/" + fix)
			b.see("tr", "test_innerFixed")
			b.see("ins", "max(end, merged[-1][1])")
			b.press("summary", "Selected")
			b.see(".disclosed", "Keep the later end.")
		}},
	}
	requireAccessible(t, b, views)
	if *screenshots != "" {
		shoot(t, b, views)
	}
}
