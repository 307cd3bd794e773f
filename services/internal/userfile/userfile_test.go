package userfile_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"pgregory.net/rapid"

	"github.com/assay/assay/services/internal/userfile"
)

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func TestRowsAreTheSameHoweverSaved(t *testing.T) {
	encodings := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
	}
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.MapOf(rapid.String(), rapid.String()), 1, 5).Draw(t, "rows")
		indent := rapid.Bool().Draw(t, "indent")
		var lines []string
		for _, row := range want {
			line, _ := json.Marshal(row)
			if indent {
				line, _ = json.MarshalIndent(row, "", "\t")
			}
			lines = append(lines, string(line))
		}
		text := rapid.SampledFrom([]string{
			strings.Join(lines, "\n"), "\n" + strings.Join(lines, "\n \n") + "\n\n", "[" + strings.Join(lines, ",\n") + "]\n",
		}).Draw(t, "layout")
		text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end"))
		data, err := rapid.SampledFrom(encodings).Draw(t, "encoding").NewEncoder().Bytes([]byte(text))
		require.NoError(t, err)
		if rapid.Bool().Draw(t, "gzip") {
			data = gzipped(data)
		}

		rows, err := userfile.Rows("f", data)
		require.NoError(t, err)
		require.Len(t, rows, len(want))
		for i, row := range rows {
			var got map[string]string
			require.NoError(t, row.Decode(&got))
			require.Equal(t, want[i], got)
			require.Len(t, row.Fields(), len(want[i]))
		}
	})
}

func TestBrokenFilesAreNamedByLine(t *testing.T) {
	for content, want := range map[string]string{
		"{\"a\":1}\n\n{\"a\":\"x\n{\"a\":2}\n":   "f:3: not valid JSON: the row is cut off",
		"{\"a\":1}\n{\"a\":1\n{\"a\":2}\n":       "f:2: not valid JSON: the row is cut off",
		"{\"a\":1}\r\n{'a':1}\r\n":               "f:2: not valid JSON at byte 2",
		"[\n{\n\"a\": 1,\n\"b\": oops\n}\n]":     "f:4: not valid JSON",
		"[{\"a\":1},\n":                          "f:1: the JSON array that starts here never ends",
		"{\"a\":1}\n[1]\n":                       "f:2: expected a JSON object",
		"{\"a\":1NaN}":                           "f:1: not valid JSON",
		"{}\n{\"a\":\"caf\xe9\"}":                "f:2: byte 0xe9 is not UTF-8",
		"PK\x03\x04":                             "f: is a zip archive",
		"\xff\xfe{\x00}":                         "ends in the middle of a character",
		string(gzipped([]byte("{}\n{}\n"))[:20]): "f: is a damaged or cut-off gzip file",
	} {
		_, err := userfile.Rows("f", []byte(content))
		require.ErrorContains(t, err, want)
		require.Equal(t, codes.InvalidArgument, status.Code(err))
	}
}

func TestRowsSpanChunks(t *testing.T) {
	row := "{\r\n\"a\": NaN,\r\n\"b\": \"" + strings.Repeat("é", 5000) + "\"\r\n}\r\n,"
	text := "[" + strings.Repeat(row, 100)
	rows, err := userfile.Rows("f", gzipped([]byte(text+"]")))
	require.NoError(t, err)
	require.Len(t, rows, 100)
	for i, row := range rows {
		require.Equal(t, 1+4*i, row.Line)
		require.Equal(t, "NaN", string(row.Fields()[0].Raw))
	}
	_, err = userfile.Rows("f", []byte(text+"\xff"))
	require.ErrorContains(t, err, "f:401: byte 0xff")
}

func TestFieldsKeepOrderAndBareNumbers(t *testing.T) {
	rows, err := userfile.Rows("f", []byte(`{"z": [NaN, -Infinity], "id" : 7.0 , "s":"a NaN\"}", "n":NaN}`))
	require.NoError(t, err)
	require.Equal(t, []userfile.Field{
		{Name: "z", Raw: []byte("[NaN, -Infinity]")}, {Name: "id", Raw: []byte("7.0")},
		{Name: "s", Raw: []byte(`"a NaN\"}"`)}, {Name: "n", Raw: []byte("NaN")},
	}, rows[0].Fields())

	var row struct {
		ID userfile.ID
		S  string
	}
	require.NoError(t, rows[0].Decode(&row))
	require.Equal(t, userfile.ID("7"), row.ID)
	require.Equal(t, `a NaN"}`, row.S)
	var wrong struct {
		Z string `json:"z"`
	}
	require.EqualError(t, rows[0].Decode(&wrong), `f:1: "z" must be a string, not a JSON array`)
}

func TestReadTreeLeavesOutClutter(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"b/c.py", "a.py", ".env", "b/__pycache__/c.pyc", "venv/pyvenv.cfg", "venv/x.py"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(name), 0o644))
	}
	require.NoError(t, os.Symlink(root, filepath.Join(root, "b", "loop")))
	files, err := userfile.ReadTree(root)
	require.NoError(t, err)
	require.Len(t, files, 2)
	require.Equal(t, "a.py", files[0].GetPath())
	require.Equal(t, "b/c.py", files[1].GetPath())
}

func TestOversizedFileIsRefusedUnread(t *testing.T) {
	name := filepath.Join(t.TempDir(), "big")
	require.NoError(t, os.WriteFile(name, nil, 0o644))
	require.NoError(t, os.Truncate(name, userfile.MaxBytes+1))
	_, err := userfile.Read(name)
	require.ErrorContains(t, err, "limit of 192 MiB")
}

func TestDataset(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("mbpp", 0o755))
	require.NoError(t, os.WriteFile("mbpp/t.jsonl", []byte("{}"), 0o644))

	named, err := userfile.Dataset("mbpp:test")
	require.NoError(t, err)
	require.Equal(t, []string{"mbpp", "test"}, []string{named.GetName(), named.GetSplit()})
	require.Empty(t, named.GetFiles())

	folder, err := userfile.Dataset("./mbpp:train")
	require.NoError(t, err)
	require.Len(t, folder.GetFiles(), 1)
	require.Equal(t, "train", folder.GetSplit())

	_, err = userfile.Dataset("humanevl")
	require.ErrorContains(t, err, "the named data sets are humaneval,")
}

func FuzzRows(f *testing.F) {
	for _, seed := range []string{`{"a":[NaN,{"b":"\""}]}`, "[{},{}]", "\xff\xfe{\x00}\x00", string(gzipped([]byte("{}")))} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		rows, err := userfile.Rows("f", data)
		if err != nil {
			require.Equal(t, codes.InvalidArgument, status.Code(err))
		}
		for _, row := range rows {
			var members map[string]json.RawMessage
			require.NoError(t, row.Decode(&members))
			for _, field := range row.Fields() {
				require.Contains(t, members, field.Name)
			}
		}
	})
}
