package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/verifier/tasks/internal/formats"
)

const (
	maxDownloadBytes = 32 << 20
	// stallTimeout gives up on a network that drops packets without a word, but not on a slow one.
	stallTimeout = 20 * time.Second
)

// download fetches a data set and checks it. Only a whole, right file ever appears at path.
func (s *Server) download(ctx context.Context, p published, path string) error {
	rpc.Log(ctx, s.log).Info("downloading a data set", zap.String("url", p.url))
	content, err := s.fetch(ctx, p.url)
	if err == nil {
		err = p.checkDownload(content)
	}
	if err == nil {
		err = writeWhole(path, content)
	}
	if err == nil {
		return nil
	}
	setting := "ASSAY_DATASETS_DIR to its folder"
	if p.name == "humaneval" {
		setting = "HUMANEVAL_CACHE_PATH to it"
	}
	return status.Errorf(codes.FailedPrecondition, "the data set %s could not be downloaded (%v): fetch %s another way and put it at %s, or set %s",
		p.name, err, p.url, path, setting)
}

func (p published) checkDownload(content []byte) error {
	if hash := hashOf(content); p.sha256 != "" && hash != p.sha256 {
		return fmt.Errorf("what arrived has the SHA-256 %s, not %s", hash, p.sha256)
	}
	drafts, err := formats.Read(p.name, []*corev1.File{{Path: p.fileName(), Content: content}})
	if err != nil {
		return err
	}
	return p.check(drafts)
}

func (s *Server) fetch(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("nothing arrived for %v", stallTimeout)) })
	defer stall.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	reply, err := cmp.Or(s.config.Client, http.DefaultClient).Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return nil, wrapped.Err
	} else if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", reply.Status)
	}
	// A file cut off at the limit fails its check.
	return io.ReadAll(io.TeeReader(io.LimitReader(reply.Body, maxDownloadBytes), resetter{stall}))
}

type resetter struct{ timer *time.Timer }

func (r resetter) Write(p []byte) (int, error) {
	r.timer.Reset(stallTimeout)
	return len(p), nil
}

func writeWhole(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".download-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
