// Package examples holds the built-in problems, one to a folder.
package examples

import "embed"

// Problems has a folder for each problem, under the problem's name.
//
//go:embed circles knapsack mechanism regression speedup
var Problems embed.FS

// Starter has one folder, `starter`, which `assay new-problem` copies.
//
//go:embed starter
var Starter embed.FS
