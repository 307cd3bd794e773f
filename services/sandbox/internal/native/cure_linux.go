package native

import (
	"os"
	"strings"
)

// Cure says how to mend a failure to start a jail, from the usual causes.
func Cure() string {
	for _, setting := range []struct{ name, blocking, cure string }{
		{"kernel.apparmor_restrict_unprivileged_userns", "1", "0"},
		{"kernel.unprivileged_userns_clone", "0", "1"},
		{"user.max_user_namespaces", "0", "15000"},
	} {
		value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(setting.name, ".", "/"))
		if strings.TrimSpace(string(value)) == setting.blocking {
			return "Allow user namespaces with `sudo sysctl -w " + setting.name + "=" + setting.cure + "`"
		}
	}
	for _, marker := range []string{"/.dockerenv", "/run/.containerenv", "/var/run/secrets/kubernetes.io"} {
		if _, err := os.Stat(marker); err == nil {
			return "In a container, the native sandbox needs `--security-opt seccomp=unconfined " +
				"--security-opt apparmor=unconfined --security-opt systempaths=unconfined`"
		}
	}
	return "The native sandbox needs Linux 5.14 or later with user namespaces allowed, and a Python that every user may read"
}
