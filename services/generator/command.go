package generator

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/generator/internal/chat"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/internal/workspace"
)

const maxCommandOutput = 4 << 20

// askCommand runs the operator's command in a fresh folder of public files, with the prompt on stdin.
// Its reply is the answer file if it wrote one, and otherwise what it printed.
func (s *Server) askCommand(ctx context.Context, r role, version rules.Version, turn *generatorv1.Turn, rendered *generatorv1.Prompt) (*generatorv1.GenerateResponse, error) {
	files := commandFiles(turn, rendered)
	folder, err := os.MkdirTemp("", "assay-command-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	started := time.Now()
	text, err := s.runCommand(ctx, r, folder, files[workspace.Prompt])
	if err != nil {
		return nil, err
	}
	solution := workspace.In(taskOf(turn).GetLanguage(), workspace.Solution)
	if isReview(turn) {
		text = cmp.Or(readAnswer(folder, workspace.Findings), text)
	} else if code := readAnswer(folder, solution); code != "" && (code != files[solution] || keptItsCode(version, turn, text)) {
		text = "``````" + languageOf(taskOf(turn)).Name + "\n" + code + "\n``````\n"
	}
	return s.commandAnswered(r, rendered, text, started), nil
}

func (s *Server) commandAnswered(r role, rendered *generatorv1.Prompt, text string, started time.Time) *generatorv1.GenerateResponse {
	response := standIn("command:"+filepath.Base(r.Command[0]), rendered, chat.SecretsOf(s.config).Scrub(text))
	response.Usage.Seconds = time.Since(started).Seconds()
	response.Unsandboxed, response.Caveats = true, []string{"an external command answered, and it ran outside the sandbox"}
	return response
}

// keptItsCode reports whether a command that was asked to revise chose to leave the code as it is.
func keptItsCode(version rules.Version, turn *generatorv1.Turn, printed string) bool {
	_, failure := parse(version, turn, &generatorv1.GenerateResponse{Reply: printed})
	return turn.GetRevise() != nil && failure != nil
}

func commandFiles(turn *generatorv1.Turn, rendered *generatorv1.Prompt) map[string]string {
	files := workspace.Files(taskOf(turn))
	files[workspace.Prompt] = promptText(rendered)
	files[workspace.In(taskOf(turn).GetLanguage(), workspace.Solution)] = cmp.Or(turn.GetRepair().GetCode(), turn.GetHypothesize().GetCode(), turn.GetReview().GetCode(), turn.GetRevise().GetCode(),
		anchorOf(turn), taskOf(turn).GetStarter())
	return files
}

func promptText(rendered *generatorv1.Prompt) string {
	var messages []string
	for _, message := range rendered.GetMessages() {
		messages = append(messages, message.GetContent())
	}
	return strings.Join(messages, "\n\n") + "\n"
}

func (s *Server) runCommand(ctx context.Context, r role, folder, stdin string) (string, error) {
	if len(r.Command) == 0 {
		return "", chat.Errorf("NO_MODEL", "no external command is set: set %s where the Generator runs", r.CommandSetting)
	}
	limited, cancel := context.WithTimeout(ctx, s.config.CommandTimeout)
	defer cancel()
	var stdout, stderr cappedBuffer
	command := exec.CommandContext(limited, r.Command[0], r.Command[1:]...)
	command.Dir, command.Stdin, command.Stdout, command.Stderr = folder, strings.NewReader(stdin), &stdout, &stderr
	command.Env = slices.DeleteFunc(command.Environ(), isOwnSetting)
	// A child that it leaves behind would hold the pipes open.
	command.WaitDelay = time.Second
	err := runWithChildren(command)
	fail := func(format string, args ...any) (string, error) {
		message := fmt.Sprintf("the command in %s ", r.CommandSetting) + fmt.Sprintf(format, args...)
		return "", chat.Errorf("COMMAND_FAILED", "%s", chat.SecretsOf(s.config).ScrubAll(message))
	}
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case limited.Err() != nil:
		return fail("did not end within %s: raise LLM_COMMAND_TIMEOUT if it needs longer", s.config.CommandTimeout)
	case command.Process == nil:
		return fail("could not be started: %v", err)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		said := strings.TrimSpace(chat.SecretsOf(s.config).ScrubAll(stderr.data.String()))
		return fail("failed with %v; the end of its stderr is %q", err, said[max(0, len(said)-400):])
	}
	return stdout.data.String(), nil
}

// isOwnSetting picks out Assay's keys, and the settings that say where hidden tests are kept.
func isOwnSetting(variable string) bool {
	prefixes := []string{"ASSAY_", "LLM_", "REVIEW_", "HUMANEVAL_", "DATABASE_URL=", "OLDPWD="}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}

// readAnswer returns the text of a regular file that the command left, or nothing.
func readAnswer(folder, name string) string {
	path := filepath.Join(folder, name)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxCommandOutput))
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(string(text), "\ufeff")
}

// cappedBuffer drops what is written beyond maxCommandOutput, and lets the writer go on.
type cappedBuffer struct{ data bytes.Buffer }

func (b *cappedBuffer) Write(p []byte) (int, error) {
	b.data.Write(p[:min(len(p), maxCommandOutput-b.data.Len())])
	return len(p), nil
}
