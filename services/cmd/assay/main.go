// Assay verifies AI-written code. See the README.
package main

import (
	"os"
	"runtime"

	"github.com/assay/assay/services/cmd/assay/internal/gcfloor"
	"github.com/assay/assay/services/internal/cli"
)

func main() {
	code := cli.Main()
	runtime.KeepAlive(gcfloor.Ballast)
	os.Exit(code)
}
