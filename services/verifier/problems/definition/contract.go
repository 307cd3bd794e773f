package definition

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/problemfile"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/problems/artifact"
)

const (
	defaultMaxBytes = 1 << 20
	defaultMaxDepth = 32
	// Python's parser gives up at about 1,000 levels.
	maxDepth = 200
)

func (d *Definition) readContract(n node, folder folder) {
	contract := &verifierv1.Contract{}
	d.View.Contract = contract
	fields := n.fields("path", "format", "schema", "columns", "function", "max_bytes", "max_depth")
	if !n.is(yaml.MappingNode) {
		return
	}
	contract.Path = d.readPath(fields["path"].required())
	contract.MaxBytes = cmp.Or(fields["max_bytes"].integer(1, problemfile.MaxArtifactBytes), defaultMaxBytes)

	format := readFormat(fields["format"], contract.GetPath())
	contract.Format = verifierv1.ArtifactFormat(verifierv1.ArtifactFormat_value["ARTIFACT_FORMAT_"+strings.ToUpper(format)])
	for _, only := range [][]string{{"schema", "json", "csv"}, {"max_depth", "json"}, {"columns", "csv"}, {"function", "code"}} {
		if field := fields[only[0]]; field.present() && format != "" && !slices.Contains(only[1:], format) {
			field.failf("%s is for %s artifacts, and this one is %s", field.name, strings.Join(only[1:], " and "), format)
		}
	}
	switch format {
	case "json":
		contract.MaxDepth = cmp.Or(fields["max_depth"].integer(1, maxDepth), defaultMaxDepth)
	case "csv":
		contract.Columns = readColumns(fields["columns"].required())
	case "code":
		contract.Function = readFunction(fields["function"].required())
	}

	schema := fields["schema"]
	contract.Schema = readSchema(schema, folder)
	var err error
	if d.Loader, err = artifact.NewLoader(contract); err != nil {
		at := schema
		if mistake, ok := errors.AsType[*artifact.SchemaError](err); ok {
			at = schema.descend(mistake.Path)
		}
		at.failf("%s is not a usable JSON Schema: %v", schema.name, err)
	}
}

func (d *Definition) readPath(n node) string {
	written := n.label()
	name := path.Clean(written)
	if written == "" {
		return ""
	}
	if !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, `\:`) {
		n.failf("%s %q leaves the candidate's folder; use a relative path such as solution.json", n.name, written)
	}
	for _, file := range d.Public {
		if other := file.GetPath(); strings.HasPrefix(other+"/", name+"/") || strings.HasPrefix(name, other+"/") {
			n.failf("%s %q collides with %s/%s, which every candidate starts with", n.name, written, problemfile.Public, other)
		}
	}
	return name
}

func readFormat(n node, artifactPath string) string {
	if n.present() {
		return n.choice("json", "csv", "text", "code")
	}
	format := map[string]string{".json": "json", ".csv": "csv", ".txt": "text", ".py": "code"}[strings.ToLower(path.Ext(artifactPath))]
	if format == "" && artifactPath != "" {
		n.failf("%s is missing, and the path's ending does not tell it: set json, csv, text or code", n.name)
	}
	return format
}

func readColumns(n node) []*verifierv1.Column {
	var columns []*verifierv1.Column
	for _, member := range n.entries() {
		kind := member.required().choice(artifact.StringColumn, artifact.IntegerColumn, artifact.NumberColumn)
		columns = append(columns, &verifierv1.Column{Name: member.key, Type: kind})
	}
	if n.is(yaml.MappingNode) && len(columns) == 0 {
		n.failf("%s must name at least one column, such as `id: integer`", n.name)
	}
	return columns
}

func readFunction(n node) string {
	name := n.label()
	for i, r := range name {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			n.failf("%s must be the name of a Python function, not %q", n.name, name)
			break
		}
	}
	return name
}

// readSchema takes a schema that is written in place, or the name of the file that holds it.
func readSchema(n node, folder folder) string {
	if !n.is(yaml.ScalarNode) {
		if n.expect(yaml.MappingNode, "a JSON Schema, or the name "+problemfile.Schema) {
			return n.json()
		}
		return ""
	}
	if path.Clean(n.text()) != problemfile.Schema || folder.find(problemfile.Schema) == nil {
		n.failf("%s must be a JSON Schema, or name a file %s beside %s", n.name, problemfile.Schema, n.file)
		return ""
	}
	text, err := folder.text(problemfile.Schema)
	if err != nil {
		n.failf("%v", err)
		return ""
	}
	var value any
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), &value)); ok {
		line := 1 + strings.Count(text[:syntax.Offset], "\n")
		n.mistakes = append(n.mistakes, &userfile.Error{File: problemfile.Schema, Line: line, Message: "not valid JSON: " + syntax.Error()})
		return ""
	}
	compact, _ := json.Marshal(value) // It came from JSON.
	return string(compact)
}
