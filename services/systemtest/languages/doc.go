// Package languages tests each language through the public API, on the toolchains of this machine.
// The tests that compile have the tag `long`. The programs in testdata are model-written, and so are their labels.
package languages
