// Assay verifies AI-written code. See the README.
package main

import (
	"os"

	_ "github.com/assay/assay/services/cmd/assay/internal/gcfloor"
	"github.com/assay/assay/services/internal/cli"
)

func main() { os.Exit(cli.Main()) }
