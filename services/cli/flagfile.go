package cli

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"go.yaml.in/yaml/v3"

	"github.com/assay/assay/services/internal/userfile"
)

// setFlagsFromFile sets flags from a YAML or JSON mapping of their names. A flag that the command
// line has set keeps its value.
func setFlagsFromFile(flags *pflag.FlagSet, path string) error {
	text, err := userfile.ReadText(path)
	if err != nil {
		return err
	}
	mapping, err := userfile.Mapping(path, text)
	if err != nil {
		return err
	}
	seen := map[*pflag.Flag]bool{}
	for _, pair := range mapping {
		key, line := pair.Key, pair.Line
		flag := flags.Lookup(strings.ReplaceAll(strings.ToLower(strings.TrimLeft(key, "-")), "_", "-"))
		switch {
		case flag == nil || flag.Name == "config":
			return userfile.Errorf(path, line, "%q is not a setting: --help lists them", key)
		case seen[flag]:
			return userfile.Errorf(path, line, "%q is set twice", key)
		}
		if seen[flag] = true; flag.Changed || pair.Value.ShortTag() == "!!null" {
			continue
		}
		items := []*yaml.Node{pair.Value}
		if _, takesList := flag.Value.(pflag.SliceValue); takesList && pair.Value.Kind == yaml.SequenceNode {
			items = pair.Value.Content
		}
		for _, item := range items {
			if item.Kind != yaml.ScalarNode {
				return userfile.Errorf(path, line, "%s must be a plain value", key)
			}
			// The node keeps the value's own spelling, so a model named 1.10 survives.
			value := strings.TrimSpace(item.Value)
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
