package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/assay/assay/services/internal/userfile"
)

var taskID = regexp.MustCompile(`(?:"(?:task|problem)_id"|^\{"name"): ?"?([^",]+)`)

func readRows[Row any](path string) ([]Row, error) {
	text, err := userfile.ReadText(path)
	if err != nil {
		return nil, err
	}
	var rows []Row
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		var row Row
		if err := decoder.Decode(&row); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func writeRows[Row any](path string, rows []Row) error {
	var content bytes.Buffer
	for _, row := range rows {
		if err := json.NewEncoder(&content).Encode(row); err != nil {
			return err
		}
	}
	return os.WriteFile(path, content.Bytes(), 0o600)
}

// keepTasks copies some lines of a file of tasks as they are, since MBPP+ holds a bare NaN.
func keepTasks(from, to string, ids map[string]bool) error {
	text, err := userfile.ReadText(from)
	if err != nil {
		return err
	}
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if id := taskID.FindStringSubmatch(line); id != nil && ids[id[1]] {
			kept.WriteString(line)
		}
	}
	return os.WriteFile(to, []byte(kept.String()), 0o600)
}

// outputOf runs a command that prints JSON.
func outputOf(command *exec.Cmd, value any) error {
	var output bytes.Buffer
	command.Stdout = &output
	if _, err := timed(command); err != nil {
		return err
	}
	return json.Unmarshal(output.Bytes(), value)
}
