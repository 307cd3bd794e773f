package extract

import (
	"maps"
	"slices"
)

// resolveScopes sets each statement's uses by Python's scopes, so that a module's variable is not
// taken to be needed because a comprehension, a lambda or a method has one of the same name.
func resolveScopes(all []*statement) {
	for _, s := range all {
		reads, _ := scopeOf(withTokens(s.lines), 0)
		delete(reads, s.defined())
		s.uses = reads
	}
}

// maxScopeDepth is the deepest that Python lets blocks and brackets nest.
const maxScopeDepth = 200

// scopeOf returns the names that the lines of one scope mention, with those that the scopes inside
// it take from outside, and the names that the lines make local.
func scopeOf(lines []line, depth int) (reads, locals names) {
	reads, locals = names{}, names{}
	global := names{}
	for i := 0; i < len(lines); i++ {
		tokens := withoutAsync(lines[i].tokens)
		if len(tokens) > 1 && (tokens[0] == "def" || tokens[0] == "class") && depth < maxScopeDepth {
			end := i + 1
			for end < len(lines) && len(lines[end].indent()) > len(lines[i].indent()) {
				end++
			}
			maps.Copy(reads, definitionReads(tokens, lines[i+1:end], depth+1))
			locals[tokens[1]], i = true, end-1
			continue
		}
		maps.Copy(reads, mentioned(tokens, 0))
		for _, name := range assigned(tokens) {
			locals[name] = true
		}
		if tokens[0] == "global" {
			maps.Copy(global, mentioned(tokens, 0))
		}
	}
	maps.DeleteFunc(locals, func(name string, _ bool) bool { return global[name] })
	return reads, locals
}

// definitionReads returns the names that a function or a class takes from the scope around it.
func definitionReads(header []string, body []line, depth int) names {
	colon := 2 + indexAtTop(header[2:], ":")
	if colon+1 < len(header) {
		body = append([]line{{tokens: header[colon+1:]}}, body...)
	}
	reads, locals := scopeOf(body, depth)
	signature := slices.Clone(header[2:colon])
	// A class's own names are not in scope in its methods.
	if header[0] == "def" {
		level := 0
		for i, token := range signature {
			level += nesting(token)
			if level == 1 && i > 0 && isName(token) && startsParameter(signature[:i]) {
				locals[token], signature[i] = true, literal
			}
		}
		maps.DeleteFunc(reads, func(name string, _ bool) bool { return locals[name] })
	}
	maps.Copy(reads, mentioned(signature, 0))
	return reads
}

// startsParameter reports whether the name that follows these tokens of a signature is a parameter's.
func startsParameter(before []string) bool {
	for len(before) > 0 && before[len(before)-1] == "*" {
		before = before[:len(before)-1]
	}
	return len(before) == 0 || before[len(before)-1] == "(" || before[len(before)-1] == ","
}

// assigned returns the names that a line, which defines no function or class, makes local.
func assigned(tokens []string) []string {
	var found []string
	if first := tokens[0]; !isKeyword(first) || first == "for" || first == "import" || first == "from" {
		found = targets(tokens, false)
	}
	for i, token := range tokens {
		walrus := i+2 < len(tokens) && tokens[i+1] == ":" && tokens[i+2] == "="
		if isName(token) && (walrus || i > 0 && tokens[i-1] == "as") {
			found = append(found, token)
		}
	}
	return found
}

// mentioned returns the variables in a line, or in the inside of a bracket. It leaves out attributes,
// keywords of calls, and the variables of comprehensions and lambdas.
func mentioned(tokens []string, depth int) names {
	found := names{}
	for i := 0; i < len(tokens); i++ {
		token := tokens[i]
		switch {
		case depth >= maxScopeDepth:
			found[token] = isName(token)
		case nesting(token) > 0:
			inside := tokens[i+1 : i+1+indexAtTop(tokens[i+1:], ")", "]", "}")]
			maps.Copy(found, bracketReads(inside, depth+1))
			i += len(inside)
		case token == "lambda":
			rest := tokens[i+1:]
			colon := indexAtTop(rest, ":")
			end := colon + indexAtTop(rest[colon:], ",", "for")
			reads := mentioned(rest[colon:end], depth+1)
			for j, name := range rest[:colon] {
				if startsParameter(rest[:j]) {
					delete(reads, name)
				} else if isName(name) {
					found[name] = true
				}
			}
			maps.Copy(found, reads)
			i += end
		case isName(token) && (i == 0 || tokens[i-1] != ".") && (depth == 0 || i+1 == len(tokens) || tokens[i+1] != "="):
			found[token] = true
		}
	}
	return found
}

func bracketReads(inside []string, depth int) names {
	first := indexAtTop(inside, "for")
	if first == len(inside) {
		return mentioned(inside, depth)
	}
	// A comprehension's first iterable is evaluated outside it.
	from := first + indexAtTop(inside[first:], "in")
	to := from + indexAtTop(inside[from:], "for", "if")
	reads := mentioned(slices.Concat(inside[:from], inside[to:]), depth)
	for rest := inside[first:]; len(rest) > 0; rest = rest[indexAtTop(rest, "for"):] {
		end := indexAtTop(rest, "in")
		for _, name := range rest[:end] {
			delete(reads, name)
		}
		rest = rest[end:]
	}
	maps.Copy(reads, mentioned(inside[from:to], depth))
	return reads
}

// indexAtTop returns the place of the first of wanted that is in no bracket, or else len(tokens).
func indexAtTop(tokens []string, wanted ...string) int {
	level := 0
	for i, token := range tokens {
		if level == 0 && slices.Contains(wanted, token) {
			return i
		}
		level = max(0, level+nesting(token))
	}
	return len(tokens)
}
