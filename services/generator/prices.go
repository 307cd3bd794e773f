package generator

import (
	"math"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/userfile"
)

const priceForm = "write each line as `MODEL: {input: 0.15, output: 0.60}`, in dollars for a million tokens"

// prices holds US dollars for a million tokens, by model.
type prices map[string]struct{ input, output float64 }

// readPrices reads a YAML or JSON file. An empty path means no prices.
func readPrices(path string) (prices, error) {
	if path == "" {
		return nil, nil
	}
	text, err := userfile.ReadText(path)
	if err != nil {
		return nil, status.Errorf(codes.FailedPrecondition, "can't read the price file that ASSAY_PRICES names: %s", rpc.Message(err))
	}
	members, err := userfile.Mapping(path, text)
	if err != nil {
		return nil, status.Errorf(codes.FailedPrecondition, "%s; %s", err, priceForm)
	}
	table := prices{}
	for _, model := range members {
		var price map[string]*float64
		isPrice := func(dollars *float64) bool { return dollars != nil && *dollars >= 0 && !math.IsInf(*dollars, 0) }
		if model.Value.Decode(&price) != nil || len(price) != 2 || !isPrice(price["input"]) || !isPrice(price["output"]) {
			return nil, status.Errorf(codes.FailedPrecondition, "%s:%d: %q needs an input and an output price; %s", path, model.Line, model.Key, priceForm)
		}
		table[model.Key] = struct{ input, output float64 }{*price["input"], *price["output"]}
	}
	return table, nil
}

func (p prices) cost(response *generatorv1.GenerateResponse) (dollars float64, priced bool) {
	for _, model := range []string{response.GetRequestedModel(), response.GetAnsweringModel()} {
		if price, found := p[model]; found {
			usage := response.GetUsage()
			return (price.input*float64(usage.GetPromptTokens()) + price.output*float64(usage.GetCompletionTokens())) / 1e6, true
		}
	}
	return 0, false
}
