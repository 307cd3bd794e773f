package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/uuid"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/fingerprint"
	"github.com/assay/assay/services/internal/problemfile"
)

// What a search's folder holds, beside the artifact.
const (
	searchStateFile   = "state.json"
	searchSummaryFile = "search.json"
	searchProgramFile = "program.py"
	searchRecordFile  = "record.json"
	searchFrontierDir = "frontier"
)

var searchFiles = []string{searchStateFile, searchSummaryFile, searchProgramFile, searchRecordFile, searchFrontierDir}

// searchFolder is the --out of a search.
type searchFolder struct {
	path    string
	problem problemOrigin
	state   struct {
		// Key is the run's idempotency key, so the server refuses to resume it with other settings.
		Key   string `json:"idempotency_key"`
		RunID string `json:"run_id"`
		// Request is a hash of the problem and the flags, by which a command with no --out finds its folder.
		Request  string `json:"request"`
		Finished bool   `json:"finished"`
	}
}

// openSearchFolder reads the folder at path, and writes nothing. With no path it finds an
// unfinished search that was started alike, or else a name that is free.
func openSearchFolder(path string, problem problemOrigin, settings *orchestratorv1.SearchSettings) (*searchFolder, error) {
	request := fingerprint.Strings(fingerprint.Message(problem.source), fingerprint.Message(settings))
	if path != "" {
		return readSearchFolder(path, problem, request)
	}
	absolute, err := filepath.Abs(problem.folder)
	if err != nil {
		return nil, err
	}
	base := "search-" + cmp.Or(problem.source.GetBuiltin(), filepath.Base(absolute))
	for path, n := base, 2; ; path, n = fmt.Sprintf("%s-%d", base, n), n+1 {
		folder, err := readSearchFolder(path, problem, request)
		if _, taken := os.Lstat(path); taken != nil || err == nil && folder.state.RunID != "" && folder.state.Request == request && !folder.state.Finished {
			return folder, err
		}
	}
}

func readSearchFolder(path string, problem problemOrigin, request string) (*searchFolder, error) {
	folder := &searchFolder{path: path, problem: problem}
	data, err := os.ReadFile(filepath.Join(path, searchStateFile))
	switch {
	case err == nil && json.Unmarshal(data, &folder.state) == nil && folder.state.Key != "":
		return folder, nil
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	for _, name := range append(searchFiles, problemfile.Manifest, problemfile.ShortManifest) {
		if _, err := os.Lstat(filepath.Join(path, name)); err == nil {
			return nil, usageErrorf("%s has a %s that no search wrote; name another --out", path, name)
		}
	}
	folder.state.Key, folder.state.Request = uuid.NewString(), request
	return folder, nil
}

func (f *searchFolder) saveState() error {
	data, err := json.MarshalIndent(f.state, "", "  ")
	if err != nil {
		return err
	}
	return problemfile.Write(filepath.Join(f.path, searchStateFile), append(data, '\n'))
}

// save writes a search as it stands, and returns the files of its best candidate.
func (f *searchFolder) save(ctx context.Context, client orchestratorv1.SearchServiceClient, search *orchestratorv1.GetSearchResponse) (best []string, err error) {
	if err := problemfile.WriteJSON(filepath.Join(f.path, searchSummaryFile), search); err != nil {
		return nil, err
	}
	runID, result := search.GetRun().GetId(), search.GetResult()
	if result.GetBestId() != "" {
		if best, err = f.saveCandidate(ctx, client, runID, result.GetBestId(), f.path); err != nil {
			return nil, err
		}
	}
	if search.GetRun().GetState() != corev1.RunState_RUN_STATE_COMPLETED {
		return best, nil // The frontier waits for the end, or members that a resume displaces would stay.
	}
	for _, id := range result.GetFrontier() {
		if _, err := f.saveCandidate(ctx, client, runID, id, filepath.Join(f.path, searchFrontierDir, filepath.Base(id))); err != nil {
			return nil, err
		}
	}
	f.state.Finished = true
	return best, f.saveState()
}

func (f *searchFolder) saveCandidate(ctx context.Context, client orchestratorv1.SearchServiceClient, runID, id, dir string) ([]string, error) {
	found, err := client.GetSearchCandidate(ctx, &orchestratorv1.GetSearchCandidateRequest{RunId: runID, CandidateId: id})
	if err != nil {
		return nil, err
	}
	record := found.GetRecord()
	name := filepath.Base(record.GetProblem().GetContract().GetPath())
	if slices.Contains(searchFiles, name) {
		name = "artifact-" + name
	}
	program, artifact, recordFile := filepath.Join(dir, searchProgramFile), filepath.Join(dir, name), filepath.Join(dir, searchRecordFile)
	return []string{program, artifact, recordFile}, cmp.Or(
		problemfile.Write(program, []byte(found.GetCode())),
		problemfile.Write(artifact, problemfile.Content(record.GetArtifact())),
		saveRecord(recordFile, record, f.problem, artifact),
	)
}
