package tasks_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/mesh"
	"github.com/assay/assay/services/mesh/meshtest"
	"github.com/assay/assay/services/verifier/tasks"
)

// hub stands in for the Hugging Face hub. It wants a token, and sends downloads on to a second server, as the real one does.
type hub struct {
	url string
	mu  sync.Mutex
	// files are by their names, in every data set and revision.
	files map[string]string
	// cutAt breaks a download off there, after which the storage is down.
	cutAt           int
	down, corrupted bool
	// ranges has the Range header of each download.
	ranges []string
}

func startHub(t *testing.T, files map[string]string) *hub {
	h := &hub{files: files}
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		assert.Empty(t, r.Header.Get("Authorization"), "the token left the hub")
		content := h.files[r.URL.Path[1:]]
		switch {
		case h.down:
			w.WriteHeader(http.StatusServiceUnavailable)
		case h.cutAt > 0:
			w.Header().Set("Content-Length", fmt.Sprint(len(content)))
			fmt.Fprint(w, content[:h.cutAt])
			h.cutAt, h.down = 0, true
		case h.corrupted:
			fmt.Fprint(w, strings.ToUpper(content))
		default:
			if r.Method == http.MethodGet {
				h.ranges = append(h.ranges, r.Header.Get("Range"))
			}
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
		}
	}))
	routes := http.NewServeMux()
	routes.HandleFunc("/datasets/{owner}/{name}/resolve/{revision}/{path...}", func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		switch content, ok := h.files[r.PathValue("path")]; {
		case r.Header.Get("Authorization") != "Bearer token":
			w.WriteHeader(http.StatusUnauthorized)
		case !ok:
			w.WriteHeader(http.StatusNotFound)
		default:
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content))))
			http.Redirect(w, r, storage.URL+"/"+r.PathValue("path"), http.StatusFound)
		}
	})
	routes.HandleFunc("/api/datasets/o/n/tree/main/data", func(w http.ResponseWriter, _ *http.Request) {
		var entries []map[string]string
		for name := range files {
			entries = append(entries, map[string]string{"type": "file", "path": name})
		}
		assert.NoError(t, json.NewEncoder(w).Encode(entries))
	})
	front := httptest.NewServer(routes)
	t.Cleanup(storage.Close)
	t.Cleanup(front.Close)
	h.url = front.URL
	return h
}

func (h *hub) change(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
}

// importer returns a function that imports a data set as a new command would, with the same folder and database.
func (h *hub) importer(t *testing.T) func(name, token string) (*verifierv1.Dataset, error) {
	evidence, dir := evidencev1.NewEvidenceServiceClient(meshtest.Start(t, nil).Conn(mesh.Evidence)), t.TempDir()
	return func(name, token string) (*verifierv1.Dataset, error) {
		server := tasks.New(tasks.Config{Dir: dir, HubEndpoint: h.url, HubToken: token}, evidence, nil, zap.NewNop())
		reply, err := server.ListTasks(t.Context(), &verifierv1.ListTasksRequest{Source: &verifierv1.DatasetSource{Name: name}})
		return reply.GetDataset(), err
	}
}

func contestRows(prefix string, count int, date string) (rows string) {
	for i := range count {
		rows += fmt.Sprintf(`{"question_id": "%s%d", "question_content": "x", "contest_date": "%sT00:00:00", "public_test_cases": [{"input": "", "output": "1"}]}`+"\n", prefix, i, date)
	}
	return rows
}

func TestDownloadsFromTheHub(t *testing.T) {
	h := startHub(t, map[string]string{
		"data/train-0.jsonl": contestRows("a", 3, "2024-01-01"), "data/train-1.jsonl": contestRows("b", 2, "2024-01-01"), "data/test-0.jsonl": contestRows("c", 1, "2024-01-01"),
	})
	use := h.importer(t)
	const address = "hf://datasets/o/n@refs/convert/parquet/data/train-0.jsonl"
	requireTasks := func(name string, want int) {
		t.Helper()
		dataset, err := use(name, "token")
		require.NoError(t, err)
		require.EqualValues(t, want, dataset.GetTaskCount())
	}
	for name, want := range map[string]string{address: "HF_TOKEN", "hf://models/o/n/x": "must be like", "hf://datasets/o/n/../../x.jsonl": "must be like"} {
		_, err := use(name, "")
		require.ErrorContains(t, err, want)
	}
	_, err := use("hf://datasets/o/n/absent.jsonl", "token")
	require.ErrorContains(t, err, "404")

	h.change(func() { h.corrupted = true })
	_, err = use(address, "token")
	require.ErrorContains(t, err, "SHA-256")

	h.change(func() { h.corrupted, h.cutAt = false, 100 })
	_, err = use(address, "token")
	require.ErrorContains(t, err, "503")
	h.change(func() { h.down = false })
	requireTasks(address, 3)
	requireTasks(address, 3)
	h.change(func() { require.Equal(t, []string{"bytes=100-"}, h.ranges, "it resumes, and is then cached") })

	requireTasks("hf://datasets/o/n/data/train-*.jsonl", 5)
	requireTasks("hf://datasets/o/n/data", 6)

	h.change(func() { h.files["data/train-0.jsonl"] = contestRows("a", 4, "2024-01-01") })
	requireTasks(address, 4)
	h.change(func() { h.down = true })
	requireTasks(address, 4)
}

func TestLiveCodeBenchReleasesAndDates(t *testing.T) {
	use := startHub(t, map[string]string{
		"test.jsonl": contestRows("a", 400, "2024-03-02"), "test2.jsonl": contestRows("b", 111, "2024-05-25"), "test3.jsonl": contestRows("c", 7, "2024-07-01"),
	}).importer(t)
	for name, want := range map[string]int32{
		"livecodebench:release_v2": 511, "livecodebench:v2": 111, "livecodebench:v1_v2": 511,
		"livecodebench:release_v2,2024-05-25..": 111, "livecodebench:release_v2,..2024-03-02": 400,
	} {
		dataset, err := use(name, "token")
		require.NoError(t, err)
		require.Equal(t, want, dataset.GetTaskCount(), name)
		require.Equal(t, name, dataset.GetName())
	}
	for name, want := range map[string]string{
		"livecodebench:release_v9": "has no split", "livecodebench:v3": "holds 7 tasks", "livecodebench:v2,2025-01-01..": "its dates go from 2024-05-25", "livecodebench:v2,May..": "must be like 2024-08-01",
	} {
		_, err := use(name, "token")
		require.ErrorContains(t, err, want)
	}
}
