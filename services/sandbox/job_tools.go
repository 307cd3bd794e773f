package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/sandbox/internal/cache"
	"github.com/assay/assay/services/sandbox/internal/workshop"
)

// foundTools are tools that have run in a workshop.
type foundTools struct {
	*workshop.Equipment
	versions string
}

func (t *foundTools) isolation(limits *corev1.Limits) *corev1.Isolation {
	return &corev1.Isolation{Backend: t.Backend, Runtime: strings.TrimSpace(t.versions + " " + t.Image), Limits: limits}
}

// findTools finds a set of tools once.
func (j *Jobs) findTools(ctx context.Context, tools *sandboxv1.Tools) (*foundTools, error) {
	key := fmt.Sprintf("tools %q %q %q", tools.GetToolchains(), tools.GetPython(), tools.GetImage())
	if known, found := j.equipment.Load(key); found {
		return known.(*foundTools), nil
	}
	backend, err := j.backendFor(ctx, tools)
	if err != nil {
		return nil, err
	}
	return share(ctx, j.server, key, func(ctx context.Context) (_ *foundTools, err error) {
		if known, found := j.equipment.Load(key); found {
			return known.(*foundTools), nil
		}
		found := &foundTools{}
		if found.Equipment, err = backend.Equip(ctx, tools); err == nil {
			found.versions, err = j.versions(ctx, found.Equipment, tools)
		}
		switch {
		case errors.Is(err, workshop.ErrTools):
			return nil, status.Error(codes.FailedPrecondition, err.Error())
		case err != nil:
			return nil, err
		}
		j.equipment.Store(key, found)
		return found, nil
	})
}

// versions asks each toolchain in a workshop, which also shows that it works there. The answer is kept on disk.
func (j *Jobs) versions(ctx context.Context, equipment *workshop.Equipment, tools *sandboxv1.Tools) (string, error) {
	names := tools.GetToolchains()
	if len(names) == 0 || tools.GetPython() != "" {
		names = append([]string{language.Python}, names...)
	}
	folder, err := cache.Folder(filepath.Join(j.server.cacheDir(), "versions"), cache.Key(append([]string{equipment.ID}, names...)...), func(draft string) error {
		limits := jobLimits(&corev1.Limits{WallSeconds: jobCPUSeconds})
		w, err := j.pool.Take(ctx, equipment, workshop.Spec{Shape: shapeOf(limits)})
		if err != nil {
			return err
		}
		defer j.pool.Return(w)
		var versions []string
		for _, name := range names {
			described, err := language.Named(name)
			if err != nil {
				return err
			}
			result, err := w.Run(&sandboxv1.Command{Arguments: described.Toolchain.Version}, limits, nil)
			if err != nil {
				return err
			}
			line, _, _ := strings.Cut(strings.TrimSpace(strings.ToValidUTF8(string(result.GetStdout())+string(result.GetStderr()), "?")), "\n")
			if !succeeded(result) {
				return workshop.Missing("%s's toolchain does not run in the sandbox: %.300s. %s", described.Title, line, described.Toolchain.Cure())
			}
			versions = append(versions, line)
		}
		return os.WriteFile(filepath.Join(draft, "versions"), []byte(strings.Join(versions, "; ")), 0o644)
	})
	if err != nil {
		return "", err
	}
	versions, err := os.ReadFile(filepath.Join(folder, "versions"))
	return string(versions), err
}

func succeeded(result *sandboxv1.CellResult) bool {
	return result.GetEnding() == sandboxv1.Ending_ENDING_EXITED && result.GetExitCode() == 0
}
