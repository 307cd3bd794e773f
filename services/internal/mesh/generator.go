package mesh

import (
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/generator"
)

func buildGenerator(e *env) error {
	models, err := e.settings.Models()
	if err != nil {
		return err
	}
	server, err := generator.New(models, e.log)
	if err != nil {
		return err
	}
	e.onClose(server.Close)
	generatorv1.RegisterGeneratorServiceServer(e, server)
	return nil
}
