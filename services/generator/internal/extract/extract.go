// Package extract takes code out of a chat reply. It never runs or mends the code.
package extract

import (
	"maps"
	"slices"
	"strings"

	"github.com/assay/assay/services/internal/language"
)

// Target says what a reply should hold.
type Target struct {
	// Starter is the code that the reply continues or fills in.
	Starter    string
	EntryPoint string
	// Program is set for a script, whose top-level statements are all part of the answer.
	Program bool
	// Original is a module that the reply revises. What the reply leaves out of it is kept.
	Original string
	// Language is nil for Python.
	Language *language.Language
}

// Solution is the code in a reply.
type Solution struct {
	// Code is a whole module, or empty where the reply has none.
	Code string
	// Whole says that the code came from a closed block, and that no later definition was cut off.
	Whole bool
	// Answers says that the code defines what was asked for, and is not just any Python.
	Answers bool
}

// Code returns the solution in text, which holds no reasoning.
func (r Rules) Code(text string, target Target) Solution {
	if target.Language != nil {
		return otherCode(text, target)
	}
	bare, fenced := r.split(target, text)
	solution := r.solve(target, fenced)
	if !solution.Answers {
		if unfenced := r.solve(target, []piece{bare}); unfenced.Answers || solution.Code == "" {
			return unfenced
		}
	}
	return solution
}

func (r Rules) solve(t Target, pieces []piece) Solution {
	chosen, own := r.choose(t, pieces)
	if chosen < 0 {
		return Solution{}
	}
	own = append(borrow(own, pieces, chosen), own...)
	written := own
	if !t.Program {
		own = withoutDemonstration(own, t.EntryPoint)
	}
	last := pieces[len(pieces)-1]
	cutOff := !last.closed && slices.ContainsFunc(last.statements, isSolutionPart)
	answers := t.Program || slices.ContainsFunc(own, func(s *statement) bool { return isSolutionPart(s) || s.provides(t.EntryPoint) && !s.isStub() })
	if len(own) == 0 || t.EntryPoint != "" && !answers && !slices.ContainsFunc(own, func(s *statement) bool { return s.defined() != "" }) {
		return Solution{}
	}
	whole := pieces[chosen].closed && !cutOff && answers
	if t.Original != "" && !t.Program {
		if !answers {
			return Solution{}
		}
		return Solution{Code: revised(t.Original, written, own), Whole: whole, Answers: true}
	}
	return Solution{Code: withStarter(own, t), Whole: whole, Answers: answers}
}

func isCode(s *statement) bool {
	return s.head[0] != literal && s.head[0] != "assert" && s.head[0] != "print" && !readsAsProse(s.head)
}

func isSolutionPart(s *statement) bool {
	return s.defined() != "" && !s.isStub() && !isTest(s)
}

func readsInput(s *statement) bool {
	return s.uses["input"] || strings.Contains(s.text(), "stdin") || strings.Contains(s.text(), "open(0")
}

func lastIndex(pieces []piece, fits func(piece) bool) int {
	for i, p := range slices.Backward(pieces) {
		if fits(p) {
			return i
		}
	}
	return -1
}

// users returns the definitions of later pieces that build on the chosen one.
func users(pieces []piece, chosen int) []*statement {
	bound := names{}
	for _, s := range pieces[chosen].statements {
		if s.defined() != "" {
			bound[s.defined()] = true
		}
	}
	var found []*statement
	for _, p := range pieces[chosen+1:] {
		for _, s := range p.statements {
			if isSolutionPart(s) && !bound[s.defined()] && s.uses.meets(bound) {
				found = append(found, s)
			}
		}
	}
	return found
}

// borrow returns the imports, constants and helpers that own needs from the reply's other pieces.
func borrow(own []*statement, pieces []piece, chosen int) []*statement {
	bound, wanted := names{}, []string(nil)
	for _, s := range own {
		for name := range s.binds {
			bound[name] = bound[name] || s.isImport() || s.provides(name)
		}
		wanted = slices.AppendSeq(wanted, maps.Keys(s.uses))
	}
	var others []*statement
	providers, taken := map[string]*statement{}, map[*statement]bool{}
	for i, p := range pieces {
		if i == chosen || p.isBody() {
			continue
		}
		for _, s := range p.statements {
			others = append(others, s)
			taken[s] = i < chosen && s.isImport() && slices.Contains(s.head, "*")
			for name := range s.binds {
				// After the answer come usage examples, whose imports and variables are not its own.
				if s.defined() != "" || i < chosen && (s.isImport() || s.provides(name)) {
					providers[name] = s
				}
			}
		}
	}
	for ; len(wanted) > 0; wanted = wanted[1:] {
		if s := providers[wanted[0]]; s != nil && !bound[wanted[0]] && !taken[s] {
			taken[s], wanted = true, slices.AppendSeq(wanted, maps.Keys(s.uses))
		}
	}
	return slices.DeleteFunc(others, func(s *statement) bool { return !taken[s] })
}
