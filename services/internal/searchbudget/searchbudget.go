// Package searchbudget works out the budget of a search that continues another, for the server that starts it and the command that resumes it.
package searchbudget

import (
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

// Left returns what remains of a budget that counts an earlier search's use.
func Left(budget *orchestratorv1.Budget, earlier *orchestratorv1.EarlierSearch) (*orchestratorv1.Budget, error) {
	if budget == nil || earlier == nil {
		return budget, nil
	}
	var spent []string
	less := func(limit, used float64, unit string) float64 {
		if limit > 0 && used >= limit {
			spent = append(spent, strconv.FormatFloat(used, 'g', 6, 64)+" "+unit)
		}
		return max(limit-used, 0)
	}
	usage := earlier.GetUsage()
	left := &orchestratorv1.Budget{
		Calls:   int32(less(float64(budget.GetCalls()), float64(usage.GetCalls()), "calls")),
		Tokens:  int32(less(float64(budget.GetTokens()), float64(usage.GetPromptTokens())+float64(usage.GetCompletionTokens()), "tokens")),
		Seconds: less(budget.GetSeconds(), earlier.GetSeconds(), "seconds"),
		CostUsd: less(budget.GetCostUsd(), usage.GetCostUsd(), "dollars"),
	}
	if len(spent) > 0 {
		return nil, status.Errorf(codes.FailedPrecondition, "the search has used %s already, so allow more in all", strings.Join(spent, " and "))
	}
	return left, nil
}
