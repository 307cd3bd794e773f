package figure_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/internal/figure"
)

func TestAFigureSaysHowWellItIsKnown(t *testing.T) {
	for want, metric := range map[string]*judgev1.Metric{
		"$0.000045": {Name: "cost_usd_per_trial", Value: new(0.000045)},
		"$0.0123":   {Name: "cost_usd_per_trial", Value: new(0.0123)},
		"$0.0000":   {Name: "cost_usd_per_trial", Value: new(0.0)},
		"unknown":   {Name: "cost_usd_per_trial", Note: "unknown: the price file lacks a model"},
		"≈ 120":     {Name: "tokens_per_trial", Value: new(120.0), Estimated: true},
	} {
		assert.Equal(t, want, figure.Value(metric))
	}
}
