package tasks

import (
	"context"
	"path/filepath"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/tasks/internal/download"
)

// lookupLasts is how long a branch is taken not to have moved. A trainer names its data set with every rollout.
const lookupLasts = time.Minute

// lookup is the files that an address stood for.
type lookup struct {
	files []download.File
	at    time.Time
}

func (s *Server) fetcher(ctx context.Context) *download.Fetcher {
	return &download.Fetcher{
		Client: s.config.Client, Endpoint: s.config.HubEndpoint, Token: s.config.HubToken, CacheDir: filepath.Join(s.config.Dir, "hub"),
		Begin: func(total int64) func(int64) { return begin(ctx, "downloading", total).done.Store },
	}
}

// openHub imports files on the Hugging Face hub.
func (s *Server) openHub(ctx context.Context, o *order) (*index, error) {
	address, err := download.ParseAddress(o.name)
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	found, known := s.lookups.Get(o.name)
	if !known || time.Since(found.at) > lookupLasts {
		found.files, err = once(ctx, s, o.name, func(ctx context.Context) ([]download.File, error) {
			files, err := s.fetcher(ctx).ToCache(ctx, address)
			if err != nil {
				return nil, status.Errorf(codes.FailedPrecondition, "%s could not be downloaded: %v", o.name, err)
			}
			s.lookups.Add(o.name, lookup{files, time.Now()})
			return files, nil
		})
		if err != nil {
			return nil, err
		}
	}
	entries, described := make([]userfile.Entry, len(found.files)), make([]*verifierv1.Upload, len(found.files))
	for i, file := range found.files {
		entries[i], described[i], o.paths = file.Entry, &verifierv1.Upload{Path: file.Name, Sha256: file.SHA256}, append(o.paths, file.Path)
	}
	return s.cached(ctx, o.key(described), o.builder(described, readEntries(entries)))
}
