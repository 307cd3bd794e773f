package sandbox_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/testing/testenv"
)

// offerWheel makes pip's only source a folder with the package trinket, and returns the folder.
func offerWheel(t *testing.T, source string) string {
	folder := testenv.OfferWheels(t)
	testenv.WriteWheel(t, folder, "trinket", source)
	return folder
}

func testPackages(t *testing.T, box harness) {
	offerWheel(t, `
import os, socket
print("noise at import")
importer = os.getpid()
try:
    online = socket.socket(socket.AF_INET)
except OSError:
    online = False
`)
	version := box.alone(t, script(`print(sys.version.split()[0], end="")`)).GetStdout()
	environment := &sandboxv1.Environment{Requirements: []string{"# for tests", fmt.Sprintf("trinket >= 1; python_full_version == %q", version)}, Preload: []string{"trinket"}}
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			response, err := box.PrepareEnvironment(t.Context(), &sandboxv1.PrepareEnvironmentRequest{Environment: environment})
			assert.NoError(t, err)
			assert.Equal(t, []string{"trinket==1.2"}, response.GetPackages())
		})
	}
	group.Wait()

	cell := script(`
		import trinket
		assert trinket.importer == os.getppid() and not trinket.online
		assert os.path.exists(trinket.__spec__.cached)
		import subprocess
		subprocess.run([sys.executable, "-c", "import trinket"], check=True, capture_output=True)
		fails(open, trinket.__file__, "a")`)
	response, err := box.Run(t.Context(), &sandboxv1.RunRequest{Main: cell, Environment: environment})
	require.NoError(t, err)
	assert.Empty(t, succeeded(t, response.GetMain()).GetStdout())
	assert.Contains(t, string(box.alone(t, cell).GetStderr()), "No module named 'trinket'")

	for cause, environment := range map[string]*sandboxv1.Environment{
		"No matching distribution found for trinket==9": {Requirements: []string{"trinket==9"}},
		"Options, URLs and paths are refused":           {Requirements: []string{"-e ."}},
		"is not a module's name":                        {Preload: []string{"a\x00b"}},
		"No module named 'absent'":                      {Preload: []string{"absent"}},
	} {
		_, err := box.Run(t.Context(), &sandboxv1.RunRequest{Main: cell, Environment: environment})
		assert.Equal(t, codes.InvalidArgument, status.Code(err))
		assert.ErrorContains(t, err, cause)
	}
}
