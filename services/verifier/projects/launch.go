package projects

import (
	"bytes"
	"embed"
	"encoding/json"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	cellv1 "github.com/assay/assay/gen/go/assay/cell/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	sandboximage "github.com/assay/assay/sandbox-image"
	"github.com/assay/assay/services/internal/tree"
	"github.com/assay/assay/services/verifier/internal/jobs"
)

// addProgram makes a module of assay_cell.project the job's command. The guards come with it only where they
// are wanted, so that a change to them leaves the cached builds valid.
func addProgram(job *sandboxv1.Job, module string, input proto.Message, withGuards bool) error {
	loose, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(input)
	var encoded bytes.Buffer
	if err == nil {
		// It is part of a layer's hash, and protojson varies its spaces.
		err = json.Compact(&encoded, loose)
	}
	job.Tree = append(job.Tree, jobs.File("assay/input.json", encoded.Bytes()))
	for _, source := range sandboximage.Sources() {
		if withGuards || strings.HasPrefix(source.Path, "assay_cell/project/") || source.Path == "assay_cell/__init__.py" {
			job.Tree = append(job.Tree, jobs.File("assay/"+source.Path, source.Content))
		}
	}
	job.Commands = []*sandboxv1.Command{{Arguments: []string{"python3", "-I", "/work/assay/assay_cell/project/start.py", module}}}
	return err
}

// launch has a job run pytest, or the order's command, on the tree to test.
func (r *run) launch(job *sandboxv1.Job, p project, order *cellv1.ProjectLaunch) error {
	order.Watched = r.watched
	for _, name := range r.toTest.Paths() {
		if p.role(name) != roleCode {
			order.Tests = append(order.Tests, name)
		}
	}
	before := tree.Tree{}
	for _, name := range r.watched {
		if r.base[name].GetBlob() != "" && !r.request.GetApplyTests() {
			before[name] = r.base[name]
		}
	}
	job.Tree = append(r.entries(root, r.toTest), r.entries("base", before)...)
	return addProgram(job, "launch", order, len(r.watched) > 0)
}

//go:embed scripts
var scripts embed.FS

// script returns one of the files in the folder scripts, for a job to have in /work/assay.
func script(name string) *sandboxv1.TreeEntry {
	content, _ := scripts.ReadFile("scripts/" + name) // The tests of each kind run its scripts.
	return jobs.File("assay/"+name, content)
}

// witness names a test that Assay adds. The name follows from the patch, so the patch can't hold it.
func (r *run) witness() string {
	return tree.Hash([]byte(strings.Join(tree.Blobs(r.request.GetChanges()), "")))[:12]
}
