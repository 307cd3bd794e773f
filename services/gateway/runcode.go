package gateway

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rpc"
)

const (
	// fusionSeconds is SandboxFusion's default for each of its timeouts.
	fusionSeconds = 10
	// fusionSlack is a little under what verl's client allows beyond the two timeouts.
	fusionSlack = 8 * time.Second
	busyPause   = 250 * time.Millisecond
)

// RunCodeRoute adds SandboxFusion's route. verl's client of it tries again only after a 504, and takes any
// other refusal for a wrong answer. So a busy server makes the call wait, and at last answers 504.
func RunCodeRoute(ctx context.Context, mux *runtime.ServeMux, conn *grpc.ClientConn) error {
	return orchestratorv1.RegisterRunCodeServiceHandlerClient(ctx, mux, waitingClient{orchestratorv1.NewRunCodeServiceClient(conn)})
}

type waitingClient struct {
	next orchestratorv1.RunCodeServiceClient
}

func (c waitingClient) RunCode(ctx context.Context, req *orchestratorv1.RunCodeRequest, options ...grpc.CallOption) (*orchestratorv1.RunCodeResponse, error) {
	// A timeout that is out of range must get its refusal, and not end the call first.
	seconds := func(given float64) time.Duration {
		return time.Duration(min(max(cmp.Or(given, fusionSeconds), 0), 3600) * float64(time.Second))
	}
	ctx, cancel := context.WithTimeout(ctx, seconds(req.GetCompileTimeout())+seconds(req.GetRunTimeout())+fusionSlack)
	defer cancel()
	for {
		response, err := c.next.RunCode(ctx, req, options...)
		if code := status.Code(err); code != codes.ResourceExhausted && code != codes.Unavailable {
			return response, err
		}
		select {
		case <-time.After(busyPause + rand.N(busyPause)):
		case <-ctx.Done():
			return nil, status.Error(codes.DeadlineExceeded, rpc.Message(err))
		}
	}
}
