//go:build long

package tasks_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// TestReferencesPassOnEveryDataset holds the data sets to the faults that docs/datasets.md lists.
func TestReferencesPassOnEveryDataset(t *testing.T) {
	client := start(t, withPublicData(t))
	for name, faulty := range map[string][]string{"humaneval+": nil, "mbpp": nil, "mbpp-full": nil, "mbpp+": nil} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, faulty, check(t, client, &verifierv1.DatasetSource{Name: name}).failed)
		})
	}
}
