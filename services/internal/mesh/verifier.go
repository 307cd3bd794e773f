package mesh

import (
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/verifier"
)

func buildVerifier(e *env) error {
	verifierv1.RegisterVerifierServiceServer(e, verifier.New(
		sandboxv1.NewSandboxServiceClient(e.conn(Sandbox)), evidencev1.NewEvidenceServiceClient(e.conn(Evidence)), e.log,
	))
	return nil
}
