// Package openapi embeds the OpenAPI document that `make generate` writes beside this file.
package openapi

import (
	_ "embed"
	"encoding/json"
)

//go:embed assay.swagger.json
var document string

// Document returns the description of the REST API.
func Document() json.RawMessage { return json.RawMessage(document) }
