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
		"beside other syntax":    "PEM=\"-----BEGIN\nabc\n-----END\"\n[section]\n" + clean + "#LLM_MODEL=other\n",
		"set twice":              "LLM_MODEL=first\n" + clean,
	} {
		t.Run(name, func(t *testing.T) {
			values, err := parseEnvFile(".env", []byte(text))
			require.NoError(t, err)
			assert.Equal(t, "qwen é", values["LLM_MODEL"])
			assert.Equal(t, "sk-1", values["LLM_API_KEY"])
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
		values, err := parseEnvFile(".env", []byte("EARLIER=x\nASSAY_X="+raw))
		require.NoError(t, err, raw)
		assert.Equal(t, want, values["ASSAY_X"], raw)
	}
}

func TestBrokenSettingIsNamedByLineAndNotQuoted(t *testing.T) {
	for _, line := range []string{`LLM_API_KEY="secret`, `LLM_API_KEY secret`, `LLM_API_KEY: secret`} {
		_, err := parseEnvFile(".env", []byte("A=1\n"+line+"\n"))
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
		values, err := parseEnvFile(".env", []byte("ASSAY_X='"+want+"'\n"))
		require.NoError(t, err)
		assert.Equal(t, want, values["ASSAY_X"])
	})
}

func FuzzEnvFile(f *testing.F) {
	f.Add("export LLM_MODEL=\"a\" # b\r\nASSAY_HOME=${HOME}/x")
	f.Add("\xff\xfeA\x00=\x00\"\x00")
	f.Add("A=#\nB= #\nC='")
	f.Fuzz(func(t *testing.T, text string) {
		values, err := parseEnvFile(".env", []byte("LLM_MODEL=first\n"+text+"\nLLM_MODEL=last"))
		if err == nil {
			assert.Equal(t, "last", values["LLM_MODEL"], "no line may swallow the next")
		}
	})
}
