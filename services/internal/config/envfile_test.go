package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func read(file source) *Reader { return (&Settings{sources: []source{file}}).Read() }

func TestEnvFileAsPeopleSaveIt(t *testing.T) {
	const clean = "LLM_MODEL=qwen é\nLLM_API_KEY=sk-1\n"
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
		encoded, err := unicode.UTF16(order, mark).NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	for name, text := range map[string]string{
		"clean":                  clean,
		"BOM":                    "\ufeff" + clean,
		"CRLF":                   strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                     strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16LE":               utf16(unicode.LittleEndian, unicode.UseBOM, clean),
		"UTF-16BE":               utf16(unicode.BigEndian, unicode.UseBOM, clean),
		"appended by PowerShell": "LLM_MODEL=qwen é\n" + utf16(unicode.LittleEndian, unicode.IgnoreBOM, "LLM_API_KEY=sk-1\r\n"),
		"shell":                  "# models\n\n  export LLM_MODEL = \"qwen é\" # small\nexport LLM_API_KEY='sk-1'",
		"beside other syntax":    "LLM_PROMPT=\"-----BEGIN\nabc\n-----END\"\n[section]\n" + clean + "#LLM_MODEL=other\n",
		"set twice":              "LLM_MODEL=first\n" + clean,
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), ".env")
			require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
			file, err := readEnvFile(path)
			require.NoError(t, err)
			r := read(file)
			assert.Equal(t, "qwen é", r.text("LLM_MODEL"))
			assert.Equal(t, "sk-1", r.text("LLM_API_KEY"))
			assert.NoError(t, r.Err())
		})
	}
}

func TestEnvValues(t *testing.T) {
	t.Setenv("OUTER", "/srv")
	for raw, want := range map[string]string{
		``:                       "",
		` # not set yet`:         "",
		`pa$SWORD$1`:             "pa$SWORD$1",
		`$2b$UNSET`:              "$2b$UNSET",
		`a#b`:                    "a#b",
		`${OUTER}/${EARLIER}`:    "/srv/x",
		`$OUTER/data`:            "/srv/data",
		`'${OUTER}'`:             "${OUTER}",
		`C:\new\python.exe`:      `C:\new\python.exe`,
		`"C:\new\python.exe"`:    `C:\new\python.exe`,
		`postgres://u:p@h/d?a=b`: "postgres://u:p@h/d?a=b",
	} {
		r := read(parseEnvFile(".env", "EARLIER=x\nASSAY_X="+raw))
		assert.Equal(t, want, r.text("ASSAY_X"), raw)
		assert.NoError(t, r.Err(), raw)
	}
}

func TestBrokenSettingIsNamedByLineAndNotQuoted(t *testing.T) {
	for _, line := range []string{`LLM_API_KEY="secret`, `LLM_API_KEY secret`, `LLM_API_KEY: secret`} {
		r := read(parseEnvFile(".env", "A=1\n"+line+"\n"))
		assert.Empty(t, r.text("LLM_API_KEY"))
		err := r.Err()
		require.ErrorContains(t, err, ".env:2", line)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestEnvFileThatIsAFolderOrTooLarge(t *testing.T) {
	_, err := Load(t.TempDir())
	require.NoError(t, err)

	path := filepath.Join(t.TempDir(), ".env")
	require.NoError(t, os.WriteFile(path, make([]byte, maxEnvFileBytes+1), 0o600))
	_, err = Load(path)
	require.ErrorContains(t, err, "larger than 1 MiB")
}

func TestQuotedValuesSurvive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.StringMatching(`[ -&(-\[\]-~é]*`).Draw(t, "value")
		got, _ := parseEnvFile(".env", "ASSAY_X='"+want+"'\n").lookup("ASSAY_X")
		assert.Equal(t, want, got)
	})
}

func FuzzEnvFile(f *testing.F) {
	f.Add("export LLM_MODEL=\"a\" # b\r\nASSAY_HOME=${HOME}/x")
	f.Add("\xff\xfeA\x00=\x00\"\x00")
	f.Add("A=#\nB= #\nC='")
	f.Fuzz(func(t *testing.T, text string) {
		r := read(parseEnvFile(".env", "LLM_MODEL=first\n"+text+"\nLLM_MODEL=last"))
		assert.Equal(t, "last", r.text("LLM_MODEL"), "no line may swallow the next")
	})
}
