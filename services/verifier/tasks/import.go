package tasks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/verifier/internal/kinds"
	"github.com/assay/assay/services/verifier/tasks/internal/formats"
)

const (
	// importPrefix starts the name under which Evidence keeps each import. Raise its number whenever
	// the same files would give other tasks, so that imports made by an older version are made again.
	importPrefix = "datasets/3/"
	// importTimeout bounds a download or an import, which outlives its caller for the sake of the next.
	importTimeout = 10 * time.Minute
)

// open returns the import that a source names, and makes it if need be.
func (s *Server) open(ctx context.Context, source *verifierv1.DatasetSource) (*index, error) {
	var (
		x   *index
		err error
	)
	name, split := strings.ToLower(strings.TrimSpace(source.GetName())), source.GetSplit()
	switch {
	case source.GetRef() != "":
		x, err = s.openRef(ctx, source.GetRef())
	case len(source.GetFiles()) > 0:
		x, err = s.openFiles(ctx, cmp.Or(source.GetName(), source.GetFiles()[0].GetPath()), source.GetFiles(), nil)
	default:
		name, suffix, _ := strings.Cut(name, ":")
		split = cmp.Or(split, suffix)
		x, err = s.openNamed(ctx, cmp.Or(name, "humaneval"))
	}
	if err != nil || split == "" {
		return x, err
	}
	return s.openSplit(ctx, x, split)
}

func (s *Server) openRef(ctx context.Context, ref string) (*index, error) {
	if x, ok := s.indexes.Get(ref); ok {
		return x, nil
	}
	stored := &verifierv1.StoredDataset{}
	if err := s.load(ctx, ref, "data set", stored); err != nil {
		return nil, err
	}
	if n := len(stored.GetTasks()); n == 0 || n != len(stored.GetSplits()) || stored.GetDataset() == nil {
		return nil, noSuch("data set", ref)
	}
	x := newIndex(ref, stored)
	s.indexes.Add(ref, x)
	return x, nil
}

// openFiles imports files, unless the very same were imported before. accept may refuse what they hold.
func (s *Server) openFiles(ctx context.Context, label string, files []*corev1.File, accept func([]*formats.Draft) error) (*index, error) {
	key := sha256.New()
	for _, file := range files {
		if !fs.ValidPath(file.GetPath()) {
			return nil, status.Errorf(codes.InvalidArgument, "the path %.100q must be relative, with forward slashes and no dots for folders", file.GetPath())
		}
		fmt.Fprintf(key, "%q %s\n", file.GetPath(), hashOf(file.GetContent()))
	}
	fmt.Fprintf(key, "%q %t", label, accept != nil)
	return s.cached(ctx, hex.EncodeToString(key.Sum(nil)), func(ctx context.Context, b *batch) (*verifierv1.StoredDataset, error) {
		drafts, err := formats.Read(label, files)
		if err == nil && accept != nil {
			err = accept(drafts)
		}
		if err != nil {
			return nil, err
		}
		stored := &verifierv1.StoredDataset{Dataset: &verifierv1.Dataset{Name: label, Format: drafts[0].Format, Cached: true}}
		if len(files) == 1 {
			stored.Dataset.FileHash = hashOf(files[0].GetContent())
		}
		for _, draft := range drafts {
			if err := store(ctx, b, label, draft); err != nil {
				return nil, fmt.Errorf("storing the task %s: %w", draft.Task.GetId(), err)
			}
			if draft.Format != drafts[0].Format {
				stored.Dataset.Format = "mixed"
			}
			stored.Tasks, stored.Splits = append(stored.Tasks, draft.Task), append(stored.Splits, draft.Split)
			draft.Suites = nil
		}
		return stored, nil
	})
}

func (s *Server) openSplit(ctx context.Context, whole *index, split string) (*index, error) {
	splits := whole.GetDataset().GetSplits()
	at := slices.IndexFunc(splits, func(known string) bool { return strings.EqualFold(known, split) })
	if at < 0 {
		return nil, status.Errorf(codes.NotFound, "the data set %s has no split %.64q; it has %s",
			whole.GetDataset().GetName(), split, cmp.Or(strings.Join(splits, ", "), "none"))
	}
	return s.cached(ctx, hashOf([]byte(whole.GetDataset().GetRef()+splits[at])), func(context.Context, *batch) (*verifierv1.StoredDataset, error) {
		stored := &verifierv1.StoredDataset{Dataset: proto.CloneOf(whole.GetDataset())}
		stored.Dataset.Name, stored.Dataset.Ref = stored.GetDataset().GetName()+":"+splits[at], ""
		for i, task := range whole.GetTasks() {
			if whole.GetSplits()[i] == splits[at] {
				stored.Tasks, stored.Splits = append(stored.Tasks, task), append(stored.Splits, splits[at])
			}
		}
		return stored, nil
	})
}

// cached returns the import that Evidence names by key, or builds, stores and names it.
func (s *Server) cached(ctx context.Context, key string, build func(context.Context, *batch) (*verifierv1.StoredDataset, error)) (*index, error) {
	name := importPrefix + key
	return once(ctx, s, name, func(ctx context.Context) (*index, error) {
		known, err := s.evidence.ListNames(ctx, &evidencev1.ListNamesRequest{Prefix: name})
		if err != nil {
			return nil, err
		}
		if names := known.GetNames(); len(names) > 0 {
			if x, err := s.openRef(ctx, names[0].GetHash()); status.Code(err) != codes.NotFound {
				return x, err
			}
		}
		b := &batch{evidence: s.evidence}
		stored, err := build(ctx, b)
		if err != nil {
			return nil, err
		}
		summarize(stored)
		ref, err := b.put(ctx, stored)
		if err := cmp.Or(err, b.flush(ctx)); err != nil {
			return nil, err
		}
		if _, err := s.evidence.SetName(ctx, &evidencev1.SetNameRequest{Name: &evidencev1.Name{Name: name, Hash: ref}}); err != nil {
			return nil, err
		}
		rpc.Log(ctx, s.log).Info("imported a data set", zap.String("name", stored.GetDataset().GetName()), zap.Int("tasks", len(stored.GetTasks())))
		x := newIndex(ref, stored)
		s.indexes.Add(ref, x)
		return x, nil
	})
}

// once shares one run of work among those who ask for key at the same time. One who gives up does not stop it.
func once[T any](ctx context.Context, s *Server, key string, work func(context.Context) (T, error)) (T, error) {
	flight := s.flights.DoChan(key, func() (result any, err error) {
		// The server's own recovery doesn't reach this goroutine.
		defer func() {
			if cause := recover(); cause != nil {
				err = status.Errorf(codes.Internal, "reading the data set failed: %v", cause)
			}
		}()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), importTimeout)
		defer cancel()
		return work(ctx)
	})
	select {
	case result := <-flight:
		value, _ := result.Val.(T)
		return value, result.Err
	case <-ctx.Done():
		var none T
		return none, status.FromContextError(ctx.Err()).Err()
	}
}

// store writes a draft's suites and then the task, and fills in their refs.
func store(ctx context.Context, b *batch, dataset string, draft *formats.Draft) (err error) {
	task := draft.Task
	for _, suite := range draft.Suites {
		kind, err := kinds.Of(suite)
		if err != nil {
			return err
		}
		ref := &corev1.SuiteRef{Name: suite.GetName(), Visibility: suite.GetVisibility(), TestCount: int32(kind.Count)}
		if ref.Ref, err = b.put(ctx, suite); err != nil {
			return err
		}
		task.Suites = append(task.Suites, ref)
	}
	task.Dataset = dataset
	task.Ref, err = b.put(ctx, &verifierv1.StoredTask{Task: task, Reference: draft.Reference})
	return err
}

// summarize fills in what follows from a data set's tasks.
func summarize(stored *verifierv1.StoredDataset) {
	hash := sha256.New()
	var splits []string
	for i, task := range stored.GetTasks() {
		fmt.Fprintf(hash, "%q %q %q %q", task.GetId(), task.GetSpec(), task.GetStarter(), task.GetEntryPoint())
		for _, suite := range task.GetSuites() {
			fmt.Fprintf(hash, " %s", suite.GetRef())
		}
		if split := stored.GetSplits()[i]; split != "" && !slices.Contains(splits, split) {
			splits = append(splits, split)
		}
	}
	stored.Dataset.Hash, stored.Dataset.TaskCount, stored.Dataset.Splits = hex.EncodeToString(hash.Sum(nil)), int32(len(stored.GetTasks())), splits
}
