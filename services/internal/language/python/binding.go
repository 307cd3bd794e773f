package python

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// Defines reports whether a module has a function or class of this name.
func Defines(outline *verifierv1.Outline, name string) bool {
	return slices.ContainsFunc(outline.GetDefinitions(), func(d *verifierv1.Definition) bool { return d.GetName() == name })
}

// CalledNames lists the names that a source calls and does not define.
func CalledNames(outline *verifierv1.Outline) []string {
	var names []string
	for _, call := range outline.GetCalls() {
		if !slices.Contains(names, call.GetName()) {
			names = append(names, call.GetName())
		}
	}
	return names
}

// Outermost lists a module's definitions that are not helpers of another.
func Outermost(outline *verifierv1.Outline) (names []string) {
	for _, definition := range outline.GetDefinitions() {
		if !definition.GetIsUsed() {
			names = append(names, definition.GetName())
		}
	}
	return names
}

// Bind returns the name of a module's main function, and the module with an alias for each wanted
// name that it lacks. It adds to the outline the functions that are written as lambdas.
func Bind(code string, outline *verifierv1.Outline, checks []*verifierv1.Outline, inherited, wanted []string) (main, bound string) {
	for _, match := range regexp.MustCompile(`(?m)^(\w+) *= *lambda\b`).FindAllStringSubmatch(code, -1) {
		outline.Definitions = append(outline.Definitions, &verifierv1.Definition{Name: match[1], IsUsed: strings.Count(code, match[1]) > 1})
	}
	names := offered(outline, checks, inherited)
	if lines := aliases(wanted, outline, names); lines != "" {
		code += "\n\n" + lines
	}
	return append(names, "")[0], code
}

// offered returns the definitions that a caller is meant to use, the main one first: the one that
// its parent had or its own checks call most, and otherwise the last that is no helper.
func offered(outline *verifierv1.Outline, checks []*verifierv1.Outline, inherited []string) []string {
	score := map[string]int{}
	for _, check := range checks {
		for _, call := range check.GetCalls() {
			score[call.GetName()]++
		}
	}
	for _, name := range inherited {
		score[name]++
	}
	var outer, inner []string
	for _, definition := range slices.Backward(outline.GetDefinitions()) {
		name := definition.GetName()
		auxiliary := name == "main" || name[0] == '_' || strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "Error")
		if score[name] == 0 && (definition.GetIsUsed() || auxiliary) {
			if !auxiliary {
				inner = append(inner, name)
			}
			continue
		}
		outer = append(outer, name)
	}
	slices.SortStableFunc(outer, func(a, b string) int { return score[b] - score[a] })
	// A helper that its checks also test is still a helper.
	helpers := slices.DeleteFunc(slices.Clone(outer), func(name string) bool { return !isHelper(outline, name) || slices.Contains(inherited, name) })
	outer = slices.DeleteFunc(outer, func(name string) bool { return slices.Contains(helpers, name) })
	if all := slices.Concat(outer, helpers, inner); len(all) > 0 || !Defines(outline, "main") {
		return all
	}
	return []string{"main"}
}

func isHelper(outline *verifierv1.Outline, name string) bool {
	return slices.ContainsFunc(outline.GetDefinitions(), func(d *verifierv1.Definition) bool { return d.GetName() == name && d.GetIsUsed() })
}

// aliases returns a line of Python for each wanted name that the module lacks.
func aliases(wanted []string, outline *verifierv1.Outline, offered []string) string {
	missing := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return Defines(outline, name) })
	free := slices.DeleteFunc(slices.Clone(offered), func(name string) bool { return slices.Contains(wanted, name) })
	var lines strings.Builder
	for len(missing) > 0 && len(free) > 0 {
		// With one name to give, it is the main function's, unless another is only spelt differently.
		const sameName = 100
		to, from, best := 0, 0, 0
		for i, name := range missing {
			for j, own := range free {
				likeness := sharedWords(name, own)
				if strings.Join(words(name), "") == strings.Join(words(own), "") {
					likeness = sameName
				}
				if likeness > best && (len(wanted) > 1 || likeness == sameName) {
					to, from, best = i, j, likeness
				}
			}
		}
		if best == 0 && len(missing) > 1 {
			from = earliest(outline, free[:min(len(free), len(missing))])
		}
		fmt.Fprintf(&lines, "%s = %s\n", missing[to], free[from])
		missing, free = slices.Delete(missing, to, to+1), slices.Delete(free, from, from+1)
	}
	return lines.String()
}

// earliest returns the position in names of the one that the module defines first.
func earliest(outline *verifierv1.Outline, names []string) int {
	for _, definition := range outline.GetDefinitions() {
		if i := slices.Index(names, definition.GetName()); i >= 0 {
			return i
		}
	}
	return 0
}

func sharedWords(a, b string) int {
	return len(slices.DeleteFunc(words(a), func(word string) bool { return !slices.Contains(words(b), word) }))
}

// words splits a name in snake_case or camelCase.
func words(name string) []string {
	var spaced strings.Builder
	for _, r := range name {
		if 'A' <= r && r <= 'Z' || r == '_' {
			spaced.WriteByte(' ')
		}
		if r != '_' {
			spaced.WriteRune(r)
		}
	}
	return strings.Fields(strings.ToLower(spaced.String()))
}
