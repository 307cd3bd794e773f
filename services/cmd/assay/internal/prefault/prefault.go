// Package prefault shortens start-up on Linux. Importing it has that effect.
//
// Initialising the other packages touches the heap's first pages one by one, and a fault for each
// costs more than having the kernel map them at once. This package imports almost nothing, so that
// Go initialises it early.
package prefault
