// Package projects builds repositories and runs their own tests, under guards.
package projects

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/tree"
	"github.com/assay/assay/services/verifier/internal/jobs"
)

// A kind is a sort of project: how to tell it, and how to run its tests.
type kind struct {
	language string
	// marks are files at the root, of which any one tells the kind.
	marks []string
	open  func(ctx context.Context, r *run) (project, error)
}

// A project is one of some kind, as the base tree describes it.
type project interface {
	// role says what a file is to the tests. It need not exist.
	role(path string) role
	// job returns the job that runs the tests. Its command reports in the way that read understands.
	job(ctx context.Context) (*sandboxv1.Job, error)
	// read takes a line that the command wrote to its report channel.
	read(line []byte)
	// end is called once the command has ended. It returns a fault that only this kind can tell, or nil.
	end(result *sandboxv1.CellResult) error
}

// kinds has Python first, which is also the kind of a folder with Python and no mark.
var kinds = []kind{
	{language.Python, []string{"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "conftest.py"}, openPython},
	{"go", []string{"go.mod"}, openGo},
	{"rust", []string{"Cargo.toml"}, openCargo},
	{"javascript", []string{"package.json"}, openNPM},
}

// Server implements verifierv1.ProjectServiceServer.
type Server struct {
	verifierv1.UnimplementedProjectServiceServer
	jobs  jobs.Client
	store tree.Store
}

// New returns the server.
func New(sandbox sandboxv1.JobServiceClient, evidence evidencev1.EvidenceServiceClient) *Server {
	return &Server{jobs: jobs.Client{Service: sandbox}, store: tree.Store{Evidence: evidence}}
}

// TestProject implements verifierv1.ProjectServiceServer.
func (s *Server) TestProject(request *verifierv1.TestProjectRequest, stream grpc.ServerStreamingServer[verifierv1.TestProjectResponse]) error {
	ctx := stream.Context()
	stored, err := s.store.Tree(ctx, request.GetProject().GetTree())
	if err != nil {
		return err
	}
	r := newRun(s, request, stored, func(progress *verifierv1.TestProjectResponse) {
		_ = stream.Send(progress) // A caller that has gone cancels the context.
	})
	chosen, err := chooseKind(r.base, r.settings)
	if err != nil {
		return err
	}
	r.execution.Language = chosen.language
	p, err := chosen.open(ctx, r)
	if err == nil {
		if r.sortChanges(p); !request.GetOnlySort() {
			err = r.test(ctx, p)
		}
	}
	if stopped, isFault := errors.AsType[*fault](err); isFault {
		r.execution.Fault, r.execution.Output, err = stopped.kind, stopped.output, nil
	}
	if err := cmp.Or(r.unread, err); err != nil {
		return err
	}
	last, err := r.conclude(ctx)
	if err != nil {
		return err
	}
	return stream.Send(last)
}

func chooseKind(files tree.Tree, settings *corev1.ProjectSettings) (kind, error) {
	bare := kind{open: openBare}
	if settings.GetCommand() != "" && settings.GetImage() != "" {
		return bare, nil
	}
	if name := settings.GetLanguage(); name != "" {
		described, err := language.Named(name)
		if err != nil {
			return kind{}, status.Error(codes.InvalidArgument, err.Error())
		}
		name = kindName(described)
		if at := slices.IndexFunc(kinds, func(k kind) bool { return k.language == name }); at >= 0 {
			return kinds[at], nil
		}
		if bare.language = name; settings.GetCommand() == "" {
			return kind{}, status.Errorf(codes.InvalidArgument, "Assay does not know how a project in %s runs its tests: give the command", described.Title)
		}
		return bare, nil
	}
	// Many projects have another language's settings for their tools, so the kind with the most source files wins.
	sources := map[string]int{}
	for name := range files {
		if described := language.OfFile(name); described != nil {
			sources[kindName(described)]++
		}
	}
	marked := slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool {
		return !slices.ContainsFunc(k.marks, func(mark string) bool { return files[mark] != nil })
	})
	if len(marked) > 0 {
		return slices.MaxFunc(marked, func(a, b kind) int { return sources[a.language] - sources[b.language] }), nil
	}
	if sources[language.Python] > 0 {
		return kinds[0], nil
	}
	if settings.GetCommand() != "" {
		return bare, nil
	}
	return kind{}, status.Error(codes.InvalidArgument, "this is no project that Assay knows: it has no Python, go.mod, Cargo.toml or package.json. Give the command that runs its tests")
}

func kindName(described *language.Language) string {
	return strings.Replace(described.Name, "typescript", "javascript", 1)
}
