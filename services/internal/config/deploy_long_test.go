//go:build long

package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/assay/assay/services/internal/testing/testenv"
)

var everyRole = []string{"evidence", "gateway", "generator", "judge", "orchestrator", "sandbox", "verifier"}

// notPassedOn matches the settings that a deployment fixes itself, and those of clients.
var notPassedOn = regexp.MustCompile(`^(ASSAY_(HOME|\w+_ADDR|TLS_\w+|SERVICE_CERTS|DATABASE_URL|SANDBOX|PYTHON|API_KEY)|DATABASE_URL|DOCKER_HOST)$`)

// readers returns the roles that read each setting which an operator may set, as services/mesh wires them.
func readers(t *testing.T) map[string][]string {
	roles := map[string][]string{}
	add := func(read func(*Settings), to ...string) {
		for name := range namesRead(read) {
			roles[name] = to
		}
	}
	add(func(s *Settings) { _, _ = s.Log(); _, _ = s.Mesh(); _, _ = s.Access(); _, _ = s.Tracing() }, everyRole...)
	add(func(s *Settings) { _, _ = s.Runs(); _, _ = s.Solving() }, "orchestrator")
	add(func(s *Settings) { _, _ = s.Models(); s.Read().endpoint("REVIEW") }, "generator")
	add(func(s *Settings) { _, _ = s.Datasets(); _, _ = s.Problems() }, "verifier")
	add(func(s *Settings) { _, _ = s.Sandbox() }, "sandbox")
	for _, name := range pipSettings {
		roles[name] = []string{"sandbox"}
	}
	roles["ASSAY_API_KEYS"] = []string{"gateway", "orchestrator"}
	roles["ASSAY_ALLOW_UNAUTHENTICATED"] = roles["ASSAY_API_KEYS"]

	wanted := namesRead(readEveryArea)
	for _, page := range []string{"settings.md", "models.md"} {
		text, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", page))
		require.NoError(t, err)
		for _, match := range regexp.MustCompile("`((?:ASSAY|LLM|REVIEW|PIP|OTEL)_[A-Z_]+)`").FindAllSubmatch(text, -1) {
			wanted[string(match[1])] = true
		}
	}
	for name := range wanted {
		assert.True(t, notPassedOn.MatchString(name) || roles[name] != nil, "no role is known to read %s", name)
	}
	maps.DeleteFunc(roles, func(name string, _ []string) bool { return notPassedOn.MatchString(name) })
	return roles
}

// envFile gives each setting a value of its own.
func envFile(names []string) []byte {
	var file bytes.Buffer
	for _, name := range names {
		file.WriteString(name + "=value-of-" + name + "\n")
	}
	return file.Bytes()
}

// holders returns the roles in whose environment a setting has the value that envFile gave it.
func holders(environments map[string]map[string]string, name string) []string {
	return slices.DeleteFunc(slices.Clone(everyRole), func(role string) bool { return environments[role][name] != "value-of-"+name })
}

// render runs a tool in a copy of deploy/ that has one more file.
func render(t *testing.T, path string, content []byte, program string, arguments ...string) []byte {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(t), "deploy"))))
	require.NoError(t, os.WriteFile(filepath.Join(dir, path), content, 0o600))
	command := exec.Command(testenv.Program(t, program), arguments...)
	command.Dir, command.Env, command.Stderr = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}, t.Output()
	output, err := command.Output()
	require.NoError(t, err)
	return output
}

func TestComposeGivesEachSettingToTheRolesThatReadIt(t *testing.T) {
	roles := readers(t)
	var file struct {
		Services map[string]struct{ Environment map[string]string }
	}
	require.NoError(t, json.Unmarshal(render(t, ".env", envFile(slices.Collect(maps.Keys(roles))), "docker-compose", "config", "--format=json"), &file))
	environments := map[string]map[string]string{}
	for name, service := range file.Services {
		environments[name] = service.Environment
	}
	for name, want := range roles {
		assert.Equal(t, want, holders(environments, name), "%s in deploy/compose.yaml", name)
	}
}

type manifest struct {
	Kind     string
	Metadata struct {
		Name, Namespace string
		Labels          map[string]string
	}
	Data map[string]string
	Spec struct {
		Template struct {
			Spec struct {
				Containers []struct {
					Env     []struct{ Name, Value string }
					EnvFrom []map[string]struct{ Name string } `yaml:"envFrom"`
				}
			}
		}
	}
}

func TestTheManifestsGiveEachSettingToTheRolesThatReadIt(t *testing.T) {
	roles := readers(t)
	// As docs/deployment.md tells the operator to make them.
	secrets := map[string][]string{
		"assay/assay-api-keys": {"ASSAY_API_KEYS"}, "assay/assay-model": {"LLM_API_KEY", "REVIEW_API_KEY"}, "assay-sandbox/assay-packages": {"PIP_INDEX_URL"},
	}
	sources, shared := map[string]map[string]string{}, maps.Clone(roles)
	for secret, names := range secrets {
		sources["secretRef/"+secret] = map[string]string{}
		for _, name := range names {
			sources["secretRef/"+secret][name] = "value-of-" + name
			delete(shared, name)
		}
	}
	var deployments []manifest
	rendered := render(t, "kubernetes/settings.conf", envFile(slices.Collect(maps.Keys(shared))), "kubectl", "kustomize", "kubernetes")
	for documents := yaml.NewDecoder(bytes.NewReader(rendered)); ; {
		var m manifest
		err := documents.Decode(&m)
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		switch m.Kind {
		case "ConfigMap":
			sources["configMapRef/"+m.Metadata.Namespace+"/"+m.Metadata.Name] = m.Data
		case "Deployment":
			deployments = append(deployments, m)
		}
	}
	environments := map[string]map[string]string{}
	for _, m := range deployments {
		environment, container := map[string]string{}, m.Spec.Template.Spec.Containers[0]
		for _, from := range container.EnvFrom {
			for kind, source := range from {
				maps.Copy(environment, sources[strings.Join([]string{kind, m.Metadata.Namespace, source.Name}, "/")])
			}
		}
		for _, variable := range container.Env {
			environment[variable.Name] = variable.Value
		}
		environments[m.Metadata.Labels["assay/role"]] = environment
	}
	for name, want := range roles {
		if shared[name] != nil {
			want = everyRole
		}
		assert.Equal(t, want, holders(environments, name), name)
	}
}
