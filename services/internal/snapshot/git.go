package snapshot

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"strconv"
	"strings"

	"github.com/assay/assay/services/internal/userfile"
)

func hasGit() bool {
	_, err := exec.LookPath("git")
	return err == nil
}

// git returns a command that only reads. A repository's own settings could name a program to watch its files.
func git(ctx context.Context, folder string, arguments ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "git", append([]string{"-C", folder, "-c", "core.fsmonitor=false"}, arguments...)...)
}

// gitList returns what a command prints, parted at each NUL.
func gitList(ctx context.Context, folder string, arguments ...string) ([]string, error) {
	command := git(ctx, folder, arguments...)
	var complaint bytes.Buffer
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		return nil, userfile.Errorf(folder, 0, "git says: %.300s", cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == 0 }), nil
}

// describe names a commit by the last tag before it. The commit's own hash is left out: no build gets that commit.
func describe(ctx context.Context, folder, commit string) string {
	found, err := gitList(ctx, folder, "describe", "--tags", "--long", "--match=*[0-9]*", commit)
	if err != nil || len(found) == 0 {
		return "untagged"
	}
	return strings.ToValidUTF8(found[0][:max(0, strings.LastIndex(found[0], "-g"))], "?") + "-g0"
}

// ReadCommit takes a folder of a repository as it is in a commit.
func ReadCommit(ctx context.Context, folder, ref string) (*Snapshot, error) {
	found, err := gitList(ctx, folder, "rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("the commit %.100q can't be read, perhaps because the clone is shallow: %w", ref, err)
	}
	s, commit := newSnapshot(folder), strings.TrimSpace(found[0])
	s.GitDescription = describe(ctx, folder, commit)
	return s, s.readCommit(ctx, folder, commit, "")
}

func (s *Snapshot) readCommit(ctx context.Context, folder, commit, prefix string) error {
	lines, err := gitList(ctx, folder, "ls-tree", "-r", "-z", "--long", commit)
	if err != nil {
		return err
	}
	type wanted struct {
		name string
		mode fs.FileMode
		size int64
	}
	var files []wanted
	var objects strings.Builder
	for _, line := range lines {
		// Each is "MODE TYPE OBJECT SIZE", a tab, and the path.
		head, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(head)
		if fields[1] == "commit" {
			if exists(folder, name, ".git") {
				err = cmp.Or(err, s.readCommit(ctx, path.Join(folder, name), fields[2], prefix+name+"/"))
			}
			continue
		}
		size, _ := strconv.ParseInt(fields[3], 10, 64)
		mode := map[string]fs.FileMode{"100755": 0o755, "120000": fs.ModeSymlink}[fields[0]]
		files, err = append(files, wanted{prefix + name, mode, size}), cmp.Or(err, s.admit(prefix+name, size))
		objects.WriteString(fields[2] + "\n")
	}
	if err != nil {
		return err
	}
	command := git(ctx, folder, "cat-file", "--batch")
	command.Stdin = strings.NewReader(objects.String())
	pipe, err := command.StdoutPipe()
	if err := cmp.Or(err, command.Start()); err != nil {
		return err
	}
	reader := bufio.NewReader(pipe)
	for _, file := range files {
		// Each is a line about the object, its content, and a line feed.
		content := make([]byte, file.size+1)
		if _, err = reader.ReadString('\n'); err == nil {
			_, err = io.ReadFull(reader, content)
		}
		if err != nil {
			break
		}
		s.add(file.name, content[:file.size], file.mode, nil)
	}
	if err := cmp.Or(command.Wait(), err); err != nil {
		return userfile.Errorf(folder, 0, "git can't read the files of %s: %v", commit, err)
	}
	return nil
}
