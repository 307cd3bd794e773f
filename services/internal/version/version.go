// Package version says which build of Assay is running.
package version

// release is replaced through -ldflags by the Makefile.
var release = "0.1.0-dev"

// String returns the version that records and `assay version` carry.
func String() string { return release }
