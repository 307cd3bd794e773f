package artifact

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

func jsonContract(schema string) *verifierv1.Contract {
	return &verifierv1.Contract{Path: "a.json", Format: verifierv1.ArtifactFormat_ARTIFACT_FORMAT_JSON, Schema: schema, MaxBytes: 1 << 20, MaxDepth: 8}
}

func csvContract() *verifierv1.Contract {
	return &verifierv1.Contract{Path: "a.csv", Format: verifierv1.ArtifactFormat_ARTIFACT_FORMAT_CSV, MaxBytes: 1 << 20, Columns: []*verifierv1.Column{
		{Name: "id", Type: IntegerColumn}, {Name: "y", Type: NumberColumn}, {Name: "note", Type: StringColumn},
	}}
}

func load(t require.TestingT, contract *verifierv1.Contract, content string) (string, *Refusal) {
	loader, err := NewLoader(contract)
	require.NoError(t, err)
	return loader.Load(&verifierv1.Artifact{Content: []byte(content)})
}

func TestRefusals(t *testing.T) {
	object := jsonContract(`{"type":"object","properties":{"n":{"type":"integer"}}}`)
	for _, c := range []struct {
		contract                 *verifierv1.Contract
		content, reason, message string
	}{
		{object, "", MalformedJSON, "ends before"},
		{object, "{\n\"n\": 1,\n}", MalformedJSON, "line 3"},
		{object, `{"n": 1} {"n": 2}`, MalformedJSON, "more follows"},
		{object, `{"n": 1}]`, MalformedJSON, "more follows"},
		{object, `{"a": [1, 2}`, MalformedJSON, "line 1"},
		{object, `{'n': 1}`, MalformedJSON, "line 1"},
		{object, `{"n": 1, "\u006e": 2}`, DuplicateKey, `"n"`},
		{object, "{\"a\": [{\"b\": 1,\r\n\"b\": 1}]}", DuplicateKey, "line 2"},
		{object, `{"x": NaN}`, NonFinite, "NaN"},
		{object, `{"x": [1, -Infinity]}`, NonFinite, "-Infinity"},
		{object, `{"x": 1e999}`, NonFinite, "1e999"},
		{object, `{"x": ` + strings.Repeat("9", 400) + `}`, NonFinite, "range"},
		{object, `{"x": "` + "\xff" + `"}`, InvalidUTF8, "0xFF"},
		{object, "\xff\xfe{\x00}\x00", InvalidUTF8, "UTF-16"},
		{object, `{"x": "\ud800"}`, InvalidUTF8, "surrogate"},
		{object, strings.Repeat("[", 100_000), TooDeep, "8"},
		{object, strings.Repeat(" ", 1<<20) + "{}", TooLarge, "1048576"},
		{object, `{"n": 1.5}`, Schema, "/n"},
		{object, `{"n": true}`, Schema, "boolean"},
		{object, `[]`, Schema, `schema: type: [] has type "array", want "object"`},
		{jsonContract(`{"items":{"maximum":1}}`), `[1.5]`, Schema, "at /items: maximum: 1.5 is greater"},
		{jsonContract(`{"uniqueItems":true}`), `[3, 3.0]`, Schema, "uniqueItems"},
		{jsonContract(`{"type":"array","items":{"$ref":"#"}}`), `[[[null]]]`, Schema, "type: null has"},
		{csvContract(), "", Schema, `"id"`},
		{csvContract(), "1,2,x\n", Schema, "header"},
		{csvContract(), "id;y;note;Y\n", DuplicateKey, `"Y"`},
		{csvContract(), "id,y,note\n1,nan,x\n", NonFinite, "line 2"},
		{csvContract(), "id,y,note\n1,-Inf,x\n", NonFinite, "-Inf"},
		{csvContract(), "id,y,note\n1,1e999,x\n", NonFinite, "1e999"},
		{csvContract(), "id,y,note\n1.5,2,x\n", Schema, "integer"},
		{csvContract(), "id,y,note\n1,0x10,x\n", Schema, "decimal"},
		{csvContract(), "id;y;note\n1;2,5;x\n", Schema, `"2,5"`},
		{csvContract(), "id,y,note\n\n1,2,5,x\n", MalformedCSV, "line 3"},
		{csvContract(), "id,y,note\n1,2\n", MalformedCSV, "2 fields"},
		{csvContract(), "id,y,note\n1,2,\"x\n", MalformedCSV, "quote"},
	} {
		_, refusal := load(t, c.contract, c.content)
		require.NotNil(t, refusal, "%.60q", c.content)
		require.Equal(t, c.reason, refusal.Reason, "%.60q: %s", c.content, refusal.Message)
		require.Contains(t, refusal.Message, c.message)
	}
}

func TestSpellingsOfOneArtifactLoadAlike(t *testing.T) {
	for _, content := range []string{
		`{"a":[3,0.5,12345678901234567890123],"b":"😀\\ud800"}`,
		"\ufeff{\r\n\t\"b\": \"\\ud83d\\ude00\\\\ud800\",\r\n\t\"a\": [3.0, 5E-1, 12345678901234567890123]\r\n}\r\n\r\n",
	} {
		loaded, refusal := load(t, jsonContract(""), content)
		require.Nil(t, refusal)
		require.Equal(t, `{"a":[3,0.5,12345678901234567890123],"b":"😀\\ud800"}`, loaded)
	}
	for _, content := range []string{
		"id,y,note\n1,0.5,a b\n",
		"sep=;\nMy results;;\nid;y;note\n1;0.5;a b\n",
		"\ufeffID;Y;Note\r\n;;\r\n1.0;+.5;a b\r\n\r\n",
		"note\tscore\ty\tid\ra b\t999999\t5e-1\t01",
		"\n, id , y, note,,\n0, 1, 0.50 , \"a b\",,,\n",
	} {
		loaded, refusal := load(t, csvContract(), content)
		require.Nil(t, refusal, "%q", content)
		require.Equal(t, `[{"id":1,"note":"a b","y":0.5}]`, loaded)
	}
}

func TestSchemaReadsNoFile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "other.json")
	require.NoError(t, os.WriteFile(name, []byte(`{"type":"object"}`), 0o600))
	_, err := NewLoader(jsonContract(`{"$ref":"file://` + filepath.ToSlash(name) + `"}`))
	require.ErrorContains(t, err, "only to parts of itself")
}

func TestMistakesInASchema(t *testing.T) {
	for schema, want := range map[string]string{
		`{"requires":["a"]}`:            `"requires" is no keyword`,
		`{"AllOf":[{"$ref":"#"}]}`:      "no keyword",
		`{"required":"a"}`:              "wrong kind",
		`{"type":["number","int"]}`:     `not "int"`,
		`{"properties":{"a":"number"}}`: "must be a schema",
		`{"items":[{}]}`:                "prefixItems",
		`{"pattern":"("}`:               "pattern",
		`{"$schema":"draft-04"}`:        "$schema must be",
		`{"$ref":"#"}`:                  "circle",
		`{"$ref":"#/x-a","x-a":{}}`:     "parts of itself",
		`{"$dynamicRef":"#a"}`:          "not supported",
		`{"$defs":{"a":{"anyOf":[{"not":{"$ref":"#/$defs/a"}}]}}}`: "circle",
	} {
		_, err := NewLoader(jsonContract(schema))
		require.ErrorContains(t, err, want, schema)
	}
}

func FuzzSchema(f *testing.F) {
	f.Add(`{"$defs":{"a":{"items":{"$ref":"#/$defs/a"}}},"allOf":[{"$ref":"#/$defs/a"}]}`, `[[1]]`)
	f.Fuzz(func(t *testing.T, schema, content string) {
		loader, err := NewLoader(jsonContract(schema))
		if err != nil {
			return
		}
		loaded, refusal := loader.Load(&verifierv1.Artifact{Content: []byte(content)})
		require.NotEqual(t, loaded == "", refusal == nil)
	})
}

func jsonValues(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Float64().AsAny(), rapid.Int64().AsAny(), rapid.String().AsAny()}
	if depth > 0 {
		inner := jsonValues(depth - 1)
		kinds = append(kinds, rapid.SliceOfN(inner, 0, 4).AsAny(), rapid.MapOfN(rapid.String(), inner, 0, 4).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestEveryJSONValueSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		written, err := json.MarshalIndent(jsonValues(4).Draw(t, "value"), "", "\t")
		require.NoError(t, err)
		loaded, refusal := load(t, jsonContract(""), string(written))
		require.Nil(t, refusal)
		require.JSONEq(t, string(written), loaded)
	})
}

func TestEveryCSVNumberSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		id, y := rapid.Int64().Draw(t, "id"), rapid.Float64().Draw(t, "y")
		comma := rapid.SampledFrom([]string{",", ";", "\t"}).Draw(t, "comma")
		numbers, err := json.Marshal([]any{id, y})
		require.NoError(t, err)
		loaded, refusal := load(t, csvContract(), strings.ReplaceAll("id,y,note\n"+strings.Trim(string(numbers), "[]")+",x", ",", comma))
		require.Nil(t, refusal)
		var rows []struct {
			ID int64
			Y  float64
		}
		require.NoError(t, json.Unmarshal([]byte(loaded), &rows))
		require.True(t, len(rows) == 1 && rows[0].ID == id && rows[0].Y == y, loaded)
	})
}

func FuzzLoad(f *testing.F) {
	for _, seed := range []string{`{"a":[1,2.5e3,"\ud83d\ude00"]}`, `[NaN]`, `{"a":1,"a":2}`, `["\\"]`, `{"a":}`, "id,y,note\n1,2,\"x\"\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if loaded, refusal := load(t, csvContract(), content); refusal == nil {
			require.True(t, json.Valid([]byte(loaded)))
		}
		loaded, refusal := load(t, jsonContract(""), content)
		if refusal != nil {
			return
		}
		require.JSONEq(t, strings.TrimPrefix(content, "\ufeff"), loaded)
		again, _ := load(t, jsonContract(""), loaded)
		require.Equal(t, loaded, again)
	})
}
