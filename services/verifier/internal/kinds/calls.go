package kinds

import (
	"fmt"
	"strings"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// calls are inputs of the entry point, whose expected values a reference gives.
func calls(suite *verifierv1.Suite) *Kind {
	body := suite.GetCalls()
	if body == nil {
		return nil
	}
	traits := Traits{Count: len(body.GetArguments()), SecondsEach: body.GetSecondsEach(), RunsToPlan: true, SlowToPlan: body.GetReference() != ""}
	traits.DrawsToPlan = strings.Contains(body.GetReference(), "random")
	return &Kind{Traits: traits, Secrets: func() (secrets []Secret) {
		for i, arguments := range body.GetArguments() {
			secrets = append(secrets, Secret{Origin: fmt.Sprintf("input %d", i+1), Arguments: arguments})
		}
		return append(secrets, Secret{Origin: "reference", Code: body.GetReference()})
	}}
}
