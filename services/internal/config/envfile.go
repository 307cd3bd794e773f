package config

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	maxEnvFileBytes = 1 << 20
	// Lines that each repeat the one before would otherwise grow without end.
	maxExpansionBytes = 4 << 10
)

func readEnvFile(path string) (source, error) {
	info, err := os.Stat(path)
	// A folder named .env is usually a Python virtual environment.
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return Values{}.source(path), nil
	}
	if err == nil && info.Size() > maxEnvFileBytes {
		return source{}, status.Errorf(codes.FailedPrecondition, "%s is larger than 1 MiB, so it is not a file of settings", path)
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	}
	if err != nil {
		return source{}, status.Errorf(codes.FailedPrecondition, "can't read the settings in %s: %v", path, err)
	}
	return parseEnvFile(path, string(data)), nil
}

// parseEnvFile reads one line at a time. The file often belongs to the user's own project, so a line
// matters only once its setting is read; and godotenv's errors quote the rest of the file, keys and all.
func parseEnvFile(path, text string) source {
	// NULs come from UTF-16 with no mark, as PowerShell's >> appends to a UTF-8 file.
	text = strings.NewReplacer("\x00", "", "\ufeff", "").Replace(text)
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	values := Values{}
	file := values.source(path)
	file.brokenLines = map[string]int{}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "export "))
		end := strings.IndexAny(line+"=", "=: \t")
		name := line[:end]
		raw, assigns := strings.CutPrefix(strings.TrimSpace(line[end:]), "=")
		if value, ok := parseEnvValue(raw, values); ok && assigns {
			values[name] = value
			delete(file.brokenLines, name)
		} else if name != line {
			file.brokenLines[name] = i + 1
		}
	}
	return file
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
	for out.Len() < maxExpansionBytes {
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
