package language

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Go refuses a file that lacks an import or has one too many, and data sets leave both to their harnesses.

const goPackageClause Pattern = `\A\s*package\s+\w+`

// GoImports returns the paths that Go source imports. It need not be a whole file.
func GoImports(source string) (paths []string) {
	file, _ := parser.ParseFile(token.NewFileSet(), "", inMainPackage(source), parser.ImportsOnly)
	for _, spec := range file.Imports {
		if imported, err := strconv.Unquote(spec.Path.Value); err == nil {
			paths = append(paths, imported)
		}
	}
	return paths
}

func inMainPackage(source string) string {
	if clause := goPackageClause.Regexp().FindStringIndex(Syntax{Literals: `"`}.Mask(source)); clause != nil {
		return strings.Repeat("\n", strings.Count(source[:clause[1]], "\n")) + "package main" + source[clause[1]:]
	}
	return "package main; " + source
}

// GoFile puts source in the package main, and imports each of the paths if and only if it is used.
// Every line keeps its number.
func GoFile(source string, paths []string) string {
	source = inMainPackage(source)
	file, used := parseGo(source)
	if file == nil {
		return source
	}
	for _, spec := range slices.Backward(file.Imports) {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name != nil {
			delete(used, spec.Name.Name)
		} else if at := spec.Pos() - 1; !used[goName(imported)] && slices.Contains(paths, imported) {
			source = source[:at] + "_ " + source[at:]
		} else {
			delete(used, goName(imported))
		}
	}
	for _, imported := range paths {
		if at := file.Name.End() - 1; used[goName(imported)] {
			source = source[:at] + "; import " + strconv.Quote(imported) + source[at:]
			delete(used, goName(imported))
		}
	}
	return source
}

// WithoutOrphanedGoImports removes from after, which is before less some definitions, the imports that only those used.
func WithoutOrphanedGoImports(before, after string) string {
	_, wasUsed := parseGo(inMainPackage(before))
	file, used := parseGo(inMainPackage(after))
	if file == nil {
		return after
	}
	shift := token.Pos(len(inMainPackage(after))-len(after)) + 1
	for _, spec := range slices.Backward(file.Imports) {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if name := goName(imported); spec.Name == nil && wasUsed[name] && !used[name] {
			head := strings.TrimSuffix(strings.TrimRight(after[:spec.Pos()-shift], " \t"), "import")
			after = head + strings.TrimPrefix(after[spec.End()-shift:], "\n")
		}
	}
	return after
}

// parseGo returns the names that a file uses as packages, or nil where it does not parse.
func parseGo(source string) (*ast.File, map[string]bool) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
	if err != nil {
		return nil, nil
	}
	used := map[string]bool{}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok && name.Obj == nil {
				used[name.Name] = true
			}
		}
	}
	return file, used
}

func goName(imported string) string {
	return path.Base(Pattern(`[/.]v\d+$`).Regexp().ReplaceAllString(imported, ""))
}
