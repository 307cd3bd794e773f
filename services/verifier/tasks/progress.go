package tasks

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/assay/assay/services/internal/userfile"
)

// meter says how far a download or a reading is.
type meter struct {
	activity string
	total    int64
	done     atomic.Int64
}

type meterKey struct{}

// withMeter returns a context whose work shows its latest meter.
func withMeter(ctx context.Context) (context.Context, *atomic.Pointer[meter]) {
	latest := &atomic.Pointer[meter]{}
	return context.WithValue(ctx, meterKey{}, latest), latest
}

// begin starts an activity of total bytes.
func begin(ctx context.Context, activity string, total int64) *meter {
	m := &meter{activity: activity, total: total}
	if latest, ok := ctx.Value(meterKey{}).(*atomic.Pointer[meter]); ok {
		latest.Store(m)
	}
	return m
}

// watch counts what is read of a source.
func (m *meter) watch(source userfile.Source) userfile.Source {
	source.Content = meteredReader{source.Content, m}
	return source
}

type meteredReader struct {
	io.ReaderAt
	meter *meter
}

func (r meteredReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.ReaderAt.ReadAt(p, offset)
	r.meter.done.Add(int64(n))
	return n, err
}
