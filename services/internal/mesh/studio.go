package mesh

import "github.com/assay/assay/services/gateway/studio"

func buildStudio(e *env) error {
	e.pages(studio.New())
	return nil
}
