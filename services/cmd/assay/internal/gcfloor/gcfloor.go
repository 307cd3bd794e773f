// Package gcfloor spares short commands a garbage collection.
//
// Initialising the packages fills the 4 MB at which Go first collects, and that collection takes a
// fifth of a short command's time. So this has to act from an init function, before theirs.
package gcfloor

import (
	"os"
	"runtime"
	"runtime/debug"
)

// Ballast keeps collections rare while the heap is small, for as long as it is kept alive. It is
// never touched, so it takes no memory.
var Ballast []byte

func init() {
	if os.Getenv("GOGC") != "" {
		return
	}
	// The first collection then comes at 32 MB, and puts the usual pace back.
	usual := debug.SetGCPercent(800)
	Ballast = make([]byte, 12<<20)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
