// Package vmtest boots Debian's own kernel and systemd under qemu, for tests that need what the host
// may lack, such as cgroup v2. The guest has no network, and nothing that it writes is kept.
package vmtest

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/testenv"
)

// User is the guest's ordinary user.
const User = "tester"

const (
	// The cloud kernel has NVMe and ext4 built in, so it boots without an initrd.
	packages = "linux-image-cloud-amd64,systemd-sysv,udev,dbus,dbus-user-session,libpam-systemd,python3,python3-pip"
	deadline = 40 * time.Minute
)

//go:embed guest.service
var service []byte

// Run boots a guest, runs a shell script as root in /opt, and returns what it printed.
// files maps further names in /opt to the host's programs.
func Run(t *testing.T, script string, files map[string]string) string {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" || os.Geteuid() != 0 {
		testenv.Missing(t, "building the guest takes root on x86-64 Linux")
	}
	qemu := testenv.Program(t, "qemu-system-x86_64")
	image, dir := guestImage(t), t.TempDir()
	writeDisk(t, filepath.Join(dir, "files.tar"), script, files)

	ctx, cancel := context.WithTimeout(t.Context(), deadline)
	defer cancel()
	command := exec.CommandContext(ctx, qemu, "-accel", "tcg", "-m", "3G", "-smp", "2", "-nic", "none", "-display", "none", "-no-reboot", "-snapshot",
		"-kernel", filepath.Join(image, "vmlinuz"), "-append", "root=/dev/nvme0n1 rw console=ttyS0 panic=-1 quiet",
		"-drive", "if=none,id=root,format=raw,file="+filepath.Join(image, "root.ext4"), "-device", "nvme,drive=root,serial=root",
		"-drive", "if=virtio,format=raw,file=files.tar", "-serial", "file:console", "-serial", "file:output")
	command.Dir = dir
	complaint, err := command.CombinedOutput()
	console, _ := os.ReadFile(filepath.Join(dir, "console"))
	output, _ := os.ReadFile(filepath.Join(dir, "output"))
	require.NoError(t, err, "%s\n%s\n%s", complaint, console, output)
	require.NotEmpty(t, output, "the script did not run:\n%s", console)
	return strings.ReplaceAll(string(output), "\r\n", "\n")
}

func writeDisk(t *testing.T, path, script string, files map[string]string) {
	disk, err := os.Create(path)
	require.NoError(t, err)
	defer disk.Close()
	archive := tar.NewWriter(disk)
	add := func(name string, content []byte) {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}))
		_, err := archive.Write(content)
		require.NoError(t, err)
	}
	add("run.sh", []byte(script))
	for name, source := range files {
		content, err := os.ReadFile(source)
		require.NoError(t, err)
		add(name, content)
	}
	require.NoError(t, archive.Close())
}

// guestImage returns a folder with a kernel and a disk, which is made once and kept in the user's cache.
func guestImage(t *testing.T) string {
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	image := filepath.Join(cache, "assay-test", fmt.Sprintf("guest-%.6x", sha256.Sum256(append([]byte(packages), service...))))
	if _, err := os.Stat(image); err == nil {
		return image
	}
	run := func(program string, arguments ...string) {
		command := exec.Command(testenv.Program(t, program), arguments...)
		command.Env = append(os.Environ(), "INITRD=No")
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	root, draft := filepath.Join(t.TempDir(), "root"), fmt.Sprint(image, ".", os.Getpid())
	require.NoError(t, os.MkdirAll(draft, 0o755))
	defer os.RemoveAll(draft)
	run("mmdebstrap", "--variant=essential", "--include=login,passwd,"+packages, "bookworm", root)
	require.NoError(t, os.WriteFile(filepath.Join(root, "etc/systemd/system/guest.service"), service, 0o644))
	run("chroot", root, "systemctl", "enable", "guest.service")
	run("chroot", root, "useradd", "--create-home", User)
	run("cp", filepath.Join(root, "vmlinuz"), draft)
	run("mke2fs", "-q", "-t", "ext4", "-d", root, filepath.Join(draft, "root.ext4"), "2G")
	require.NoError(t, os.Rename(draft, image))
	return image
}
