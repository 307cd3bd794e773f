package config

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const maxEnvFileBytes = 1 << 20

func readEnvFile(path string) (Values, error) {
	info, err := os.Stat(path)
	// A folder named .env is usually a Python virtual environment.
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, nil
	}
	if err == nil && info.Size() > maxEnvFileBytes {
		return nil, status.Errorf(codes.FailedPrecondition, "%s is larger than 1 MiB, so it is not a file of settings", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, status.Errorf(codes.FailedPrecondition, "can't read the settings: %v", err)
	}
	return parseEnvFile(path, data)
}

// parseEnvFile reads one line at a time. The file often belongs to the user's own project, so a line
// that is not ours may be in any syntax; and godotenv's errors quote the rest of the file, keys and all.
func parseEnvFile(path string, data []byte) (Values, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, status.Errorf(codes.FailedPrecondition, "%s is neither UTF-8 nor UTF-16: %v", path, err)
	}
	// NULs come from UTF-16 with no mark, as PowerShell's >> appends to a UTF-8 file.
	clean := strings.NewReplacer("\x00", "", "\ufeff", "").Replace(string(text))
	clean = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(clean)
	values := Values{}
	for i, line := range strings.Split(clean, "\n") {
		line = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "export "))
		name, raw, assigns := strings.Cut(line, "=")
		name = strings.TrimSpace(name)
		if value, ok := parseEnvValue(raw, values); ok && assigns && !strings.ContainsAny(name, " \t:#") {
			values[name] = value
		} else if isOurs(name) {
			return nil, status.Errorf(codes.FailedPrecondition, "%s:%d: write a setting as NAME=value, and close any quotes on the same line", path, i+1)
		}
	}
	return values, nil
}

func parseEnvValue(raw string, earlier Values) (string, bool) {
	trimmed := strings.TrimSpace(raw)
	if trimmed == "" || trimmed[0] == '#' && raw[0] != '#' {
		return "", true
	}
	// godotenv would take a password's `$` for a variable, and a Windows path's `\` for an escape.
	// The text holds no NUL, so sequences with one can stand in for them.
	hide := strings.NewReplacer(`\"`, `\"`, `\`, "\x00b", "$", "\x00d")
	parsed, err := godotenv.Unmarshal("VALUE=" + hide.Replace(trimmed))
	if err != nil {
		return "", false
	}
	value := strings.NewReplacer("\x00b", `\`, "\x00d", "$").Replace(parsed["VALUE"])
	if trimmed[0] == '\'' {
		return value, true
	}
	return expand(value, earlier), true
}

// expand replaces ${NAME}, and a leading $NAME that is set. Every other `$` stays as written.
func expand(value string, earlier Values) string {
	lookup := func(name string) (string, bool) {
		if found, ok := os.LookupEnv(name); ok {
			return found, true
		}
		found, ok := earlier[name]
		return found, ok
	}
	var out strings.Builder
	if rest, ok := strings.CutPrefix(value, "$"); ok {
		name, _, _ := strings.Cut(rest, "/")
		if found, ok := lookup(name); ok {
			out.WriteString(found)
			value = rest[len(name):]
		}
	}
	for out.Len() < maxEnvFileBytes {
		before, rest, _ := strings.Cut(value, "${")
		name, after, closed := strings.Cut(rest, "}")
		if !closed {
			break
		}
		found, _ := lookup(name)
		out.WriteString(before + found)
		value = after
	}
	return out.String() + value
}

func isOurs(name string) bool {
	prefixes := []string{"ASSAY_", "LLM_", "REVIEW_", "HUMANEVAL_", "VERIFICATION_", "MAX_REPAIR_", "DATABASE_URL", "OTEL_"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
