//go:build !linux

package native

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"github.com/assay/assay/services/sandbox/internal/workshop"
)

// Open refuses: only Linux has the namespaces.
func Open(context.Context, Config, *zap.Logger) (workshop.Backend, error) {
	return nil, errors.New("it needs Linux")
}

// Cure says how to mend a failure to start a jail.
func Cure() string { return "Use Docker on this system" }
