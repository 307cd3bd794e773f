package predictions

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachLayoutIsRead(t *testing.T) {
	read := func(text string) ([]*Prediction, error) {
		name := filepath.Join(t.TempDir(), "predictions.json")
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
		return Read(name)
	}
	const a, b = `{"instance_id": "a", "model_patch": "x"}`, `{"instance_id": "b", "model_patch": null}`
	for _, text := range []string{a + "\n" + b, "\ufeff[" + a + ",\r\n" + b + "]", `{"a": {"model_patch": "x"}, "b": ` + b + "}"} {
		rows, err := read(text)
		require.NoError(t, err, text)
		require.Len(t, rows, 2)
		assert.Equal(t, []string{"a", "x", "b", ""}, []string{rows[0].InstanceID, rows[0].Patch, rows[1].InstanceID, rows[1].Patch})
	}
	for text, want := range map[string]string{a + "\n" + a: `:2: the instance "a" has a prediction already`, `{"instance_id": "a"}`: "needs instance_id and model_patch", "{}": "no predictions"} {
		_, err := read(text)
		assert.ErrorContains(t, err, want)
	}
}
