package workshop

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/assay/assay/services/sandbox/internal/jail"
)

const startTimeout = 2 * time.Minute

var errOutOfMemory = fmt.Errorf("%w: the files take more than the limit on memory", ErrFiles)

// A Workshop serves one job at a time. After any error it is destroyed.
type Workshop struct {
	// Python is the version of process 1's interpreter, and Limiter what holds the limits.
	Python, Limiter string
	// Changed says that the last command left the workshop other than Mark found it.
	Changed bool
	// Spent says that the workshop can run nothing more.
	Spent bool

	equipment *Equipment
	spec      Spec
	wire      *wire
	destroy   func() jail.ExitState
}

func start(ctx context.Context, equipment *Equipment, spec Spec) (*Workshop, error) {
	process, err := equipment.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	w := &Workshop{equipment: equipment, spec: spec, wire: newWire(process), destroy: sync.OnceValue(process.Destroy)}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, w.Destroy)()
	kind, greeting, err := w.wire.read()
	if err == nil && kind != frameHello {
		err = fmt.Errorf("a greeting of %q", greeting)
	}
	w.Python, w.Limiter, _ = strings.Cut(string(greeting), " ")
	return w, w.explain(err)
}

// Destroy ends every process of the workshop. Any goroutine may call it.
func (w *Workshop) Destroy() { w.destroy() }

// explain destroys the workshop after an error, and prefers its last words to the error that its death caused.
func (w *Workshop) explain(err error) error {
	if err == nil {
		return nil
	}
	w.Spent = true
	switch state := w.destroy(); {
	case errors.Is(err, ErrFiles):
		return err
	case state.OutOfMemory:
		return errOutOfMemory
	case state.Stderr != "":
		return errors.New(state.Stderr)
	}
	return fmt.Errorf("a workshop failed: %w", err)
}

func (w *Workshop) ask(kind byte, fields []string, body []byte, take func(kind byte, data []byte) error) (state string, err error) {
	if err = w.wire.send(kind, fields, int64(len(body)), bytes.NewReader(body)); err == nil {
		state, err = w.wire.answer(take)
	}
	return state, w.explain(err)
}

// wipe reports whether the workshop is as good as new.
func (w *Workshop) wipe() bool {
	if w.Spent {
		return false
	}
	state, _ := w.ask(requestWipe, nil, nil, func(kind byte, _ []byte) error { return fmt.Errorf("a frame of kind %q", kind) })
	return state == "clean"
}
