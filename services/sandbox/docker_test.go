package sandbox_test

import (
	"context"
	"crypto/rand"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/testing/dockertest"
	"github.com/assay/assay/services/sandbox"
)

func TestDocker(t *testing.T) {
	host := dockertest.Host(t)
	docker := func(arguments ...string) string {
		output, err := exec.Command("docker", append([]string{"--host", host}, arguments...)...).Output()
		require.NoError(t, err, "docker %v", arguments)
		return strings.TrimSpace(string(output))
	}
	config := sandbox.Config{Home: t.TempDir(), Python: filepath.Join(t.TempDir(), "absent"), DockerHost: host, DockerBase: "assay-absent-base"}

	t.Run("a missing base is named", func(t *testing.T) {
		_, err := open(t, config).Describe(t.Context(), &sandboxv1.DescribeRequest{})
		assert.ErrorContains(t, err, "ASSAY_DOCKER_BASE")
	})

	// A base of its own gives an image of its own, which tells this test's containers from others'.
	seed := docker("create", dockertest.Base, "true")
	config.DockerBase = docker("commit", "--change", "LABEL test="+rand.Text(), seed)
	docker("rm", seed)
	containers := func() []string {
		return strings.Fields(docker("ps", "--all", "--quiet", "--filter", "ancestor="+config.DockerBase))
	}
	leftover := docker("create", "--label", "assay.sandbox=1", "--network", "none", config.DockerBase, "true")
	docker("start", "--attach", leftover)

	box := open(t, config)
	description, err := box.Describe(t.Context(), &sandboxv1.DescribeRequest{})
	require.NoError(t, err)
	assert.Equal(t, "docker", description.GetIsolation().GetBackend())
	assert.Contains(t, description.GetIsolation().GetRuntime(), "sha256:")
	assert.Contains(t, description.GetReason(), "The native sandbox is unavailable")

	require.Eventually(t, func() bool { return len(containers()) == 2 }, time.Minute, 50*time.Millisecond, "the leftover is swept")
	var volume string
	for _, id := range containers() {
		assert.Equal(t, "65534:65534 none true [ALL] [no-new-privileges] 1000000000 65 true", docker("inspect", "--format",
			"{{.Config.User}} {{with .HostConfig}}{{.NetworkMode}} {{.ReadonlyRootfs}} {{.CapDrop}} {{.SecurityOpt}} {{.NanoCpus}} {{.PidsLimit}} {{eq .Memory .MemorySwap}}{{end}}", id))
		volume = docker("inspect", "--format", "{{range .Mounts}}{{.Name}}{{end}}", id)
	}

	docker("kill", containers()[0])
	succeeded(t, box.asPeer(t, script("pass")))

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err = box.Run(ctx, &sandboxv1.RunRequest{Main: script("time.sleep(600)"), Peer: script("time.sleep(600)")})
	assert.Equal(t, codes.DeadlineExceeded, status.Code(err))
	assert.Empty(t, containers())
	assert.NotContains(t, docker("volume", "ls", "--quiet"), volume)
}
