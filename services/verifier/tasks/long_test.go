//go:build long

package tasks_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// TestReferencesPassOnEveryDataset is `assay datasets check` on the larger sets.
func TestReferencesPassOnEveryDataset(t *testing.T) {
	client := start(t, withPublicData(t))
	for _, name := range []string{"humaneval+", "mbpp", "mbpp-full", "mbpp+"} {
		t.Run(name, func(t *testing.T) {
			require.Empty(t, check(t, client, &verifierv1.DatasetSource{Name: name}).failed)
		})
	}
}
