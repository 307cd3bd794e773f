package audit_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/cli"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/mesh/meshtest"
)

// The replies are scripted. The first is wrong on accents, which only the hidden tests try.
const (
	naiveSlugify = "import re\n\ndef slugify(title):\n    return re.sub(r'[^a-z0-9]+', '-', title.lower()).strip('-')"
	rightSlugify = "import re, unicodedata\n\ndef slugify(title):\n" +
		"    plain = ''.join(c for c in unicodedata.normalize('NFD', title) if not unicodedata.combining(c))\n" +
		"    return re.sub(r'[^a-z0-9]+', '-', plain.lower()).strip('-')"
	finding = `{"findings": [{"description": "accents <é> are lost", "severity": "medium", "confidence": 0.7, "reproducer": "assert slugify('é') == 'e'"}]}`
)

// user runs commands against one ASSAY_HOME.
type user struct {
	t        *testing.T
	values   config.Values
	settings *config.Settings
}

func newUser(t *testing.T) *user {
	model := scripted.Start(func(request scripted.Request) scripted.Reply {
		switch prompt := request.Prompt(); {
		case strings.Contains(prompt, `"findings"`):
			return scripted.Reply{Text: finding}
		case strings.Contains(prompt, "title.lower()"):
			return scripted.Code(rightSlugify)
		}
		return scripted.Code(naiveSlugify)
	})
	t.Cleanup(model.Close)
	values := config.Values{"ASSAY_HOME": t.TempDir(), "LLM_BASE_URL": model.URL, "LLM_MODEL": "scripted", "LLM_API_KEY": "scripted"}
	return &user{t: t, values: values, settings: meshtest.Settings(t, values)}
}

func (u *user) assay(args ...string) (exit int, stdout, stderr string) {
	var out, errs bytes.Buffer
	exit = cli.Run(context.Background(), args, cli.Process{Stdout: &out, Stderr: &errs, Settings: u.settings})
	return exit, out.String(), errs.String()
}

// export runs a command in a fresh home, and exports the run that it made.
func (u *user) export(args ...string) string {
	u.t.Helper()
	exit, stdout, stderr := u.assay(args...)
	require.Less(u.t, exit, 2, stdout+stderr)
	folder := filepath.Join(u.t.TempDir(), "export")
	exit, _, stderr = u.assay("export", "1", "--out", folder)
	require.Zero(u.t, exit, stderr)
	exit, stdout, stderr = u.assay("audit", "1")
	require.Zero(u.t, exit, stdout+stderr)
	return folder
}

// auditFolder audits an export in a home that has no database, and must still have none afterwards.
func auditFolder(t *testing.T, folder string) *orchestratorv1.Audit {
	t.Helper()
	home := t.TempDir()
	stranger := &user{t: t, settings: meshtest.Settings(t, config.Values{"ASSAY_HOME": home})}
	exit, stdout, stderr := stranger.assay("audit", folder, "--json")
	result := &orchestratorv1.Audit{}
	require.NoError(t, protojson.Unmarshal([]byte(stdout), result), stdout+stderr)
	require.Equal(t, result.GetVerdict() != corev1.Verdict_VERDICT_ACCEPTED, exit == 1, stdout)
	left, err := os.ReadDir(home)
	require.NoError(t, err)
	require.Empty(t, left)
	return result
}

func requireClean(t *testing.T, folder string) {
	t.Helper()
	result := auditFolder(t, folder)
	require.Equal(t, corev1.Verdict_VERDICT_ACCEPTED, result.GetVerdict(), protojson.Format(result))
}

// requireFinding passes if a check made a finding at a key or in a file, in words that hold text.
func requireFinding(t *testing.T, result *orchestratorv1.Audit, check, place, text string) {
	t.Helper()
	require.Equal(t, corev1.Verdict_VERDICT_REJECTED, result.GetVerdict())
	require.True(t, slices.ContainsFunc(result.GetFindings(), func(f *orchestratorv1.AuditFinding) bool {
		return f.GetCheck() == check && (f.GetKey() == place || f.GetFile() == place) && strings.Contains(f.GetMessage(), text)
	}), "no %s finding at %s with %q in %s", check, place, text, protojson.Format(result))
}

func copyOf(t *testing.T, folder string) string {
	t.Helper()
	to := t.TempDir()
	require.NoError(t, os.CopyFS(to, os.DirFS(folder)))
	return to
}

func edit(t *testing.T, name string, change func(string) string) {
	t.Helper()
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	changed := change(string(content))
	require.NotEqual(t, string(content), changed, "the edit changed nothing")
	require.NoError(t, os.WriteFile(name, []byte(changed), 0o644))
}

// editEvent changes the line of one event. An empty line drops it.
func editEvent(t *testing.T, folder, key string, change func(string) string) {
	t.Helper()
	edit(t, filepath.Join(folder, "events.jsonl"), func(text string) string {
		lines := strings.SplitAfter(text, "\n")
		for i, line := range lines {
			if strings.Contains(line, fmt.Sprintf(`,"key":%q,"type":`, key)) {
				lines[i] = change(line)
			}
		}
		return strings.Join(lines, "")
	})
}

func replacing(from, to string) func(string) string {
	return func(text string) string { return strings.Replace(text, from, to, 1) }
}

func dropping(string) string { return "" }

// rechain numbers and hashes a run's events anew by the formula in docs/record.md, as a careful forger would.
func rechain(t *testing.T, folder string) {
	t.Helper()
	digest := func(fields ...any) string {
		hash := sha256.New()
		for _, field := range fields {
			fmt.Fprintf(hash, "%d:%v,", len(fmt.Sprint(field)), field)
		}
		return hex.EncodeToString(hash.Sum(nil))
	}
	entry := &evidencev1.Run{}
	content, err := os.ReadFile(filepath.Join(folder, "run.json"))
	require.NoError(t, err)
	require.NoError(t, protojson.Unmarshal(content, entry))
	oldHead := entry.GetHead()
	entry.Head, entry.EventCount = digest("assay.run.v1", entry.GetId(), entry.GetKind(), entry.GetSubject(), entry.GetParentId()), 0

	edit(t, filepath.Join(folder, "events.jsonl"), func(text string) string {
		var out strings.Builder
		for line := range strings.Lines(text) {
			var event struct {
				Seq             int
				Key, Type, Hash string
				Time            time.Time
				Status, Payload json.RawMessage
			}
			require.NoError(t, json.Unmarshal([]byte(line), &event))
			s := &corev1.RunStatus{}
			if event.Status != nil {
				require.NoError(t, protojson.Unmarshal(event.Status, s))
				entry.Status = s
			}
			entry.EventCount++
			entry.Head = digest(entry.GetHead(), entry.GetEventCount(), event.Key, event.Type, string(event.Payload),
				int(s.GetState()), int(s.GetVerdict()), int(s.GetFailureKind()), s.GetMessage(), event.Time.UnixMicro())
			line = strings.Replace(line, fmt.Sprintf(`{"seq":%d,`, event.Seq), fmt.Sprintf(`{"seq":%d,`, entry.GetEventCount()), 1)
			out.WriteString(strings.Replace(line, event.Hash, entry.GetHead(), 1))
		}
		return out.String() + "\n"
	})
	require.NoError(t, os.WriteFile(filepath.Join(folder, "run.json"), []byte(protojson.Format(entry)), 0o644))
	for _, name := range []string{"export.json", "README.md"} {
		if name := filepath.Join(folder, name); entry.GetParentId() == "" {
			edit(t, name, replacing(oldHead, entry.GetHead()))
		}
	}
}

// requireEveryEventMatters drops each event in turn, and then empties it, under a new chain.
func requireEveryEventMatters(t *testing.T, folder string) {
	content, err := os.ReadFile(filepath.Join(folder, "events.jsonl"))
	require.NoError(t, err)
	emptying := func(line string) string { return line[:strings.Index(line, `,"payload":`)] + `,"payload":{}}` + "\n" }
	for line := range strings.Lines(string(content)) {
		var event struct{ Key string }
		require.NoError(t, json.Unmarshal([]byte(line), &event))
		for i, change := range []func(string) string{dropping, emptying} {
			if i == 1 && strings.HasPrefix(event.Key, "began/") {
				continue // it holds only a version
			}
			forged := copyOf(t, folder)
			editEvent(t, forged, event.Key, change)
			rechain(t, forged)
			assert.True(t, slices.ContainsFunc(auditFolder(t, forged).GetFindings(), func(f *orchestratorv1.AuditFinding) bool {
				return f.GetCheck() != "files" || event.Key == "completed" // which only leaves a run unfinished
			}), "change %d of %s went unseen", i, event.Key)
		}
	}
}

// tampering is an edit of one event, and the finding that must name it even under a new chain.
type tampering struct {
	name, key          string
	change             func(string) string
	check, place, text string
}

func requireFound(t *testing.T, folder string, cases []tampering) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			forged := copyOf(t, folder)
			editEvent(t, forged, c.key, c.change)
			plain := auditFolder(t, forged)
			require.Equal(t, "chain", plain.GetFindings()[0].GetCheck())
			require.Contains(t, []string{c.key, ""}, plain.GetFindings()[0].GetKey())
			require.NotZero(t, plain.GetFindings()[0].GetSeq())

			rechain(t, forged)
			careful := auditFolder(t, forged)
			require.Zero(t, careful.GetChecks()[0].GetFailed(), protojson.Format(careful))
			requireFinding(t, careful, c.check, c.place, c.text)
		})
	}
}
