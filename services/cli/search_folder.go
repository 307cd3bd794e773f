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
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/fingerprint"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/problemfile"
)

// What a search's folder holds, beside the artifact.
const (
	searchStateFile   = "state.json"
	searchSummaryFile = "search.json"
	searchDiffFile    = "best.diff"
	searchRecordFile  = "record.json"
	searchFrontierDir = "frontier"
)

var searchFiles = []string{searchStateFile, searchSummaryFile, searchDiffFile, searchRecordFile, searchFrontierDir}

func searchProgramFile(described *language.Language) string { return "program" + described.Endings[0] }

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
		// Continues is the finished run that this one goes on from.
		Continues string `json:"continues,omitempty"`
	}
}

// openSearchFolder reads the folder at path, and writes nothing. With no path it finds an
// unfinished search that was started alike, or else a name that is free.
func openSearchFolder(path string, problem problemOrigin, asked *orchestratorv1.StartSearchRequest) (*searchFolder, error) {
	parts := []string{fingerprint.Message(problem.source), fingerprint.Message(asked.GetSettings())}
	if more := (&orchestratorv1.StartSearchRequest{Starts: asked.GetStarts(), Requirements: asked.GetRequirements(), Language: asked.GetLanguage()}); proto.Size(more) > 0 {
		parts = append(parts, fingerprint.Message(more))
	}
	request := fingerprint.Strings(parts...)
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
	taken := append(slices.Clone(searchFiles), problemfile.Manifest, problemfile.ShortManifest)
	for _, name := range language.Names() {
		described, _ := language.Named(name) // It is one of its own names.
		taken = append(taken, searchProgramFile(described))
	}
	for _, name := range taken {
		if _, err := os.Lstat(filepath.Join(path, name)); err == nil {
			return nil, usageErrorf("%s has a %s that no search wrote; name another --out", path, name)
		}
	}
	folder.state.Key, folder.state.Request = uuid.NewString(), request
	return folder, nil
}

// goOn makes the folder that of a new run, which continues its finished one.
func (f *searchFolder) goOn() {
	f.state.Key, f.state.Continues, f.state.Finished = uuid.NewString(), f.state.RunID, false
}

func (f *searchFolder) saveState() error {
	data, err := json.MarshalIndent(f.state, "", "  ")
	if err != nil {
		return err
	}
	return problemfile.Write(filepath.Join(f.path, searchStateFile), append(data, '\n'))
}

// save writes a search as it stands, and returns the files of its best candidate and its diff from the start.
func (f *searchFolder) save(ctx context.Context, client orchestratorv1.SearchServiceClient, search *orchestratorv1.GetSearchResponse) (best []string, diff string, err error) {
	if err := problemfile.WriteJSON(filepath.Join(f.path, searchSummaryFile), search); err != nil {
		return nil, "", err
	}
	runID, result := search.GetRun().GetId(), search.GetResult()
	if result.GetBestId() != "" {
		if best, diff, err = f.saveCandidate(ctx, client, runID, result.GetBestId(), f.path); err != nil {
			return nil, "", err
		}
	}
	if search.GetRun().GetState() != corev1.RunState_RUN_STATE_COMPLETED {
		return best, diff, nil // The frontier waits for the end, or members that a resume displaces would stay.
	}
	for _, c := range search.GetCandidates() {
		dir := filepath.Join(f.path, searchFrontierDir, filepath.Base(c.GetId()))
		if slices.Contains(result.GetFrontier(), c.GetId()) {
			_, _, err = f.saveCandidate(ctx, client, runID, c.GetId(), dir)
		} else if f.state.Continues != "" && filepath.Dir(dir) == filepath.Join(f.path, searchFrontierDir) {
			err = os.RemoveAll(dir) // It may have been on the earlier search's frontier.
		}
		if err != nil {
			return nil, "", err
		}
	}
	f.state.Finished = true
	return best, diff, f.saveState()
}

func (f *searchFolder) saveCandidate(ctx context.Context, client orchestratorv1.SearchServiceClient, runID, id, dir string) (saved []string, diff string, err error) {
	found, err := client.GetSearchCandidate(ctx, &orchestratorv1.GetSearchCandidateRequest{RunId: runID, CandidateId: id})
	if err != nil {
		return nil, "", err
	}
	record := found.GetRecord()
	name := filepath.Base(record.GetProblem().GetContract().GetPath())
	described, err := language.Named(record.GetProblem().GetContract().GetLanguage())
	if err != nil {
		return nil, "", err
	}
	if slices.Contains(searchFiles, name) || name == searchProgramFile(described) {
		name = "artifact-" + name
	}
	program, artifact, recordFile := filepath.Join(dir, searchProgramFile(described)), filepath.Join(dir, name), filepath.Join(dir, searchRecordFile)
	saved = []string{program, artifact, recordFile}
	if diffFile := filepath.Join(dir, searchDiffFile); found.GetDiff() != "" {
		saved, err = append(saved, diffFile), problemfile.Write(diffFile, []byte(found.GetDiff()))
	} else {
		_ = os.Remove(diffFile) // An earlier best may have had one.
	}
	return saved, found.GetDiff(), cmp.Or(
		err,
		problemfile.Write(program, []byte(found.GetCode())),
		problemfile.Write(artifact, problemfile.Content(record.GetArtifact())),
		saveRecord(recordFile, record, f.problem, artifact),
	)
}
