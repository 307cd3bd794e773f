package cli_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/cli"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/scripted"
	"github.com/assay/assay/services/mesh/meshtest"
)

// commandLine is a command, and how it must end.
type commandLine struct {
	args   string
	values config.Values
	exit   int
	// want is a pattern for stdout followed by stderr.
	want string
}

func (c commandLine) assert(t *testing.T) (stdout string) {
	t.Helper()
	var out, errs strings.Builder
	exit := cli.Run(t.Context(), strings.Fields(c.args), cli.Process{Stdout: &out, Stderr: &errs, Settings: meshtest.Settings(t, c.values)})
	assert.Equal(t, c.exit, exit, "assay %s\n%s%s", c.args, &out, &errs)
	assert.Regexp(t, c.want, out.String()+errs.String(), c.args)
	return out.String()
}

func TestUsage(t *testing.T) {
	for _, c := range []commandLine{
		{"", nil, 0, "Exit codes"},
		{"version", nil, 0, `^assay \d`},
		{"completion bash", nil, 0, "__start_assay"},
		{"completion tcsh", nil, 2, "tcsh"},
		{"docter", nil, 2, `(?s)Did you mean.*doctor`},
		{"version --nope", nil, 2, "assay version --help"},
		{"serve jury", nil, 2, `"jury" is not a role`},
		{"serve judge --grpc 9000", nil, 2, "host:port"},
		{"serve judge --grpc 0.0.0.0:0", nil, 2, "ASSAY_SERVICE_CERTS"},
		{"serve gateway --http :0", nil, 2, "--allow-unauthenticated"},
		{"serve judge --grpc 127.0.0.1:0", config.Values{"ASSAY_API_KEYS": "k"}, 2, "assay certs"},
		{"serve judge --grpc 127.0.0.1:0", config.Values{"ASSAY_SERVICE_CERTS": t.TempDir()}, 2, "ca.crt"},
	} {
		c.assert(t)
	}
}

func TestAnErrorIsOneJSONObjectToo(t *testing.T) {
	for _, args := range []string{"serve jury --json", "version --nope --json"} {
		var reply struct{ Error struct{ Code string } }
		require.NoError(t, json.Unmarshal([]byte(commandLine{args, nil, 2, ""}.assert(t)), &reply), args)
		assert.Equal(t, "INVALID_ARGUMENT", reply.Error.Code)
	}
}

func TestDoctorReportsEachPartWhateverElseIsBroken(t *testing.T) {
	model := scripted.Start(scripted.Sequence(scripted.Code("pass")))
	defer model.Close()
	noDatabase := "postgres://u@/d?host=" + t.TempDir()
	for _, c := range []commandLine{
		{"doctor", nil, 0, `(?s)ok +sandbox.*why: .*ok +database +sqlite.*unset +model`},
		{"doctor", config.Values{"ASSAY_DATABASE_URL": noDatabase, "LLM_BASE_URL": model.URL, "LLM_MODEL": scripted.Model}, 3, `(?s)ok +sandbox.*broken +database.*ok +model`},
		{"doctor", config.Values{"ASSAY_RUN_WORKERS": "0", "ASSAY_SANDBOX": "jail"}, 2, `(?s)broken +settings.*ASSAY_RUN_WORKERS.*broken +sandbox.*ok +database`},
	} {
		c.assert(t)
	}
}

func TestCommandsReachAServerOverTLSWithAKey(t *testing.T) {
	certs := t.TempDir()
	commandLine{"certs " + certs, nil, 0, "ASSAY_SERVICE_CERTS"}.assert(t)
	server := meshtest.Listen(t, config.Values{
		"ASSAY_API_KEYS": "right", "ASSAY_TLS_CERT": filepath.Join(certs, "public.crt"), "ASSAY_TLS_KEY": filepath.Join(certs, "public.key"),
	})
	// Renewal keeps the authority, and the running server takes up the new certificate.
	commandLine{"certs --days 1 " + certs, nil, 0, ""}.assert(t)
	ca, datasets := filepath.Join(certs, "ca.crt"), "datasets --server "
	for _, c := range []commandLine{
		{datasets + server.Address, config.Values{"ASSAY_TLS_CA": ca, "ASSAY_API_KEY": "right"}, 0, "builtin"},
		{datasets + "https://" + server.Address + "/", config.Values{"ASSAY_TLS_CA": ca, "ASSAY_API_KEYS": "right,other"}, 0, "builtin"},
		{datasets + server.Address, config.Values{"ASSAY_TLS_CA": ca}, 2, "needs an API key"},
		{datasets + server.Address, config.Values{"ASSAY_TLS_CA": ca, "ASSAY_API_KEY": "wrong"}, 2, "not one of"},
		{datasets + "https://" + server.Address, nil, 3, "unknown authority"},
		{datasets + server.Address, nil, 3, "if it has TLS"},
		{datasets + "ftp://" + server.Address, nil, 2, "host:port"},
	} {
		c.assert(t)
	}
}
