package snapshot

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/assay/assay/services/internal/tree"
)

// A published archive holds files that its own .gitignore names, such as a version or tests' data. Up to this size they are kept.
const maxPublishedBytes = 1 << 20

// list returns the paths of a folder's files, and whether git tracks them.
func list(ctx context.Context, folder string) (names []string, isCheckout bool, err error) {
	tracked, err := gitList(ctx, folder, "ls-files", "-z", "--cached")
	if err != nil || len(tracked) == 0 {
		names, err = walk(ctx, folder)
		return names, false, err
	}
	others, err := gitList(ctx, folder, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, false, err
	}
	clutter := map[string]bool{}
	others = slices.DeleteFunc(others, func(name string) bool {
		for ; name != "."; name = path.Dir(name) {
			is, known := clutter[name]
			if !known {
				is = isClutter(folder, name)
				clutter[name] = is
			}
			if is {
				return true
			}
		}
		return false
	})
	for _, name := range slices.Concat(tracked, others) {
		name = strings.TrimSuffix(name, "/")
		if !exists(folder, name, ".git") || isLink(folder, name) {
			names = append(names, name)
			continue
		}
		inner, _, err := list(ctx, path.Join(folder, name))
		if err != nil {
			return nil, false, err
		}
		for _, each := range inner {
			names = append(names, name+"/"+each)
		}
	}
	return names, true, nil
}

func isLink(folder, name string) bool {
	_, err := os.Readlink(path.Join(folder, name))
	return err == nil
}

// walk lists a folder that is in no repository.
func walk(ctx context.Context, folder string) ([]string, error) {
	ignored, err := listIgnored(ctx, folder)
	if err != nil {
		return nil, err
	}
	isPublished := exists(folder, "PKG-INFO")
	var names []string
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		skip := ignored[name] || isClutter(folder, name)
		if info, err := entry.Info(); err == nil && isPublished && ignored[name] && !entry.IsDir() {
			skip = info.Size() > maxPublishedBytes
		}
		switch {
		case skip && entry.IsDir():
			return fs.SkipDir
		case len(names) > tree.MaxFiles:
			return fs.SkipAll
		case !skip && !entry.IsDir():
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// listIgnored has git apply a folder's .gitignore files, through an empty repository elsewhere.
func listIgnored(ctx context.Context, folder string) (map[string]bool, error) {
	if !exists(folder, ".gitignore") || !hasGit() {
		return nil, nil
	}
	empty, err := os.MkdirTemp("", "assay-git-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(empty)
	if _, err := gitList(ctx, empty, "init", "--quiet", "--bare", "--template="); err != nil {
		return nil, err
	}
	names, err := gitList(ctx, folder, "--git-dir="+empty, "--work-tree=.", "ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-per-directory=.gitignore")
	ignored := map[string]bool{}
	for _, name := range names {
		ignored[strings.TrimSuffix(name, "/")] = true
	}
	return ignored, err
}
