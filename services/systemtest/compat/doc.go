// Package compat holds this version to what earlier releases stored and offered. Each release has a
// folder in testdata, which that release's own code wrote and which is never edited.
package compat
