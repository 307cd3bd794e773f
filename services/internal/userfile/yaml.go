package userfile

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Member is one `key: value` of a YAML mapping.
type Member struct {
	Key   string
	Line  int
	Value *yaml.Node
}

// Mapping reads a YAML or JSON text that is one mapping, or is empty. A number may be in quotes.
func Mapping(name, text string) ([]Member, error) {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF) || err == nil && document.Content[0].ShortTag() == "!!null":
		return nil, nil
	case err != nil:
		parts := regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`).FindStringSubmatch(err.Error())
		line, _ := strconv.Atoi(parts[1])
		return nil, Errorf(name, max(line, 1), "not valid YAML: %s", parts[2])
	case document.Content[0].Kind != yaml.MappingNode || decoder.Decode(&second) == nil && second.Content[0].ShortTag() != "!!null":
		return nil, Errorf(name, 1, "it must be one mapping, with a `key: value` on each line")
	}
	unquoteNumbers(&document)
	var members []Member
	seen := map[string]bool{}
	for pair := range slices.Chunk(document.Content[0].Content, 2) {
		if seen[pair[0].Value] {
			return nil, Errorf(name, pair[0].Line, "%.80q is set twice", pair[0].Value)
		}
		seen[pair[0].Value], members = true, append(members, Member{pair[0].Value, pair[0].Line, pair[1]})
	}
	return members, nil
}

func unquoteNumbers(node *yaml.Node) {
	if _, err := strconv.ParseFloat(node.Value, 64); err == nil {
		node.Tag, node.Style = "", 0
	}
	for _, inner := range node.Content {
		unquoteNumbers(inner)
	}
}
