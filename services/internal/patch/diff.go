package patch

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	udiff "github.com/aymanbagabas/go-udiff"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/tree"
)

// Diff writes changes to a tree as `git diff` would. Of a binary file it only says that it differs.
func Diff(base tree.Tree, changes []*corev1.TreeFile, read Reader) (string, error) {
	var out strings.Builder
	for _, change := range changes {
		old := base[change.GetPath()]
		from, to := quote("a/"+change.GetPath()), quote("b/"+change.GetPath())
		fmt.Fprintf(&out, "diff --git %s %s\n", from, to)
		switch {
		case old == nil:
			from = "/dev/null"
			fmt.Fprintf(&out, "new file mode %o\n", modeOf(change))
		case change.GetDeleted():
			to = "/dev/null"
			fmt.Fprintf(&out, "deleted file mode %o\n", modeOf(old))
		case modeOf(old) != modeOf(change):
			fmt.Fprintf(&out, "old mode %o\nnew mode %o\n", modeOf(old), modeOf(change))
		}
		var sides [2][]byte
		for i, file := range []*corev1.TreeFile{old, change} {
			if file != nil && !file.GetDeleted() {
				var err error
				if sides[i], err = read(file); err != nil {
					return "", err
				}
			}
		}
		if bytes.IndexByte(sides[0], 0) >= 0 || bytes.IndexByte(sides[1], 0) >= 0 {
			fmt.Fprintf(&out, "Binary files %s and %s differ\n", from, to)
		} else {
			out.WriteString(udiff.Unified(from, to, string(sides[0]), string(sides[1])))
		}
	}
	return out.String(), nil
}

// quote spells a path as git does where it holds a character that would end it.
func quote(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		return name
	}
	var quoted strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b == '"' || b == '\\' {
			quoted.WriteString(`\` + strconv.FormatInt(0o1000+int64(b), 8)[1:])
		} else {
			quoted.WriteByte(b)
		}
	}
	return `"` + quoted.String() + `"`
}
