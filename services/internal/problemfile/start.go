package problemfile

import (
	"path/filepath"
	"strings"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/userfile"
)

const maxProgramBytes = 1 << 20

// StartingProgram reads a program that a search starts from, however it was saved.
func StartingProgram(name string, content []byte) (*verifierv1.StartingProgram, error) {
	code, err := userfile.Text(name, content)
	switch {
	case err != nil:
		return nil, err
	case strings.TrimSpace(code) == "":
		return nil, userfile.Errorf(name, 0, "it is empty, and a search can't start from it")
	case len(code) > maxProgramBytes:
		return nil, userfile.Errorf(name, 0, "it goes over the limit of 1 MiB for a program")
	}
	return &verifierv1.StartingProgram{Name: filepath.Base(name), Code: code}, nil
}

// LanguageOf returns the language of the first starting program whose name tells it, or "".
func LanguageOf(starts []*verifierv1.StartingProgram) string {
	for _, start := range starts {
		if described := language.OfFile(start.GetName()); described != nil {
			return described.Name
		}
	}
	return ""
}
