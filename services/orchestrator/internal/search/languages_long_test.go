//go:build long

package search_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/internal/testing/testenv"
)

// Each program writes the public file's number, with a digit after it.
var digitPrograms = map[string]string{
	"c":          "#include <stdio.h>\nint main(void) {\n  int n;\n  fscanf(fopen(\"n.txt\", \"r\"), \"%d\", &n);\n  fprintf(fopen(\"a.json\", \"w\"), \"%d%d\", n, 5);\n}\n",
	"cpp":        "#include <fstream>\nint main() {\n  int n;\n  std::ifstream(\"n.txt\") >> n;\n  std::ofstream(\"a.json\") << n << 5;\n}\n",
	"go":         "package main\n\nimport \"os\"\n\nfunc main() {\n\tn, _ := os.ReadFile(\"n.txt\")\n\tos.WriteFile(\"a.json\", append(n, '0'+5), 0o600)\n}\n",
	"java":       "import java.nio.file.*;\npublic class Main {\n  public static void main(String[] a) throws Exception {\n    Files.writeString(Path.of(\"a.json\"), Files.readString(Path.of(\"n.txt\")) + 5);\n  }\n}\n",
	"javascript": "const fs = require('fs');\nfs.writeFileSync('a.json', fs.readFileSync('n.txt', 'ascii') + 5);\n",
	"typescript": "import * as fs from 'fs';\nconst digit: number = 5;\nfs.writeFileSync('a.json', fs.readFileSync('n.txt', 'ascii') + digit);\n",
	"rust":       "use std::fs;\nfn main() {\n    fs::write(\"a.json\", format!(\"{}{}\", fs::read_to_string(\"n.txt\").unwrap(), 5)).unwrap();\n}\n",
}

func TestCandidatesInEachLanguage(t *testing.T) {
	require.Len(t, digitPrograms, len(language.Names())-1)
	for name, program := range digitPrograms {
		t.Run(name, func(t *testing.T) {
			described, err := language.Named(name)
			require.NoError(t, err)
			testenv.Program(t, described.Toolchain.Programs[0])
			whole := func(code string) scripted.Reply { return scripted.Reply{Text: "```" + name + "\n" + code + "```"} }
			l := newLab(t, scripted.Sequence(whole("// The same.\n"+program), replaces("5", "7 7"), replaces("7 7", "7")))
			source := upload("artifact: {path: a.json}\n"+maximizeA, "def verify(artifact, context):\n    return {'a': artifact}")
			source.Files = append(source.Files, &corev1.File{Path: "public/n.txt", Content: []byte("4")})
			search := l.start(&orchestratorv1.StartSearchRequest{
				Problem: source, Settings: inTurn(3), Starts: []*verifierv1.StartingProgram{{Name: "mine" + described.Endings[0], Code: program}},
			})
			require.Equal(t, "start improve:s1 improve:s1 debug:c2", lineage(search), search.GetRun().GetMessage(), search.GetCandidates())
			require.Equal(t, "s1", search.GetCandidates()[1].GetSameAs())
			require.Equal(t, "the best of 4 candidates is c3, with a = 47", search.GetRun().GetMessage())
			require.Contains(t, l.prompt(0), "Write a whole "+described.Title+" program")
			require.NotContains(t, l.prompt(0), "ython")
			require.Regexp(t, "(?is)The failure:.*(error|expected)", l.prompt(2))
			l.requireAudits(search)
		})
	}
}
