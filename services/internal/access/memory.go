package access

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/assay/assay/services/internal/rpc"
)

// Working on a request takes several times its size in memory, so large ones take turns.
const (
	largeRequestBytes = 4 << 20
	mostWorkedBytes   = 64 << 20
	mostHeldBytes     = 1 << 30
)

// Turns admits large requests to the public API by their size.
type Turns struct{ held, worked *semaphore.Weighted }

// NewTurns returns the turns of one process.
func NewTurns() *Turns {
	return &Turns{held: semaphore.NewWeighted(mostHeldBytes), worked: semaphore.NewWeighted(mostWorkedBytes)}
}

// Take is a grpc.UnaryServerInterceptor. A stream takes no turn, since it may last for days.
func (t *Turns) Take(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	message, _ := request.(proto.Message)
	if rpc.RoleOf(info.FullMethod) != publicRole {
		return handler(ctx, request)
	}
	size := int64(proto.Size(message))
	if size < largeRequestBytes {
		return handler(ctx, request)
	}
	if !t.held.TryAcquire(size) {
		return nil, rpc.RetryLater(5*time.Second, "the server holds %d MiB of large requests already", mostHeldBytes>>20)
	}
	defer t.held.Release(size)
	share := min(size, mostWorkedBytes)
	if err := t.worked.Acquire(ctx, share); err != nil {
		return nil, rpc.Status(err).Err()
	}
	defer t.worked.Release(share)
	return handler(ctx, request)
}
