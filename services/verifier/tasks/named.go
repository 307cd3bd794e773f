package tasks

import (
	"context"
	"embed"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/tasks/internal/formats"
)

//go:embed builtin
var builtin embed.FS

// published is a data set that is downloaded on first use.
type published struct {
	name, description string
	url               string
	// sha256 is set where the file at the address is known never to change.
	sha256 string
	format string
	tasks  int
}

var catalog = []published{
	{
		name: "humaneval", description: "OpenAI's HumanEval", format: "humaneval", tasks: 164,
		url:    "https://github.com/openai/human-eval/raw/master/data/HumanEval.jsonl.gz",
		sha256: "b796127e635a67f93fb35c04f4cb03cf06f38c8072ee7cee8833d7bee06979ef",
	},
	{
		name: "humaneval+", description: "EvalPlus's HumanEval+ v0.1.10", format: "evalplus", tasks: 164,
		url: "https://github.com/evalplus/humanevalplus_release/releases/download/v0.1.10/HumanEvalPlus.jsonl.gz",
	},
	{
		name: "mbpp", description: "Google Research's MBPP, sanitized", format: "mbpp", tasks: 427,
		url: "https://github.com/google-research/google-research/raw/master/mbpp/sanitized-mbpp.json",
	},
	{
		name: "mbpp-full", description: "Google Research's MBPP, in full", format: "mbpp", tasks: 974,
		url: "https://github.com/google-research/google-research/raw/master/mbpp/mbpp.jsonl",
	},
	{
		name: "mbpp+", description: "EvalPlus's MBPP+ v0.2.0", format: "evalplus", tasks: 378,
		url: "https://github.com/evalplus/mbppplus_release/releases/download/v0.2.0/MbppPlus.jsonl.gz",
	},
}

func (p published) fileName() string { return p.url[strings.LastIndexByte(p.url, '/')+1:] }

// check refuses a file that is not this data set, since figures from it would pass for comparable.
func (p published) check(drafts []*formats.Draft) error {
	if len(drafts) == p.tasks && !slices.ContainsFunc(drafts, func(d *formats.Draft) bool { return d.Format != p.format }) {
		return nil
	}
	return userfile.Errorf(p.fileName(), 0, "holds %d tasks in the format %s, not %d in the format %s", len(drafts), drafts[0].Format, p.tasks, p.format)
}

func (s *Server) openNamed(ctx context.Context, name string) (*index, error) {
	if name == "builtin" {
		return s.openBuiltin(ctx)
	}
	if hash, err := hex.DecodeString(name); err == nil && len(hash) == 32 {
		return s.openRef(ctx, name)
	}
	at := slices.IndexFunc(catalog, func(p published) bool { return p.name == name })
	if at < 0 {
		return nil, status.Errorf(codes.NotFound, "there is no data set named %.100q: the names are %s, and a file or folder must be uploaded",
			name, strings.Join(userfile.DatasetNames(), ", "))
	}
	p := catalog[at]
	path := s.pathOf(p)
	if _, err := os.Stat(path); err != nil {
		if _, err := once(ctx, s, path, func(ctx context.Context) (any, error) { return nil, s.download(ctx, p, path) }); err != nil {
			return nil, err
		}
	}
	var x *index
	file, err := userfile.Read(path)
	if err == nil {
		x, err = s.openFiles(ctx, p.name, []*corev1.File{file}, p.check)
	}
	if status.Code(err) == codes.InvalidArgument {
		return nil, status.Errorf(codes.FailedPrecondition,
			"%s is not the data set %s (%v): delete it to download it again, or pass a file of your own as the data set", path, p.name, err)
	}
	return x, err
}

// pathOf returns where a data set's file is, or should be. A copy that was unpacked counts too.
func (s *Server) pathOf(p published) string {
	folder := s.config.Dir
	if path := s.config.HumanEvalPath; p.name == "humaneval" && path != "" {
		if info, err := os.Stat(path); err == nil && !info.IsDir() || err != nil && filepath.Ext(path) != "" {
			return path
		}
		folder = path
	}
	path := filepath.Join(folder, p.fileName())
	for _, spelling := range []string{path, strings.TrimSuffix(path, ".gz")} {
		if _, err := os.Stat(spelling); err == nil {
			return spelling
		}
	}
	return path
}

func (s *Server) openBuiltin(ctx context.Context) (*index, error) {
	var files []*corev1.File
	err := fs.WalkDir(builtin, "builtin", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := builtin.ReadFile(path)
		files = append(files, &corev1.File{Path: strings.TrimPrefix(path, "builtin/"), Content: content})
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.openFiles(ctx, "builtin", files, nil)
}

// ListDatasets implements TaskService.
func (s *Server) ListDatasets(ctx context.Context, _ *verifierv1.ListDatasetsRequest) (*verifierv1.ListDatasetsResponse, error) {
	own, err := s.openBuiltin(ctx)
	if err != nil {
		return nil, err
	}
	var named, imported []*verifierv1.Dataset
	for _, p := range catalog {
		_, err := os.Stat(s.pathOf(p))
		dataset := &verifierv1.Dataset{Name: p.name, Description: p.description, Format: p.format, TaskCount: int32(p.tasks), Cached: err == nil}
		if strings.HasPrefix(p.name, "mbpp") {
			dataset.Splits = []string{"prompt", "test", "validation", "train"}
		}
		named = append(named, dataset)
	}
	named = append(named, proto.CloneOf(own.GetDataset()))
	named[len(named)-1].Description = "Assay's own tasks"

	names, err := s.evidence.ListNames(ctx, &evidencev1.ListNamesRequest{Prefix: importPrefix})
	if err != nil {
		return nil, err
	}
	for _, name := range names.GetNames() {
		x, err := s.openRef(ctx, name.GetHash())
		if err != nil {
			return nil, err
		}
		dataset := x.GetDataset()
		if base, _, _ := strings.Cut(dataset.GetName(), ":"); !slices.Contains(userfile.DatasetNames(), base) {
			imported = append(imported, dataset)
		}
	}
	slices.SortStableFunc(imported, func(a, b *verifierv1.Dataset) int { return strings.Compare(a.GetName(), b.GetName()) })
	return &verifierv1.ListDatasetsResponse{Datasets: append(named, imported...)}, nil
}
