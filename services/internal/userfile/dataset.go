package userfile

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
)

// HubScheme starts the address of files on the Hugging Face hub.
const HubScheme = "hf://"

// DatasetNames lists the data sets that Assay knows by name.
func DatasetNames() []string {
	return []string{
		"humaneval", "humaneval+", "mbpp", "mbpp-full", "mbpp+", "bigcodebench", "livecodebench", "apps", "leetcode",
		"humanevalpack-cpp", "humanevalpack-go", "humanevalpack-java", "humanevalpack-javascript", "humanevalpack-rust",
		"multipl-e-cpp", "multipl-e-go", "multipl-e-java", "multipl-e-javascript", "multipl-e-rust", "multipl-e-typescript", "builtin",
	}
}

// DatasetName returns a name as DatasetNames would spell it. Its language may go by any of its names.
func DatasetName(name string) string {
	name = strings.ToLower(name)
	for _, family := range []string{"humanevalpack-", "multipl-e-"} {
		if rest, found := strings.CutPrefix(name, family); found {
			if described, err := language.Named(rest); err == nil {
				return family + described.Name
			}
		}
	}
	return name
}

// InLanguage returns a source with the language that a request names beside it, if any.
func InLanguage(source *verifierv1.DatasetSource, name string) *verifierv1.DatasetSource {
	if name == "" {
		return source
	}
	if source == nil {
		source = &verifierv1.DatasetSource{}
	}
	source.Language = name
	return source
}

// CutSplit parts "NAME:SPLIT". A colon that a path follows starts no split.
func CutSplit(arg string) (name, split string) {
	at := strings.LastIndexByte(arg, ':')
	if at <= 0 || strings.ContainsAny(strings.ReplaceAll(arg[at:], "..", ""), `/\.`) {
		return arg, ""
	}
	return arg[:at], arg[at+1:]
}

// LocateDataset understands the value of --dataset: a name, an address on the hub, the ref of an import,
// or a file or folder, each with an optional ":split". For a file or folder it returns the path too, and
// reads nothing. A name wins over a folder of that name, which may well hold results; "./humaneval" means the folder.
func LocateDataset(arg string) (source *verifierv1.DatasetSource, path string, err error) {
	name, split := CutSplit(arg)
	if split != "" && exists(arg) {
		name, split = arg, ""
	}
	if name == "" || strings.HasPrefix(name, HubScheme) || slices.Contains(DatasetNames(), DatasetName(name)) {
		return &verifierv1.DatasetSource{Name: name, Split: split}, "", nil
	}
	if !exists(name) {
		if hash, err := hex.DecodeString(name); err == nil && len(hash) == 32 {
			return &verifierv1.DatasetSource{Ref: strings.ToLower(name), Split: split}, "", nil
		}
		return nil, "", Errorf(name, 0, "no such data set, file or folder; the named data sets are %s", strings.Join(DatasetNames(), ", "))
	}
	label := name
	if absolute, err := filepath.Abs(name); err == nil {
		label = absolute
	}
	return &verifierv1.DatasetSource{Name: strings.ToValidUTF8(filepath.Base(label), "\ufffd"), Split: split}, name, nil
}

// Dataset is [LocateDataset] with the files read into the source.
func Dataset(arg string) (*verifierv1.DatasetSource, error) {
	source, path, err := LocateDataset(arg)
	if err == nil && path != "" {
		source.Files, err = ReadTree(path)
	}
	return source, err
}

// HoldsRows reports whether a file in a folder is one of rows, by its name.
func HoldsRows(name string) bool {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	return slices.Contains([]string{".jsonl", ".json", ".ndjson", ".parquet"}, extension)
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return !os.IsNotExist(err)
}
