package verifier_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/testing/dockertest"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/mesh"
)

// A verdictCase is one entry of a file in testdata/cases.
type verdictCase struct {
	Name string
	// The candidate is Code or Package, and the suite is Tests or Files.
	Code, Tests    string
	Package, Files map[string]string
	Setup, Entry   string
	OwnEntry       string `yaml:"own_entry"`
	Requirements   []string
	Seconds        float64
	FailFast       bool `yaml:"fail_fast"`

	Outcomes, Cause, Builtin string
	// Message and Caveat are parts of what the execution must say.
	Message, Caveat string
	// SameCell is the outcomes in one cell, which with Alike are the same as in two.
	SameCell string `yaml:"same_cell"`
	Alike    bool
}

func TestVerdicts(t *testing.T) { testVerdicts(t, start(t, nil)) }

func TestVerdictsOnDocker(t *testing.T) { testVerdicts(t, start(t, dockertest.Values(t))) }

func testVerdicts(t *testing.T, h harness) {
	t.Run("humaneval", func(t *testing.T) { testHumanEvalFormat(t, h) })
	t.Run("boundary", func(t *testing.T) { testBoundary(t, h) })
	paths, err := filepath.Glob("testdata/cases/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		var cases []verdictCase
		decoder := yaml.NewDecoder(bytes.NewReader(data))
		decoder.KnownFields(true)
		require.NoError(t, decoder.Decode(&cases), path)
		topic := strings.TrimSuffix(filepath.Base(path), ".yaml")
		for _, c := range cases {
			t.Run(topic+"/"+c.Name, func(t *testing.T) {
				if topic == "pytest" {
					h.need(t, "pytest")
				}
				h.need(t, c.Requirements...)
				c.run(t, h)
			})
		}
	}
}

// need skips a test whose packages can't be installed.
func (h harness) need(t *testing.T, requirements ...string) {
	if len(requirements) == 0 {
		return
	}
	request := &sandboxv1.PrepareEnvironmentRequest{Environment: &sandboxv1.Environment{Requirements: requirements}}
	if _, err := sandboxv1.NewSandboxServiceClient(h.system.Conn(mesh.Sandbox)).PrepareEnvironment(t.Context(), request); err != nil {
		testenv.Missing(t, "%v", err)
	}
}

func (c verdictCase) run(t *testing.T, h harness) {
	if c.Files == nil {
		c.Files = map[string]string{"test_it.py": c.Tests}
	}
	suite := testFiles(c.Files)
	suite.Setup, suite.EntryPoint, suite.Requirements = c.Setup, c.Entry, c.Requirements
	ref := h.put(t, suite)
	candidate := &corev1.Candidate{Code: c.Code, Files: files(c.Package), EntryPoint: c.OwnEntry}
	options := &verifierv1.VerifyOptions{FailFast: c.FailFast, FullDetail: true, Limits: &corev1.Limits{CpuSeconds: c.Seconds}}

	e := h.verify(t, ref, candidate, options)
	require.Equal(t, c.Outcomes, e.GetTests().GetOutcomes(), "%v", e.GetDetail())
	assert.Equal(t, verdictOf(c.Outcomes), e.GetTests().GetVerdict())
	assert.False(t, e.GetSameCell())
	assert.Contains(t, e.GetDetail().GetMessage(), c.Message)
	assert.Contains(t, strings.Join(e.GetCaveats(), " "), c.Caveat)
	if c.Cause != "" {
		assert.Equal(t, "CAUSE_"+c.Cause, e.GetCause().String(), "%v", e.GetDetail())
	}
	if c.Builtin != "" {
		assert.Equal(t, c.Builtin, e.GetBuiltinException())
	}
	if c.Alike {
		c.SameCell = c.Outcomes
	}
	if c.SameCell != "" {
		options.SameCell = true
		e = h.verify(t, ref, candidate, options)
		assert.Equal(t, c.SameCell, e.GetTests().GetOutcomes(), "in one cell: %v", e.GetDetail())
		assert.True(t, e.GetSameCell())
		assert.Contains(t, strings.Join(e.GetCaveats(), " "), "could influence")
	}
}

func verdictOf(outcomes string) corev1.Verdict {
	switch {
	case strings.ContainsAny(outcomes, "FET"):
		return corev1.Verdict_VERDICT_REJECTED
	case strings.Contains(outcomes, "P") && !strings.Contains(outcomes, "U"):
		return corev1.Verdict_VERDICT_ACCEPTED
	}
	return corev1.Verdict_VERDICT_UNVERIFIED
}

type humanEvalRow struct {
	TaskID                   string `json:"task_id"`
	EntryPoint               string `json:"entry_point"`
	Prompt, Test, Completion string
	Expected                 bool
}

func readRows[Row any](t *testing.T, path string) []Row {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	var rows []Row
	for line := range bytes.Lines(data) {
		var row Row
		require.NoError(t, json.Unmarshal(line, &row))
		rows = append(rows, row)
	}
	return rows
}

func testHumanEvalFormat(t *testing.T, h harness) {
	tasks := map[string]humanEvalRow{}
	for _, task := range readRows[humanEvalRow](t, "testdata/verdicts/tasks.jsonl") {
		tasks[task.TaskID] = task
	}
	samples := readRows[humanEvalRow](t, "testdata/verdicts/samples.jsonl")
	require.Len(t, samples, 30)
	for _, sample := range samples {
		t.Run(sample.TaskID, func(t *testing.T) {
			task := tasks[sample.TaskID]
			suite := testFiles(map[string]string{"tests.py": task.Test})
			suite.Setup, suite.EntryPoint, suite.Limits = task.Prompt, task.EntryPoint, &corev1.Limits{CpuSeconds: 0.5}
			want := corev1.Verdict_VERDICT_REJECTED
			if sample.Expected {
				want = corev1.Verdict_VERDICT_ACCEPTED
			}
			own, inTwoCells := h.putTwice(t, suite)
			e := h.verify(t, own, code(task.Prompt+sample.Completion), nil)
			assert.Equal(t, want, e.GetTests().GetVerdict(), "%v", e.GetDetail())
			assert.Equal(t, gist(h.verify(t, inTwoCells, code(task.Prompt+sample.Completion), nil)), gist(e))
		})
	}
}
