package seccomp

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/elastic/go-seccomp-bpf/arch"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/bpf"
)

// decider runs a filter in an emulator.
func decider(t *testing.T, info *arch.Info, exceptions []rule) func(arch.AuditArch, int, ...uint32) action {
	t.Helper()
	machine, err := bpf.NewVM(instructions(info, exceptions))
	require.NoError(t, err)
	return func(id arch.AuditArch, number int, arguments ...uint32) action {
		// This machine loads big-endian words.
		data := make([]byte, 64)
		binary.BigEndian.PutUint32(data[numberOffset:], uint32(number))
		binary.BigEndian.PutUint32(data[archOffset:], uint32(id))
		for i, argument := range arguments {
			binary.BigEndian.PutUint32(data[argumentsOffset+8*i:], argument)
		}
		result, err := machine.Run(data)
		require.NoError(t, err)
		return action(result)
	}
}

func TestFilterDecides(t *testing.T) {
	for _, info := range []*arch.Info{arch.X86_64, arch.AARCH64} {
		decide := decider(t, info, nil)
		for _, test := range []struct {
			call      string
			arguments []uint32
			want      action
		}{
			{"read", nil, allow}, {"mount", nil, report}, {"clone3", nil, absent}, {"memfd_create", nil, absent}, {"fsetxattr", nil, notSupported},
			{"clone", []uint32{17}, allow}, {"clone", []uint32{0x10000000 | 17}, report},
			{"socket", []uint32{familyUnix}, allow}, {"socket", []uint32{2}, report},
			{"kill", []uint32{2}, allow}, {"kill", []uint32{1}, report},
			{"setpriority", []uint32{0, 0}, allow}, {"setpriority", []uint32{0, 1}, refuse}, {"setpriority", []uint32{2, 0}, refuse},
			{"fcntl", []uint32{1, 3}, allow}, {"fcntl", []uint32{1, setLease}, refuse},
			{"ioctl", []uint32{1, 0x5401}, allow}, {"ioctl", []uint32{1, setFlags}, refuse},
		} {
			assert.Equal(t, test.want, decide(info.ID, info.SyscallNames[test.call], test.arguments...), "%s %s%v", info.Name, test.call, test.arguments)
		}
		assert.Equal(t, kill, decide(arch.I386.ID, 3))
		assert.Equal(t, absent, decide(info.ID, arch.X32.SeccompMask|info.SyscallNames["read"]))
	}
}

func TestAWorkshopAllowsOnlyWhatToolchainsNeed(t *testing.T) {
	const familyPacket = 17
	for _, info := range []*arch.Info{arch.X86_64, arch.AARCH64} {
		decide, calls := decider(t, info, workshop()), info.SyscallNames
		assert.Equal(t, allow, decide(info.ID, calls["memfd_create"]))
		assert.Equal(t, allow, decide(info.ID, calls["socket"], familyIPv4))
		assert.Equal(t, report, decide(info.ID, calls["socket"], familyPacket))
		assert.Equal(t, report, decide(info.ID, calls["mount"]))
		assert.Equal(t, report, decide(info.ID, calls["kill"], 1))
	}
}

func TestEveryCallIsRealAndListedOnce(t *testing.T) {
	calls := strings.Fields(allowed + " " + reported + " " + unsupported)
	for _, rule := range conditional() {
		calls = append(calls, rule.call)
	}
	seen := map[string]bool{}
	for _, call := range calls {
		_, onX86 := arch.X86_64.SyscallNames[call]
		_, onArm := arch.AARCH64.SyscallNames[call]
		assert.True(t, (onX86 || onArm) && !seen[call], call)
		seen[call] = true
	}
}

func TestOtherArchitecturesAreRefused(t *testing.T) {
	_, err := For("riscv64")
	assert.ErrorContains(t, err, "riscv64")
}
