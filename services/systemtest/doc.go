// Package systemtest tests Assay as it is deployed: as separate processes, through its ports, and with
// other people's clients and tools. Tests that are slow or need such tools have the build tag `long`.
package systemtest
