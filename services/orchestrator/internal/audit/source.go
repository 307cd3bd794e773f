package audit

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/export"
)

// source is where records come from: the database, or an export.
type source interface {
	// children calls each for the children of a run, one at a time.
	children(ctx context.Context, parent *export.Record, each func(*export.Record) error) error
	// material returns those of the tasks and suites that are to be had.
	material(ctx context.Context, tasks, suites []string) (*verifierv1.Material, error)
	// blob returns a part of a project, checked against its hash.
	blob(ctx context.Context, hash string) ([]byte, error)
}

type stored struct{ engine *engine.Engine }

func (s stored) root(ctx context.Context, id string) (*export.Record, error) {
	found, err := s.engine.Evidence.GetRun(ctx, &evidencev1.GetRunRequest{RunId: id})
	if err != nil {
		return nil, err
	}
	return s.record(ctx, found.GetRun(), "")
}

// record reads a run as it stood at entry, although it may be growing.
func (s stored) record(ctx context.Context, entry *evidencev1.Run, dir string) (*export.Record, error) {
	r := &export.Record{Entry: entry, Dir: dir}
	request := &evidencev1.ReadEventsRequest{RunId: entry.GetId(), Limit: entry.GetEventCount()}
	return r, s.engine.ReadEvents(ctx, request, func(event *evidencev1.Event) error {
		r.Events = append(r.Events, export.NewEvent(event))
		return nil
	})
}

func (s stored) children(ctx context.Context, parent *export.Record, each func(*export.Record) error) error {
	return s.engine.EachRun(ctx, &evidencev1.RunFilter{ParentId: parent.Entry.GetId()}, func(entry *evidencev1.Run) error {
		child, err := s.record(ctx, entry, parent.ChildDir(entry))
		if err != nil {
			return err
		}
		return each(child)
	})
}

// material asks for one ref at a time, since a whole data set may not fit in a message.
func (s stored) material(ctx context.Context, tasks, suites []string) (*verifierv1.Material, error) {
	material := &verifierv1.Material{}
	fetch := func(request *verifierv1.GetMaterialRequest) error {
		reply, err := s.engine.Tasks.GetMaterial(ctx, request)
		if err == nil {
			proto.Merge(material, reply.GetMaterial())
		}
		if status.Code(err) == codes.NotFound {
			return nil
		}
		return err
	}
	for _, ref := range tasks {
		if err := fetch(&verifierv1.GetMaterialRequest{TaskRefs: []string{ref}}); err != nil {
			return nil, err
		}
	}
	for _, ref := range suites {
		if material.GetSuites()[ref] != nil {
			continue
		}
		if err := fetch(&verifierv1.GetMaterialRequest{SuiteRefs: []string{ref}}); err != nil {
			return nil, err
		}
	}
	return material, nil
}

type exported struct{ folder *export.Folder }

func (e exported) children(_ context.Context, parent *export.Record, each func(*export.Record) error) error {
	for _, dir := range e.folder.ChildDirs(parent) {
		if err := each(e.folder.Record(dir)); err != nil {
			return err
		}
	}
	return nil
}

func (e exported) material(_ context.Context, tasks, suites []string) (*verifierv1.Material, error) {
	return e.folder.Material(tasks, suites), nil
}
