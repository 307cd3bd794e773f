package seccomp

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
)

// An action is what the kernel does with a call. The numbers are Linux's, whatever the host.
type action uint32

const (
	allow        action = 0x7fff0000
	report       action = 0x7fc00000 // The parent refuses the call, and records it.
	refuse       action = 0x00050000 | 1
	absent       action = 0x00050000 | 38
	notSupported action = 0x00050000 | 95
	kill         action = 0x80000000
)

// A test looks at the low half of an argument, which is all that the kernel reads of those tested.
type test struct {
	argument       uint32
	equals, anyBit uint32
	then           action
}

type rule struct {
	call      string
	tests     []test
	otherwise action
}

// Offsets in struct seccomp_data.
const numberOffset, archOffset, argumentsOffset = 0, 4, 16

// A Filter is the policy compiled for one architecture.
type Filter struct {
	// Program is an array of struct sock_filter.
	Program []byte
	// InstallCall is the number of the seccomp system call.
	InstallCall int
	names       map[int]string
}

// For compiles the policy for an architecture, named as Go or uname does.
//
// The library's own assembler is not used: it writes filters only for the machine it runs on, and
// a Docker engine may be another.
func For(architecture string) (*Filter, error) { return compile(architecture, nil) }

// ForWorkshop is For with what toolchains and projects' tests need besides.
func ForWorkshop(architecture string) (*Filter, error) { return compile(architecture, workshop()) }

// compile puts the exceptions first, so that they decide.
func compile(architecture string, exceptions []rule) (*Filter, error) {
	info, err := arch.GetInfo(architecture)
	if err != nil || (info != arch.X86_64 && info != arch.AARCH64) {
		return nil, fmt.Errorf("cells run on x86-64 and arm64 only, not on %s", architecture)
	}
	raw, err := bpf.Assemble(instructions(info, exceptions))
	if err != nil {
		return nil, fmt.Errorf("assemble the seccomp filter: %w", err)
	}
	program, err := binary.Append(nil, binary.LittleEndian, raw)
	if err != nil {
		return nil, fmt.Errorf("encode the seccomp filter: %w", err)
	}
	return &Filter{Program: program, InstallCall: info.SyscallNames["seccomp"], names: info.SyscallNumbers}, nil
}

// Describe returns the kind and the name of a call that the filter reported.
func (f *Filter) Describe(number int) (kind, name string) {
	return kindOf(f.names[number]), f.names[number]
}

func instructions(info *arch.Info, exceptions []rule) []bpf.Instruction {
	rules := append(exceptions, conditional()...)
	for _, list := range []struct {
		calls string
		then  action
	}{{allowed, allow}, {reported, report}, {unsupported, notSupported}} {
		for call := range strings.FieldsSeq(list.calls) {
			rules = append(rules, rule{call: call, otherwise: list.then})
		}
	}
	program := []bpf.Instruction{
		load(archOffset),
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(info.ID), SkipTrue: 1},
		finish(kill),
		load(numberOffset),
	}
	for _, rule := range rules {
		number, exists := info.SyscallNames[rule.call]
		if !exists {
			continue
		}
		body := rule.body()
		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(number), SkipFalse: uint8(len(body))})
		program = append(program, body...)
	}
	return append(program, finish(absent))
}

func (r rule) body() []bpf.Instruction {
	var body []bpf.Instruction
	for _, test := range r.tests {
		jump := bpf.JumpIf{Cond: bpf.JumpEqual, Val: test.equals, SkipFalse: 1}
		if test.anyBit != 0 {
			jump.Cond, jump.Val = bpf.JumpBitsSet, test.anyBit
		}
		body = append(body, load(argumentsOffset+8*test.argument), jump, finish(test.then))
	}
	return append(body, finish(r.otherwise))
}

func load(offset uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: offset, Size: 4} }

func finish(then action) bpf.Instruction { return bpf.RetConstant{Val: uint32(then)} }
