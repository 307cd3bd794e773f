// Package native confines warm parents with Linux's namespaces, with no root and no daemon.
package native

// Config is what the backend needs to know.
type Config struct {
	// Dir is the sandbox's cache.
	Dir string
	// Python is the interpreter's path or name. Empty means the first usable one on PATH.
	Python string
	// NoCgroups uses rlimits even where cgroups are on offer.
	NoCgroups bool
}
