package mesh

import (
	"context"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
)

func buildEvidence(e *env) error {
	server, err := OpenRecord(e.settings, e.log)
	if err != nil {
		return err
	}
	evidencev1.RegisterEvidenceServiceServer(e, server)
	e.onClose(server.Close)
	e.readyWhen(func(ctx context.Context) error {
		_, err := server.Describe(ctx, &evidencev1.DescribeRequest{})
		return err
	})
	return nil
}
