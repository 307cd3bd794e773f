//go:build linux && long

package systemtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/testenv"
)

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func background(t *testing.T, cmd *exec.Cmd) {
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		assert.NoError(t, cmd.Process.Kill())
		_ = cmd.Wait() // It was killed.
	})
}

// startAPIServer returns a way to run kubectl against a real kube-apiserver that has no nodes.
func startAPIServer(t *testing.T) func(args ...string) *exec.Cmd {
	dir, port := t.TempDir(), freePort(t)
	run(t, assay(t, nil, "certs", dir))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "tokens.csv"), []byte(apiKey+",admin,1,system:masters\n"), 0o600))
	store, peers := fmt.Sprint("http://127.0.0.1:", freePort(t)), fmt.Sprint("http://127.0.0.1:", freePort(t))
	background(t, tool(t, dir, "etcd", "--data-dir=etcd", "--unsafe-no-fsync", "--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers))
	background(t, tool(t, dir, "kube-apiserver", "--etcd-servers="+store, "--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", port),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--tls-cert-file=public.crt", "--tls-private-key-file=public.key", "--token-auth-file=tokens.csv",
		"--service-account-issuer=test", "--service-account-key-file=ca.crt", "--service-account-signing-key-file=ca.key",
		// Without a controller manager, no namespace gets its default account.
		"--disable-admission-plugins=ServiceAccount"))

	t.Setenv("KUBECONFIG", filepath.Join(dir, "kubeconfig"))
	t.Setenv("KUBECACHEDIR", filepath.Join(dir, "cache"))
	kubectl := func(args ...string) *exec.Cmd {
		return tool(t, testenv.Root(t), "kubectl", append([]string{"--warnings-as-errors"}, args...)...)
	}
	run(t, kubectl("config", "set-cluster", "test", fmt.Sprint("--server=https://127.0.0.1:", port), "--certificate-authority="+dir+"/ca.crt"))
	run(t, kubectl("config", "set-credentials", "test", "--token="+apiKey))
	run(t, kubectl("config", "set-context", "test", "--cluster=test", "--user=test"))
	run(t, kubectl("config", "use-context", "test"))
	require.Eventually(t, func() bool { return kubectl("get", "--raw", "/readyz").Run() == nil }, 3*time.Minute, time.Second)
	return kubectl
}

func TestKubernetesAcceptsTheManifests(t *testing.T) {
	kubectl, certs := startAPIServer(t), t.TempDir()
	run(t, kubectl("apply", "--filename", "deploy/kubernetes/namespaces.yaml"))
	run(t, assay(t, nil, "certs", certs, "--host", "assay.example.com"))
	run(t, tool(t, testenv.Root(t), "sh", "deploy/kubernetes/certificates.sh", certs))
	for name, setting := range map[string]string{"api-keys": "ASSAY_API_KEYS", "database": "ASSAY_DATABASE_URL", "model": "LLM_MODEL"} {
		run(t, kubectl("--namespace=assay", "create", "secret", "generic", "assay-"+name, "--from-literal", setting+"=value"))
	}
	secrets := run(t, kubectl("get", "secrets", "--all-namespaces", "--output=name"))
	t.Log(run(t, kubectl("version")), run(t, kubectl("apply", "--kustomize", "deploy/kubernetes", "--validate=strict")))

	var workloads struct {
		Items []struct {
			Metadata struct{ Name, Namespace string }
			Spec     struct {
				Template struct{ Spec json.RawMessage }
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(run(t, kubectl("get", "deployments,jobs", "--all-namespaces", "--output=json"))), &workloads))
	pods := map[string]string{}
	for _, workload := range workloads.Items {
		pods[workload.Metadata.Name] = string(workload.Spec.Template.Spec)
		// Pod Security admits or refuses pods, not their Deployments.
		pod, err := json.Marshal(object{"apiVersion": "v1", "kind": "Pod", "metadata": object{"name": workload.Metadata.Name}, "spec": workload.Spec.Template.Spec})
		require.NoError(t, err)
		create := kubectl("create", "--namespace", workload.Metadata.Namespace, "--filename=-")
		create.Stdin = bytes.NewReader(pod)
		run(t, create)
	}
	assert.Len(t, pods, 8)
	for secret := range strings.FieldsSeq(strings.ReplaceAll(secrets, "secret/", "")) {
		assert.NotEmpty(t, mentioning(pods, `"`+secret+`"`), "no pod uses the secret %s", secret)
	}
	assert.Equal(t, []string{"assay-generator"}, mentioning(pods, `"assay-model"`))
	assert.Equal(t, []string{"assay-evidence", "assay-migrate", "assay-orchestrator"}, mentioning(pods, `"assay-database"`))
	assert.Equal(t, []string{"assay-sandbox"}, mentioning(pods, `"Unconfined"`))
}

// mentioning returns, in order, the names of the definitions that hold some text.
func mentioning(definitions map[string]string, text string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(definitions)), func(name string) bool { return !strings.Contains(definitions[name], text) })
}
