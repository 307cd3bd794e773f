package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/language"
)

const coordinates language.Pattern = `^(\w[\w-]*(?:\.[\w-]+)*):(\w[\w.-]*):(\w[\w.-]*)$`

// fetchJars downloads each jar that the manifests name, and none of its dependencies.
func fetchJars(ctx context.Context, repository string, manifests []*corev1.File, draft string) error {
	for _, manifest := range manifests {
		for line := range strings.FieldsSeq(string(manifest.GetContent())) {
			parts := coordinates.Regexp().FindStringSubmatch(line)
			if parts == nil {
				return fmt.Errorf("%.100q is not group:artifact:version", line)
			}
			name := parts[2] + "-" + parts[3] + ".jar"
			address := strings.Join([]string{repository, strings.ReplaceAll(parts[1], ".", "/"), parts[2], parts[3], name}, "/")
			if err := download(ctx, address, filepath.Join(draft, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func download(ctx context.Context, address, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", address, response.Status)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, http.MaxBytesReader(nil, response.Body, mostBlobBytes))
	return errors.Join(err, file.Close())
}
