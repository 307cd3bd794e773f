package kinds

import (
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// files are tests as people write them.
func files(suite *verifierv1.Suite) *Kind {
	body := suite.GetFiles()
	if body == nil {
		return nil
	}
	return &Kind{Traits: Traits{Files: body.GetFiles(), CanShareCell: true}, Secrets: func() (secrets []Secret) {
		for _, file := range body.GetFiles() {
			secrets = append(secrets, Secret{Origin: file.GetPath(), Tests: string(file.GetContent())})
		}
		return secrets
	}}
}
