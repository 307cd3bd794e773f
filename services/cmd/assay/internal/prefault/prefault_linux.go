package prefault

import (
	"syscall"
	"unsafe"
)

const (
	// chunkBytes is how much heap Go maps at a time.
	chunkBytes        = 4 << 20
	madvPopulateWrite = 23
)

// anchor is kept here so that what it points to is on the heap.
var anchor *[64]byte

func init() {
	anchor = new([64]byte)
	start := uintptr(unsafe.Pointer(anchor)) &^ (chunkBytes - 1)
	// It is advice, and changes no byte. A kernel that refuses it leaves start-up as it was.
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, start, chunkBytes, madvPopulateWrite)
}
