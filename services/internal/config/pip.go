package config

import (
	"fmt"
	"os"
)

// pipSettings are those of pip's own variables that work from an env file too.
var pipSettings = []string{"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "PIP_CERT", "PIP_PROXY", "PIP_FIND_LINKS", "PIP_NO_INDEX"}

// exportForPip puts the file's settings for pip in this process's environment, which pip inherits.
func exportForPip(file source) error {
	for _, name := range pipSettings {
		_, exported := os.LookupEnv(name)
		if value, found := file.lookup(name); found && !exported {
			if err := os.Setenv(name, value); err != nil {
				return fmt.Errorf("%s sets %s to what no variable can hold: %w", file.name, name, err)
			}
		}
	}
	return nil
}
