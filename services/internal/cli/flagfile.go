package cli

import (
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
	// Nodes keep each value's own spelling, so a task id such as 010 or a model such as 1.10 survives.
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return userfile.Errorf(path, 0, "%s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return userfile.Errorf(path, 1, "it must map flags to values, as in `trials: 3`")
	}
	seen := map[*pflag.Flag]bool{}
	for pairs := document.Content[0].Content; len(pairs) > 0; pairs = pairs[2:] {
		key, value := pairs[0], pairs[1]
		flag := flags.Lookup(strings.ReplaceAll(strings.ToLower(strings.TrimLeft(key.Value, "-")), "_", "-"))
		switch {
		case flag == nil || flag.Name == "config":
			return userfile.Errorf(path, key.Line, "%q is not a setting: --help lists them", key.Value)
		case seen[flag]:
			return userfile.Errorf(path, key.Line, "%q is set twice", key.Value)
		}
		if seen[flag] = true; flag.Changed || value.Tag == "!!null" {
			continue
		}
		items := []*yaml.Node{value}
		if _, isList := flag.Value.(pflag.SliceValue); isList && value.Kind == yaml.SequenceNode {
			items = value.Content
		}
		for _, item := range items {
			if item.Kind != yaml.ScalarNode {
				return userfile.Errorf(path, item.Line, "%s must be a plain value", key.Value)
			}
			if err := flags.Set(flag.Name, item.Value); err != nil {
				return userfile.Errorf(path, item.Line, "%v", err)
			}
		}
	}
	return nil
}
