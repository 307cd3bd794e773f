// Package projectfiles uploads what the services lack of a user's project.
package projectfiles

import (
	"cmp"
	"context"
	"io"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/patch"
	"github.com/assay/assay/services/internal/snapshot"
	"github.com/assay/assay/services/internal/tree"
)

const batchBytes = 16 << 20

// Upload sends the contents that the services lack, and returns what names the project in a request.
func Upload(ctx context.Context, conn grpc.ClientConnInterface, s *snapshot.Snapshot, settings *corev1.ProjectSettings) (*orchestratorv1.ProjectSource, error) {
	settings = proto.CloneOf(cmp.Or(settings, &corev1.ProjectSettings{}))
	settings.GitDescription = s.GitDescription
	files := s.Files.Files()
	return &orchestratorv1.ProjectSource{Name: s.Name, Stored: files, Settings: settings}, send(ctx, conn, s, files)
}

func send(ctx context.Context, conn grpc.ClientConnInterface, s *snapshot.Snapshot, files []*corev1.TreeFile) error {
	client := orchestratorv1.NewProjectServiceClient(conn)
	reply, err := client.PutFiles(ctx, &orchestratorv1.PutFilesRequest{Wanted: tree.Blobs(files)})
	if err != nil {
		return err
	}
	batch, size := &orchestratorv1.PutFilesRequest{}, 0
	for i, blob := range reply.GetMissing() {
		content, err := s.Content(&corev1.TreeFile{Blob: blob})
		if err != nil {
			return err
		}
		batch.Contents, batch.Wanted, size = append(batch.Contents, content), append(batch.Wanted, blob), size+len(content)
		if size < batchBytes && i < len(reply.GetMissing())-1 {
			continue
		}
		stored, err := client.PutFiles(ctx, batch)
		if err != nil {
			return err
		}
		if len(stored.GetMissing()) > 0 {
			return status.Errorf(codes.InvalidArgument, "a file in %s changed while it was read; try again", s.Name)
		}
		batch, size = &orchestratorv1.PutFilesRequest{}, 0
	}
	return nil
}

// Order names a project, and a change to it, as a user does.
type Order struct {
	// Place is a folder or an archive.
	Place string
	// Base is a commit. Without a Diff, the change is from there to the folder as it is now.
	Base string
	// Diff is nil where there is none.
	Diff     []byte
	Settings *corev1.ProjectSettings
}

// Upload reads and sends the project, and returns what names it and its patch, if it has one.
func (o Order) Upload(ctx context.Context, conn grpc.ClientConnInterface) (project *orchestratorv1.ProjectSource, change *orchestratorv1.PatchSource, err error) {
	var base *snapshot.Snapshot
	if o.Base == "" {
		base, err = snapshot.Read(ctx, o.Place)
	} else {
		base, err = snapshot.ReadCommit(ctx, o.Place, o.Base)
	}
	if err != nil {
		return nil, nil, err
	}
	switch {
	case o.Diff != nil:
		change = &orchestratorv1.PatchSource{Diff: o.Diff}
	case o.Base != "":
		now, err := snapshot.Read(ctx, o.Place)
		if err != nil {
			return nil, nil, err
		}
		change = &orchestratorv1.PatchSource{Stored: base.Files.ChangesTo(now.Files)}
		if err := send(ctx, conn, now, change.GetStored()); err != nil {
			return nil, nil, err
		}
	}
	project, err = Upload(ctx, conn, base, o.Settings)
	return project, change, err
}

// Check returns the last message of a check, and hands those before it to progress.
func Check(ctx context.Context, conn grpc.ClientConnInterface, request *orchestratorv1.CheckProjectRequest, progress func(*orchestratorv1.CheckProjectResponse)) (*orchestratorv1.CheckProjectResponse, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := orchestratorv1.NewProjectServiceClient(conn).CheckProject(ctx, request)
	if err != nil {
		return nil, err
	}
	for {
		response, err := stream.Recv()
		if err != nil || response.GetRun() != nil {
			return response, err
		}
		progress(response)
	}
}

// ReadDiff reads a patch from a file, or with the name "-" from stdin.
func ReadDiff(name string, stdin io.Reader) ([]byte, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		stdin = file
	}
	// One byte more than a patch may have lets it be refused by name.
	return io.ReadAll(io.LimitReader(stdin, patch.MaxBytes+1))
}
