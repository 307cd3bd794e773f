//go:build long

package orchestrator_test

import (
	"fmt"
	"testing"
)

func TestNoOutageChangesAFigureInManyShapes(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { checkOutages(t, seed) })
	}
}
