// Assay verifies AI-written code. See the README.
package main

import (
	"os"

	"github.com/assay/assay/services/internal/cli"
)

func main() { os.Exit(cli.Main()) }
