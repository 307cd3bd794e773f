package compat

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/testing/pgtest"
	"github.com/assay/assay/services/mesh/meshtest"
)

var save = flag.String("save", "", "write testdata/release-NAME from this checkout")

// commands make one run of each kind, and leave those with a budget unfinished. @ is the folder of inputs.
var commands = []string{
	"check @add.txt --tests @add_tests.txt",
	"check @add.txt --tests @add_tests.txt --same-cell",
	"check @program.txt --tests @cases.json",
	"check @add.txt --tests @calls.txt --reference @reference.txt",
	"score @samples.jsonl --dataset @tasks.jsonl --select confidence --generated-tests @generated.jsonl",
	"score @replies.jsonl --dataset @tasks.jsonl --extract",
	"run T/0 --dataset @tasks.jsonl --mode baseline",
	"run T/0 --dataset @tasks.jsonl --mode baseline --max-tool-calls 7",
	"run T/0 --dataset @tasks.jsonl --select confidence --repair hypotheses",
	"run T/0 --dataset @tasks.jsonl --mode reviewed",
	"ask Halve~a~number --test assert~two(6)~==~3",
	"review @add.txt --spec @spec.md --tests @add_tests.txt",
	"eval --dataset @tasks.jsonl --modes baseline,verified,reviewed --candidates 1 --trials 2 --out OUT/eval",
	"search knapsack --candidates 4 --drafts 2 --parallel 1 --seed 1 --out OUT/search",
	"verify @claim.json --problem knapsack --out RELEASE/record.json",
	"run T/0 --dataset @tasks.jsonl --mode reviewed --max-calls 2",
	"eval --dataset @tasks.jsonl --candidates 1 --trials 2 --concurrency 1 --max-calls 2 --out OUT/unfinished",
}

// TestSave is how a release is pinned: see docs/contributing.md.
func TestSave(t *testing.T) {
	if *save == "" {
		return
	}
	folder := "testdata/release-" + *save
	require.NoError(t, os.MkdirAll(folder+"/exports", 0o777))
	d := newDesk(t)
	spell := strings.NewReplacer("@", "testdata/inputs/", "~", " ", "OUT", t.TempDir(), "RELEASE", folder)
	for _, line := range commands {
		args := strings.Fields(line)
		for i := range args {
			args[i] = spell.Replace(args[i])
		}
		exit, stdout, stderr := d.try(args...)
		require.NotEqual(t, 2, exit, "%s\n%s%s", line, stdout, stderr)
		t.Logf("%s: exit %d\n%s", line, exit, stdout)
	}
	t.Run("reward", func(t *testing.T) { sendRollouts(t, meshtest.Start(t, d.values)) })

	for _, r := range d.runs() {
		export := filepath.Join(t.TempDir(), "export")
		d.assay("export", r.ID, "--out", export)
		var archive bytes.Buffer
		w := zip.NewWriter(&archive)
		require.NoError(t, w.AddFS(os.DirFS(export)))
		require.NoError(t, w.Close())
		writeFile(t, folder+"/exports/"+r.Kind+"-"+r.Number.String()+".zip", archive.Bytes())
	}
	writeFile(t, folder+"/assay.db.gz", readFile(t, filepath.Join(d.values["ASSAY_HOME"], "assay.db")))
	writeFile(t, folder+"/postgresql.sql.gz", dumpInPostgreSQL(d))
	for name, list := range surfaces {
		writeFile(t, filepath.Join(folder, name), []byte(strings.Join(list(t), "\n")+"\n"))
	}
}

func sendRollouts(t *testing.T, system *meshtest.System) {
	stream, err := orchestratorv1.NewRewardServiceClient(system.API()).Reward(t.Context())
	require.NoError(t, err)
	require.NoError(t, stream.Send(&orchestratorv1.RewardRequest{
		Target: &orchestratorv1.RewardRequest_Tests{Tests: "assert f() == 1"},
		Answer: &orchestratorv1.RewardRequest_Reply{Reply: "```python\ndef f():\n    return 1\n```"},
	}))
	require.NoError(t, stream.CloseSend())
	for err == nil {
		_, err = stream.Recv()
	}
	require.ErrorIs(t, err, io.EOF)
}

func dumpInPostgreSQL(d desk) []byte {
	backup, url := filepath.Join(d.TempDir(), "backup.db"), pgtest.URL(d)
	d.assay("backup", backup)
	d.values["ASSAY_DATABASE_URL"] = url
	d.assay("restore", backup)
	d.assay("migrate")
	dump, err := exec.Command(pgtest.Program(d, "pg_dump"), "--schema=assay", "--no-owner", url).Output()
	require.NoError(d, err)
	// Comments name the machine's build, and older versions of psql don't know \restrict.
	return regexp.MustCompile(`(?m)^(--|\\(un)?restrict ).*\n+`).ReplaceAll(dump, nil)
}

func writeFile(t *testing.T, path string, content []byte) {
	if filepath.Ext(path) == ".gz" {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := w.Write(content)
		require.NoError(t, err)
		require.NoError(t, w.Close())
		content = packed.Bytes()
	}
	require.NoError(t, os.WriteFile(path, content, 0o644))
}
