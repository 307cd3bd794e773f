// Package dockertest gives tests a real Docker engine: a private one, or one that several packages
// share. The engine has no network, so its base image is made here, with mmdebstrap.
package dockertest

import (
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/testenv"
)

const (
	// SharedEnv names the variable that holds the address of a shared engine, which must have Base.
	SharedEnv = "ASSAY_TEST_DOCKER_HOST"
	// Base is the image, with Python, that every engine of this package has.
	Base = "assay-test-base"
)

// Host returns the address of the engine that SharedEnv names, or else starts one for this test and
// its subtests. That takes some seconds, so a test with many cases calls it once.
func Host(t testing.TB) string {
	t.Helper()
	if host := os.Getenv(SharedEnv); host != "" {
		return host
	}
	engine, err := Start()
	if errors.Is(err, ErrUnavailable) {
		testenv.Missing(t, "%v", err)
	}
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, engine.Stop()) })
	return engine.Host
}

// Values returns the settings that put a system's cells on the engine of Host.
func Values(t testing.TB) config.Values {
	t.Helper()
	return config.Values{"ASSAY_SANDBOX": "docker", "DOCKER_HOST": Host(t), "ASSAY_DOCKER_BASE": Base}
}

// ValuesWith is Values with a base image of these Debian packages.
func ValuesWith(t testing.TB, packages ...string) config.Values {
	t.Helper()
	values := Values(t)
	archive, err := baseArchive(packages...)
	if err != nil {
		testenv.Missing(t, "%v", err)
	}
	values["ASSAY_DOCKER_BASE"] = Base + "-with-packages"
	require.NoError(t, importImage(values["DOCKER_HOST"], archive, values["ASSAY_DOCKER_BASE"]))
	return values
}
