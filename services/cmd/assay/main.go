// Assay verifies AI-written code. See the README.
package main

import (
	"os"
	"runtime"

	"github.com/assay/assay/services/cli"
	"github.com/assay/assay/services/cmd/assay/internal/gcfloor"
)

func main() {
	code := cli.Main()
	runtime.KeepAlive(gcfloor.Ballast)
	os.Exit(code)
}
