package userfile

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// DatasetNames lists the data sets that Assay knows by name.
func DatasetNames() []string {
	return []string{"humaneval", "humaneval+", "mbpp", "mbpp-full", "mbpp+", "builtin"}
}

// Dataset turns the value of --dataset into a source: a name, the ref of an import, or a file or
// folder to upload, each with an optional ":split". A name wins over a folder of that name, which
// may well hold results; "./humaneval" means the folder.
func Dataset(arg string) (*verifierv1.DatasetSource, error) {
	name, split := arg, ""
	if at := strings.LastIndexByte(arg, ':'); at > 0 && !exists(arg) && !strings.ContainsAny(arg[at:], `/\.`) {
		name, split = arg[:at], arg[at+1:]
	}
	if name == "" || slices.Contains(DatasetNames(), strings.ToLower(name)) {
		return &verifierv1.DatasetSource{Name: name, Split: split}, nil
	}
	if !exists(name) {
		if hash, err := hex.DecodeString(name); err == nil && len(hash) == 32 {
			return &verifierv1.DatasetSource{Ref: strings.ToLower(name), Split: split}, nil
		}
		return nil, Errorf(name, 0, "no such data set, file or folder; the named data sets are %s", strings.Join(DatasetNames(), ", "))
	}
	files, err := ReadTree(name)
	if err != nil {
		return nil, err
	}
	if absolute, err := filepath.Abs(name); err == nil {
		name = absolute
	}
	return &verifierv1.DatasetSource{Name: strings.ToValidUTF8(filepath.Base(name), "\ufffd"), Files: files, Split: split}, nil
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return !os.IsNotExist(err)
}
