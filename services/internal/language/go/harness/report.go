//go:build ignore

// Reports each test on descriptor 3. Assay puts secrets in place of the two words in capitals.
package main

import (
	assay_TOKEN_regexp "regexp"
	assay_TOKEN_syscall "syscall"
	"testing"
)

var assay_TOKEN_match = assay_TOKEN_regexp.MatchString

func assay_TOKEN_test(id, name string, test func(*testing.T)) testing.InternalTest {
	say := func(event string) {
		_, _ = assay_TOKEN_syscall.Write(3, []byte("\nSECRET\t"+event+"\t"+id+"\t\n"))
	}
	return testing.InternalTest{Name: name, F: func(t *testing.T) {
		returned := false
		say("begin")
		// The first cleanup runs last, after the subtests. It runs after a panic too.
		t.Cleanup(func() {
			switch {
			case t.Failed():
				say("fail")
			case t.Skipped():
				say("skip")
			case !returned:
				say("error")
			}
			say("done")
			say("end")
		})
		test(t)
		returned = true
	}}
}
