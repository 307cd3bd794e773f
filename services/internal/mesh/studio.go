package mesh

import "github.com/assay/assay/services/gateway/studio"

func init() { register(part{role: Gateway, build: buildStudio}) }

func buildStudio(e *env) error {
	e.pages(studio.New())
	return nil
}
