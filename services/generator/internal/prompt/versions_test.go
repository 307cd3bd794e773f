package prompt

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/services/internal/rules"
)

func TestAVersionKeepsTheTemplatesThatLaterOnesChanged(t *testing.T) {
	tree := fstest.MapFS{
		"templates/a.tmpl": {Data: []byte("new")}, "templates/b.tmpl": {Data: []byte("same")}, "templates/until-1/a.tmpl": {Data: []byte("old")},
	}
	assert.Equal(t, map[string]string{"a.tmpl": "old", "b.tmpl": "same"}, load(tree, rules.First).sources)
	assert.Equal(t, map[string]string{"a.tmpl": "new", "b.tmpl": "same"}, load(tree, rules.First+1).sources)
}
