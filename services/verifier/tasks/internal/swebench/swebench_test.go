package swebench

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/userfile"
)

func TestARowIsRead(t *testing.T) {
	rows, err := userfile.Rows("rows.jsonl", []byte(`
{"instance_id": "django__django-1", "repo": "django/django", "base_commit": "0123abc", "patch": "x", "PASS_TO_PASS": ["b (m.C.b)"], "FAIL_TO_PASS": "[\"a (m.C)\"]",
 "test_patch": "diff --git a/tests/m/tests.py b/tests/m/tests.py\nnew file mode 100644\ndiff --git a/tests/x;y.py b/tests/x;y.py\nnew file mode 100644\n"}
{"instance_id": "x", "repo": "../up", "base_commit": "0123abc", "patch": "x", "FAIL_TO_PASS": ["a"]}`))
	require.NoError(t, err)
	instance, err := Read(rows[0], false)
	require.NoError(t, err)
	assert.Equal(t, []string{"m.C::a"}, instance.GetFailToPass())
	assert.Equal(t, []string{"m.C::b"}, instance.GetPassToPass())
	assert.Equal(t, djangoCommand+" m.tests", instance.GetSettings().GetCommand())

	instance, err = Read(rows[0], true)
	require.NoError(t, err)
	assert.Equal(t, "swebench/sweb.eval.x86_64.django_1776_django-1:latest", instance.GetSettings().GetImage())

	_, err = Read(rows[1], false)
	assert.ErrorContains(t, err, "rows.jsonl:4: repo must be OWNER/NAME")
}
