//go:build linux

package systemtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/pgtest"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/mesh"
)

const apiKey = "a-key-for-tests"

// startCluster runs each replica of each role as a process, with keys and mutual TLS, and gives each
// only the secrets that deploy/ does.
func startCluster(t *testing.T, replicas int, values config.Values) map[mesh.Role][]*process {
	certs := t.TempDir()
	run(t, assay(t, nil, "certs", certs))
	values = maps.Clone(values)
	values["ASSAY_SERVICE_CERTS"], values["ASSAY_API_KEYS"] = certs, apiKey

	cluster := map[mesh.Role][]*process{}
	for _, role := range slices.Backward(mesh.Roles()) {
		own := maps.Clone(values)
		maps.DeleteFunc(own, func(name, _ string) bool {
			return strings.HasPrefix(name, "LLM_") && role != mesh.Generator ||
				name == "ASSAY_DATABASE_URL" && role != mesh.Evidence && role != mesh.Orchestrator
		})
		var addresses []string
		for range replicas {
			p := serve(t, own, string(role))
			cluster[role], addresses = append(cluster[role], p), append(addresses, p.ports.GRPC)
		}
		values["ASSAY_"+strings.ToUpper(string(role))+"_ADDR"] = strings.Join(addresses, ",")
	}
	for _, processes := range cluster {
		for _, p := range processes {
			p.awaitReady(t)
		}
	}
	return cluster
}

func startModel(t *testing.T, script scripted.Script) (*scripted.Server, config.Values) {
	model := scripted.Start(script)
	t.Cleanup(model.Close)
	return model, config.Values{"LLM_BASE_URL": model.URL, "LLM_MODEL": scripted.Model, "LLM_API_KEY": "model-key"}
}

type object = map[string]any

// refusal is any reply but 200.
type refusal struct {
	status           int
	retryAfter, body string
}

func (r *refusal) Error() string { return fmt.Sprintf("HTTP %d: %s", r.status, r.body) }

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// call sends a GET, or a POST if there is a request, and decodes the reply.
func (p *process) call(path string, request object, reply any) error {
	verb, body := http.MethodGet, []byte(nil)
	if request != nil {
		verb = http.MethodPost
		body, _ = json.Marshal(request) // Tests send only plain values.
	}
	r, err := http.NewRequest(verb, p.url()+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Authorization", "Bearer "+apiKey)
	response, err := client.Do(r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return &refusal{response.StatusCode, response.Header.Get("Retry-After"), string(body)}
	}
	if text, ok := reply.(*string); ok {
		*text = string(body)
		return nil
	}
	return json.Unmarshal(body, reply)
}

// outcome is the part of a plain route's reply that does not depend on time or place.
type outcome struct {
	Session struct {
		RunID  string `json:"run_id"`
		Status string
	}
	Attempts []struct {
		Phase    string
		Selected bool  `json:"is_selected"`
		Visible  *bool `json:"passed_visible_tests"`
		Hidden   *bool `json:"passed_hidden_tests"`
	}
}

func TestSevenProcessesRepairATask(t *testing.T) {
	const chunk = `def chunk(items, size):
    items = list(items)
    return [items[i:i + size] for i in range(0, len(items), size)]`
	checked := strings.Replace(chunk, "\n", "\n    if size < 1: raise ValueError\n", 1)
	_, values := startModel(t, scripted.Sequence(scripted.Code(chunk), scripted.Code(chunk), scripted.Code(chunk), scripted.Code(checked)))
	values["ASSAY_DATABASE_URL"] = pgtest.URL(t)
	cluster := startCluster(t, 1, values)

	var got outcome
	require.NoError(t, cluster[mesh.Gateway][0].call("/verified/run", object{"dataset": "builtin", "task_id": "builtin/chunk"}, &got))
	assert.Equal(t, "succeeded", got.Session.Status)
	require.Len(t, got.Attempts, 4)
	assert.Equal(t, "repair", got.Attempts[3].Phase)
	assert.True(t, got.Attempts[3].Selected)

	var metrics string
	require.NoError(t, cluster[mesh.Verifier][0].call("/metrics", nil, &metrics))
	assert.Contains(t, metrics, `assay_executions_total{cause="wrong_answer"}`)
}
