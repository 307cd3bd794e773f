package pip

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"github.com/assay/assay/services/sandbox/internal/cache"
)

const unpacksAtOnce = 4

// unpacking keeps two sets that need one wheel at the same time from both unpacking it.
var unpacking singleflight.Group

// An Installer installs into a cache with the host's pip, and so with the user's pip settings.
// Each wheel is unpacked once, and a set of requirements is a folder of hard links to its wheels' files.
type Installer struct {
	// Dir holds one folder for each set of requirements, and the unpacked wheels.
	Dir string
	// Python is the host's interpreter. A virtual environment's has that environment's pip and pip.conf.
	Python string
	// Target names the interpreter that will import the packages.
	Target string
	// Foreign describes the target if it is not Python itself. Its packages are left uncompiled.
	Foreign Foreign
	// Constraints, as `name==version`, fix the versions of those packages that the requirements bring.
	Constraints []string
}

// Foreign is what assay_cell/wheels.py says of an interpreter on another system.
type Foreign struct {
	// Options make pip pick its wheels.
	Options []string
	// Markers are the values that decide which dependencies it needs.
	Markers map[string]string
}

func (i Installer) isForeign() bool { return len(i.Foreign.Options) > 0 }

// Install returns the folder of the installed requirements, which Clean has passed.
func (i Installer) Install(ctx context.Context, requirements []string) (string, error) {
	const constraintsFile = ".constraints.txt"
	if len(i.Constraints) > 0 {
		requirements = append(slices.Clip(requirements), "--constraint "+constraintsFile)
	}
	return cache.Folder(i.Dir, cache.Key(slices.Concat([]string{i.Target}, requirements, i.Constraints)...), func(draft string) error {
		if len(i.Constraints) > 0 {
			if err := os.WriteFile(filepath.Join(draft, constraintsFile), []byte(strings.Join(i.Constraints, "\n")), 0o600); err != nil {
				return err
			}
		}
		pip, err := i.findPip(ctx)
		if err != nil {
			return err
		}
		list, downloads := filepath.Join(draft, ".requirements.txt"), filepath.Join(draft, ".downloads")
		if err := errors.Join(os.WriteFile(list, []byte(strings.Join(requirements, "\n")), 0o600), os.Mkdir(downloads, 0o700)); err != nil {
			return err
		}
		if err := pip.run(ctx, append([]string{"download", "--dest", downloads, "--requirement", list, "--only-binary=:all:"}, i.Foreign.Options...)...); err != nil {
			return err
		}
		folders, err := i.unpackAll(ctx, pip, downloads)
		if err != nil {
			return err
		}
		for _, folder := range folders {
			if err := linkTree(folder, draft); err != nil {
				return err
			}
		}
		return os.RemoveAll(downloads)
	})
}

// unpackAll returns the unpacked folder of each wheel in downloads.
func (i Installer) unpackAll(ctx context.Context, pip command, downloads string) ([]string, error) {
	wheels, err := os.ReadDir(downloads)
	if err != nil {
		return nil, err
	}
	folders := make([]string, len(wheels))
	var group errgroup.Group
	group.SetLimit(unpacksAtOnce)
	for n, wheel := range wheels {
		group.Go(func() (err error) {
			folders[n], err = i.unpack(ctx, pip, filepath.Join(downloads, wheel.Name()))
			return err
		})
	}
	return folders, group.Wait()
}

func (i Installer) unpack(ctx context.Context, pip command, wheel string) (string, error) {
	// A package's own dependency may name a URL, and so an archive of source.
	if filepath.Ext(wheel) != ".whl" {
		return "", fmt.Errorf("%w: %s is not a wheel. Only packages that have a wheel can be installed", ErrRequirements, filepath.Base(wheel))
	}
	sum, err := fileHash(wheel)
	if err != nil {
		return "", err
	}
	parent, key := filepath.Join(i.Dir, "wheels"), cache.Key(i.Target, sum)
	_, err, _ = unpacking.Do(filepath.Join(parent, key), func() (any, error) {
		return cache.Folder(parent, key, func(draft string) error {
			// The user's demand for hashes was met when the wheel was downloaded.
			list := wheel + ".txt"
			if err := os.WriteFile(list, fmt.Appendf(nil, "./%s --hash=sha256:%s", filepath.Base(wheel), sum), 0o600); err != nil {
				return err
			}
			pip.dir = filepath.Dir(wheel)
			if err := pip.run(ctx, slices.Concat([]string{
				"install", "--target", draft, "--requirement", list, "--no-deps", "--no-index", "--only-binary=:all:", "--no-compile", "--no-warn-script-location",
			}, i.Foreign.Options)...); err != nil {
				return err
			}
			if !i.isForeign() {
				i.compile(ctx, draft)
			}
			return ctx.Err()
		})
	})
	return filepath.Join(parent, key), err
}

// compile writes the bytecode that a read-only jail could never keep. It leaves out packages' own
// tests, which are half of some and are seldom imported.
func (i Installer) compile(ctx context.Context, folder string) {
	process := exec.CommandContext(ctx, i.Python, "-I", "-S", "-m", "compileall", "-qq", "--invalidation-mode=unchecked-hash", "-x", "/tests/", ".")
	process.Dir = folder
	_ = process.Run() // Some packages ship files that are not meant to compile.
}

func fileHash(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// linkTree shows the files of source in target too. Where two wheels hold one path, the first keeps it.
func linkTree(source, target string) error {
	return fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(target, name), 0o755)
		}
		if err := os.Link(filepath.Join(source, name), filepath.Join(target, name)); err == nil || errors.Is(err, fs.ErrExist) {
			return nil
		}
		// Shared folders of virtual machines, among others, have no hard links.
		content, err := os.ReadFile(filepath.Join(source, name))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(target, name), content, 0o755)
	})
}

// Packages lists what is installed in a folder, as name==version.
func Packages(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	var packages []string
	for _, entry := range entries {
		if stem, found := strings.CutSuffix(entry.Name(), ".dist-info"); found {
			packages = append(packages, strings.Replace(stem, "-", "==", 1))
		}
	}
	return packages, err
}
