package cli

import (
	"errors"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/spf13/pflag"

	"github.com/assay/assay/services/internal/userfile"
)

// setFlagsFromFile sets flags from a YAML or JSON mapping of their names. A flag that the command
// line has set keeps its value.
func setFlagsFromFile(flags *pflag.FlagSet, path string) error {
	mapping, err := readMapping(path)
	if err != nil {
		return err
	}
	seen := map[*pflag.Flag]bool{}
	for _, pair := range mapping.Values {
		key, line := pair.Key.GetToken().Value, pair.Key.GetToken().Position.Line
		flag := flags.Lookup(strings.ReplaceAll(strings.ToLower(strings.TrimLeft(key, "-")), "_", "-"))
		switch {
		case flag == nil || flag.Name == "config":
			return userfile.Errorf(path, line, "%q is not a setting: --help lists them", key)
		case seen[flag]:
			return userfile.Errorf(path, line, "%q is set twice", key)
		}
		if seen[flag] = true; flag.Changed || pair.Value.Type() == ast.NullType {
			continue
		}
		items := []ast.Node{pair.Value}
		_, takesList := flag.Value.(pflag.SliceValue)
		if list, isList := pair.Value.(*ast.SequenceNode); isList && takesList {
			items = list.Values
		}
		for _, item := range items {
			switch item.Type() {
			case ast.StringType, ast.IntegerType, ast.FloatType, ast.BoolType:
			default:
				return userfile.Errorf(path, line, "%s must be a plain value", key)
			}
			// The token keeps the value's own spelling, so a model named 1.10 survives.
			value := strings.TrimSpace(item.GetToken().Value)
			if strings.Contains(flag.Value.Type(), "int") {
				// Some tools write every number with a point.
				value = strings.TrimSuffix(value, ".0")
			}
			if err := flags.Set(flag.Name, value); errors.Is(err, strconv.ErrSyntax) {
				return userfile.Errorf(path, line, "%s can't be %.80q: --help says what it takes", key, value)
			} else if err != nil {
				return userfile.Errorf(path, line, "%v", err)
			}
		}
	}
	return nil
}

func readMapping(path string) (*ast.MappingNode, error) {
	text, err := userfile.ReadText(path)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseBytes([]byte(text), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return nil, userfile.Errorf(path, syntax.GetToken().Position.Line, "%s", syntax.GetMessage())
	}
	if err != nil {
		return nil, userfile.Errorf(path, 0, "%v", err)
	}
	if len(file.Docs) == 1 {
		if mapping, ok := file.Docs[0].Body.(*ast.MappingNode); ok {
			return mapping, nil
		}
	}
	return nil, userfile.Errorf(path, 1, "it must be one mapping of flags to values, as in `trials: 3`")
}
