package tasks

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/tasks/internal/download"
	"github.com/assay/assay/services/verifier/tasks/internal/swebench"
)

var sweBenches = []published{
	{name: "swe-bench-lite", files: []publishedFile{{
		url: "hf://datasets/princeton-nlp/SWE-bench_Lite/data/test-00000-of-00001.parquet", path: "swe-bench-lite.parquet", otherPath: "swe-bench-lite.jsonl", rows: 300,
	}}},
	{name: "swe-bench-verified", files: []publishedFile{{
		url: "hf://datasets/princeton-nlp/SWE-bench_Verified/data/test-00000-of-00001.parquet", path: "swe-bench-verified.parquet", otherPath: "swe-bench-verified.jsonl", rows: 500,
	}}},
}

// sweBench implements SweBenchService with a Server's downloads.
type sweBench struct {
	verifierv1.UnimplementedSweBenchServiceServer
	server *Server
}

// SweBench returns the server that reads SWE-bench's rows.
func (s *Server) SweBench() verifierv1.SweBenchServiceServer { return sweBench{server: s} }

// ReadInstances implements SweBenchService.
func (b sweBench) ReadInstances(ctx context.Context, request *verifierv1.ReadInstancesRequest) (*verifierv1.ReadInstancesResponse, error) {
	files, wanted := request.GetFiles(), 0
	if len(files) == 0 {
		var paths []string
		var err error
		if paths, wanted, err = b.locate(ctx, request.GetName()); err != nil {
			return nil, err
		}
		for _, path := range paths {
			file, err := userfile.Read(path)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	response, seen := &verifierv1.ReadInstancesResponse{}, map[string]bool{}
	for _, file := range files {
		if err := userfile.EachRow(file.GetPath(), file.GetContent(), func(row userfile.Row) error {
			instance, err := swebench.Read(row, request.GetImages())
			if err == nil && seen[instance.GetInstanceId()] {
				err = row.Errorf("the instance %.200q is there twice", instance.GetInstanceId())
			}
			response.Instances, seen[instance.GetInstanceId()] = append(response.Instances, instance), true
			return err
		}); err != nil {
			return nil, err
		}
	}
	if wanted > 0 && len(seen) != wanted {
		return nil, status.Errorf(codes.FailedPrecondition, "%s holds %d instances, where %s has %d: delete it to download it again", files[0].GetPath(), len(seen), request.GetName(), wanted)
	}
	return response, nil
}

// locate downloads a data set if need be, and returns its files, and its number of rows where that is known.
func (b sweBench) locate(ctx context.Context, name string) (paths []string, rows int, err error) {
	s := b.server
	if at := slices.IndexFunc(sweBenches, func(p published) bool { return strings.EqualFold(p.name, name) }); at >= 0 {
		p := sweBenches[at]
		path := s.pathOf(p, p.files[0])
		if !exists(path) {
			_, err = once(ctx, s, path, func(ctx context.Context) (any, error) { return nil, s.download(ctx, p, p.files[0], path) })
		}
		return []string{path}, p.files[0].rows, err
	}
	address, err := download.ParseAddress(name)
	if err != nil || !strings.HasPrefix(name, userfile.HubScheme) {
		return nil, 0, status.Errorf(codes.NotFound, "%.100q is not swe-bench-lite, swe-bench-verified, a file or an address on the hub", name)
	}
	files, err := once(ctx, s, name, func(ctx context.Context) ([]download.File, error) { return s.fetcher(ctx).ToCache(ctx, address) })
	if err != nil {
		return nil, 0, status.Errorf(codes.FailedPrecondition, "%s could not be downloaded: %v", name, err)
	}
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths, 0, nil
}
