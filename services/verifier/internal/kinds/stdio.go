package kinds

import (
	"fmt"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// stdio is runs of the candidate as a program.
func stdio(suite *verifierv1.Suite) *Kind {
	body := suite.GetStdio()
	if body == nil {
		return nil
	}
	return &Kind{Traits: Traits{Count: len(body.GetCases()), Stdio: body, SecondsEach: body.GetSecondsEach(), TimedByRun: true}, Secrets: func() (secrets []Secret) {
		for i, c := range body.GetCases() {
			secrets = append(secrets, Secret{Origin: fmt.Sprintf("case %d", i+1), Stdin: c.GetStdin(), Stdout: c.GetStdout()})
		}
		return append(secrets, Secret{Origin: "checker", Code: body.GetChecker()})
	}}
}
