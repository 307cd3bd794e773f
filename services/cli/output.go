package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"go.uber.org/zap/zapcore"
	"golang.org/x/term"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// emit prints a command's result: as JSON with --json, and otherwise as text writes it. What text
// writes passes through safe, so it may hold a candidate's or a model's words.
func (a *app) emit(result any, text func(w io.Writer)) error {
	if a.json {
		return a.printJSON(result)
	}
	var out strings.Builder
	text(&out)
	_, err := io.WriteString(a.stdout, safe(out.String()))
	return err
}

// printJSON prints a proto message as the REST API would, and any other value by encoding/json.
func (a *app) printJSON(value any) error {
	a.printed = true
	if message, ok := value.(proto.Message); ok {
		data, err := protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}.Marshal(message)
		if err != nil {
			return err
		}
		value = json.RawMessage(data)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(a.stdout, escapeControls(out.String(), func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }))
	return err
}

// notef prints a line for the user on stderr, through safe.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintln(a.stderr, safe(fmt.Sprintf(format, args...)))
}

// safe spells out the characters with which text could drive a terminal or reorder a line.
// Newlines and tabs stay.
func safe(text string) string {
	return escapeControls(strings.ReplaceAll(text, "\r\n", "\n"), func(r rune) string {
		return strings.Trim(strconv.QuoteRuneToASCII(r), "'")
	})
}

// safeLine is safe for one cell of a table: one line, of at most width characters.
func safeLine(text string, width int) string {
	line := []rune(safe(strings.Join(strings.Fields(text), " ")))
	if len(line) > width {
		return string(line[:max(width-1, 0)]) + "…"
	}
	return string(line)
}

func escapeControls(text string, escape func(rune) string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out.WriteString(escape(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// shared makes w safe for the progress line, notes and the log, which write from different
// goroutines. A file is safe already, and must stay one for isTerminal.
func shared(w io.Writer) io.Writer {
	if file, ok := w.(*os.File); ok {
		return file
	}
	return zapcore.Lock(zapcore.AddSync(w))
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
