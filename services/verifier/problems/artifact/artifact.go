// Package artifact checks what a candidate left behind against its contract. A verifier never
// sees the candidate's bytes, only what this package parsed and wrote out again, so the two
// cannot read one file in two ways.
package artifact

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// The reasons for a refusal. The first five come from whoever read the file.
const (
	Missing       = "missing"
	Outside       = "outside"
	Symlink       = "symlink"
	NotRegular    = "not_regular"
	TooLarge      = "too_large"
	TooDeep       = "too_deep"
	InvalidUTF8   = "invalid_utf8"
	MalformedJSON = "malformed_json"
	MalformedCSV  = "malformed_csv"
	DuplicateKey  = "duplicate_key"
	NonFinite     = "non_finite"
	Schema        = "schema"
)

// Refusal says why an artifact is not loaded. It is the candidate's failure, so a value and not an error.
type Refusal struct {
	Reason  string
	Message string
}

func refuse(reason, format string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Loader loads the artifacts of one contract.
type Loader struct {
	contract *verifierv1.Contract
	schema   *jsonschema.Resolved
}

// NewLoader returns an error when the contract's schema does not compile.
func NewLoader(contract *verifierv1.Contract) (*Loader, error) {
	loader := &Loader{contract: contract}
	if contract.GetSchema() == "" {
		return loader, nil
	}
	var err error
	loader.schema, err = compileSchema(contract.GetSchema())
	return loader, err
}

// Load returns an artifact as its verifier gets it: compact JSON for JSON, a JSON array of rows
// for CSV, and the text itself, with "\n" line ends, for text and code.
func (l *Loader) Load(artifact *verifierv1.Artifact) (string, *Refusal) {
	data, refusal := l.read(artifact)
	if refusal != nil {
		return "", refusal
	}
	var value any
	switch l.contract.GetFormat() {
	case verifierv1.ArtifactFormat_ARTIFACT_FORMAT_JSON:
		value, refusal = parseJSON(data, int(l.contract.GetMaxDepth()))
	case verifierv1.ArtifactFormat_ARTIFACT_FORMAT_CSV:
		value, refusal = parseCSV(data, l.contract.GetColumns())
	default:
		return string(data), nil
	}
	if refusal != nil {
		return "", refusal
	}
	compact, err := json.Marshal(value)
	if err != nil {
		return "", refuse(MalformedJSON, "malformed JSON: %v", err)
	}
	if l.schema != nil {
		refusal = validate(l.schema, compact)
	}
	if refusal != nil {
		return "", refusal
	}
	return string(compact), nil
}

// read returns the artifact as UTF-8 without a byte-order mark, and with "\n" line ends.
func (l *Loader) read(artifact *verifierv1.Artifact) ([]byte, *Refusal) {
	data, unread := artifact.GetContent(), artifact.GetUnread()
	if len(data) > int(l.contract.GetMaxBytes()) {
		unread = TooLarge
	}
	switch unread {
	case "":
	case Missing:
		return nil, refuse(Missing, "the file %s is missing", l.contract.GetPath())
	case Outside:
		return nil, refuse(Outside, "its path leaves the working folder")
	case Symlink:
		return nil, refuse(Symlink, "it is a symlink or lies behind one, and links are never followed")
	case TooLarge:
		return nil, refuse(TooLarge, "it is too large: the limit is %d bytes", l.contract.GetMaxBytes())
	default:
		return nil, refuse(NotRegular, "it is not a regular file")
	}
	if bytes.HasPrefix(data, []byte{0xFF, 0xFE}) || bytes.HasPrefix(data, []byte{0xFE, 0xFF}) {
		return nil, refuse(InvalidUTF8, "invalid UTF-8: it starts with the byte-order mark of UTF-16; save it as UTF-8")
	}
	data = bytes.TrimPrefix(data, []byte("\xEF\xBB\xBF"))
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	for offset := 0; offset < len(data); {
		r, size := utf8.DecodeRune(data[offset:])
		if r == utf8.RuneError && size == 1 {
			return nil, refuse(InvalidUTF8, "invalid UTF-8 on line %d: the byte 0x%02X; save it as UTF-8", lineAt(data, offset), data[offset])
		}
		offset += size
	}
	return data, nil
}

func lineAt(data []byte, offset int) int {
	return 1 + bytes.Count(data[:min(max(offset, 0), len(data))], []byte("\n"))
}
