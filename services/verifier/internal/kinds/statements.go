package kinds

import (
	"fmt"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// statements are tests that each stand alone.
func statements(suite *verifierv1.Suite) *Kind {
	body := suite.GetStatements()
	if body == nil {
		return nil
	}
	kind := &Kind{Traits: Traits{Count: len(body.GetTests()), Weights: body.GetWeights(), SecondsEach: body.GetSecondsEach(), CanShareCell: true, StandAlone: true}}
	if n := len(kind.Weights); n > 0 && n != kind.Count {
		kind.Mistake = fmt.Sprintf("the suite has %d tests but %d weights", kind.Count, n)
	}
	kind.Secrets = func() (secrets []Secret) {
		for i, test := range body.GetTests() {
			secrets = append(secrets, Secret{Origin: fmt.Sprintf("test %d", i+1), Tests: test})
		}
		return secrets
	}
	return kind
}
