package edit

import (
	"github.com/aymanbagabas/go-udiff"
)

// Diff returns the unified diff between two versions of a file, or nothing where they are equal.
func Diff(path, before, after string) string {
	return udiff.Unified("a/"+path, "b/"+path, before, after)
}
