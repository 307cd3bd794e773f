//go:build linux && long

package sandbox_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/vmtest"
)

// The guest's user logs in as at a terminal, so the suite starts in a session's scope, which is root's.
func TestConformanceOnCgroupV2(t *testing.T) {
	output := vmtest.Run(t, `
uname -r
as_user() { runuser --login `+vmtest.User+` --command "id -un; cat /proc/self/cgroup; $1; echo exit \$?"; }
echo '#### session'
as_user "/opt/test -test.v -test.run '^TestConformance\$/native|^TestCancelling|^TestAParent'"
echo '#### no bus'
as_user "env -u XDG_RUNTIME_DIR -u DBUS_SESSION_BUS_ADDRESS /opt/test -test.v -test.run '^TestConformance\$/native/peers'"
echo '#### root'
runuser --login root --command "/opt/test -test.v -test.run '^TestConformance\$/native/peers'; echo exit \$?"
echo '#### left'
find /sys/fs/cgroup -name 'assay-*-*-*'
`, map[string]string{"test": "/proc/self/exe"})
	t.Log(output)
	parts := strings.Split(output, "#### ")
	require.Len(t, parts, 5)
	session, noBus, root, left := parts[1], parts[2], parts[3], parts[4]

	for _, part := range []string{session, noBus, root} {
		assert.Contains(t, part, "\nPASS\nexit 0\n")
	}
	assert.Regexp(t, vmtest.User+`\n0::/user.slice/.*/session-\w+.scope`, session)
	assert.Regexp(t, `limiter: *"cgroup-v2"`, session)
	for _, name := range []string{"limits", "walls", "reuse"} {
		assert.Contains(t, session, "--- PASS: TestConformance/native/"+name+" ")
	}
	assert.Regexp(t, `limiter: *"rlimit".*systemd offers no scope.*Delegate=yes`, noBus)
	assert.Regexp(t, `limiter: *"cgroup-v2"`, root)
	assert.Equal(t, "left\n", left)
}
