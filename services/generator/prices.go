package generator

import (
	"math"

	"github.com/goccy/go-yaml"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/userfile"
)

// prices holds US dollars for a million tokens, by model.
type prices map[string]struct {
	Input  *float64 `yaml:"input"`
	Output *float64 `yaml:"output"`
}

// readPrices reads a YAML or JSON file. An empty path means no prices.
func readPrices(path string) (prices, error) {
	if path == "" {
		return nil, nil
	}
	text, err := userfile.ReadText(path)
	if err != nil {
		return nil, status.Errorf(codes.FailedPrecondition, "can't read the price file that ASSAY_PRICES names: %s", rpc.Message(err))
	}
	var table prices
	if err := yaml.UnmarshalWithOptions([]byte(text), &table, yaml.Strict()); err != nil {
		return nil, status.Errorf(codes.FailedPrecondition, "%s: %s; write each line as `MODEL: {input: 0.15, output: 0.60}`", path, yaml.FormatError(err, false, false))
	}
	for model, price := range table {
		for _, dollars := range []*float64{price.Input, price.Output} {
			if dollars == nil || *dollars < 0 || math.IsNaN(*dollars) || math.IsInf(*dollars, 0) {
				return nil, status.Errorf(codes.FailedPrecondition, "%s: %q needs an input and an output price, in dollars for a million tokens", path, model)
			}
		}
	}
	return table, nil
}

func (p prices) cost(response *generatorv1.GenerateResponse) (dollars float64, priced bool) {
	for _, model := range []string{response.GetRequestedModel(), response.GetAnsweringModel()} {
		if price, found := p[model]; found {
			usage := response.GetUsage()
			return (*price.Input*float64(usage.GetPromptTokens()) + *price.Output*float64(usage.GetCompletionTokens())) / 1e6, true
		}
	}
	return 0, false
}
