package mesh

import (
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/verifier/problems"
)

func buildProblems(e *env) error {
	settings, err := e.settings.Problems()
	if err != nil {
		return err
	}
	verifierv1.RegisterProblemServiceServer(e, problems.New(
		problems.Config{AllowedAddresses: settings.ExternalVerifiers, AllowAnyAddress: !e.serving()},
		sandboxv1.NewSandboxServiceClient(e.conn(Sandbox)),
		evidencev1.NewEvidenceServiceClient(e.conn(Evidence)),
	))
	return nil
}
