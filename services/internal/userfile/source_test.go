package userfile_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/userfile"
)

// readAll returns the rows that can be read, and what is said of the rest.
func readAll(content []byte) (rows, faults []string, err error) {
	err = userfile.InMemory("f", content).EachRow(func(row userfile.Row) error {
		rows = append(rows, string(row.Raw))
		return nil
	}, func(fault error) error {
		faults = append(faults, fault.Error())
		return nil
	})
	return rows, faults, err
}

func TestReadingGoesOnPastBrokenRows(t *testing.T) {
	many := strings.Repeat(`{"a": 2}`+"\n", 100_000)
	rows, faults, err := readAll([]byte("{\"a\": 1}\n{\"a\": [\n{\"a\": 2}\nnonsense\n{\"a\": \"\xff\"}\n{\"a\": \"cut\n" + many + `{"a": `))
	require.NoError(t, err)
	require.Len(t, rows, 100_002)
	require.Len(t, faults, 5)
	for i, place := range []string{"f:2: not valid JSON", "f:4: expected a JSON object", "f:5: byte 0xff", "f:6: not valid JSON", "f:100007: not valid JSON"} {
		require.Contains(t, faults[i], place)
	}

	rows, faults, err = readAll([]byte("[\n  {\n    \"a\": oops,\n    \"b\": [\n      {}\n    ]\n  },\n  {\n    \"a\": 2\n  }\n]\n"))
	require.NoError(t, err)
	require.Equal(t, []string{"{\n    \"a\": 2\n  }"}, rows)
	require.Len(t, faults, 1)
}

func TestALongFileMayBeCutAnywhere(t *testing.T) {
	const row = `{"é": [NaN, -Infinity, true, "😀\\"]}`
	for padding := range len(row) + 2 {
		for _, between := range []string{",", "\r\n"} {
			rows, faults, err := readAll([]byte(strings.Repeat(" ", padding) + strings.Repeat(row+between, 7000)))
			require.NoError(t, err)
			require.Empty(t, faults)
			require.Len(t, rows, 7000)
			require.Equal(t, strings.Repeat(row, 7000), strings.Join(rows, ""))
		}
	}
}

type turn struct {
	Role string `parquet:"role"`
}

type record struct {
	ID     int64     `parquet:"id"`
	Text   *string   `parquet:"text,optional"`
	Turns  []turn    `parquet:"turns,list"`
	Score  float64   `parquet:"score"`
	Posted time.Time `parquet:"posted,timestamp(millisecond)"`
}

func parquetFile(t testing.TB) []byte {
	var file bytes.Buffer
	day := time.Date(2024, 8, 1, 0, 0, 0, 0, time.UTC)
	require.NoError(t, parquet.Write(&file, []record{{1, new("a < \"b\"\n"), []turn{{"user"}, {"x"}}, math.NaN(), day}, {2, nil, nil, 0.5, day}}))
	return file.Bytes()
}

var parquetRows = []string{
	`{"id":1,"text":"a < \"b\"\n","turns":[{"role":"user"},{"role":"x"}],"score":NaN,"posted":"2024-08-01T00:00:00"}`,
	`{"id":2,"text":null,"turns":[],"score":0.5,"posted":"2024-08-01T00:00:00"}`,
}

func TestParquetRowsAreJSON(t *testing.T) {
	file := parquetFile(t)
	rows, _, err := readAll(file)
	require.NoError(t, err)
	require.Equal(t, parquetRows, rows)

	_, _, err = readAll(file[:len(file)/2])
	require.ErrorContains(t, err, "f: is a damaged or cut-off Parquet file")
}

func TestRowsAreCopiedAsTheyCame(t *testing.T) {
	for content, want := range map[string]string{
		"{\"a\": 0}\nbroken\n{\"a\":  1}\n": "{\"a\":  1}\n",
		"\ufeff [{\"a\": 0}, {\"a\": 1}]":   "[\n{\"a\": 1}\n]\n",
		string(parquetFile(t)):              "",
	} {
		path := filepath.Join(t.TempDir(), "f")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		files, err := userfile.ListTree(path)
		require.NoError(t, err)
		var out bytes.Buffer
		require.NoError(t, userfile.CopyRows(&out, files, func(position int) bool { return position == 1 }))
		if want != "" {
			require.Equal(t, want, out.String())
			continue
		}
		rows, _, err := readAll(out.Bytes())
		require.NoError(t, err)
		require.Equal(t, "PAR1 "+parquetRows[1], fmt.Sprintf("%.4s %s", out.String(), strings.Join(rows, "")))
	}
}

func FuzzSource(f *testing.F) {
	f.Add([]byte("{\"a\": [\n{\"a\": NaN}\n]"))
	f.Fuzz(func(t *testing.T, content []byte) {
		rows, _, _ := readAll(content)
		for _, row := range rows {
			require.True(t, userfile.IsJSON([]byte(row)), row)
		}
	})
}
