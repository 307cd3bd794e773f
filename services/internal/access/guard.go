package access

import (
	"context"
	"net"
	"slices"
	"strings"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
)

const (
	// Operator names the certificate of a trusted client, which opens every service.
	Operator   = "operator"
	publicRole = "orchestrator"
)

// MayCall is the diagram of the services: whether the holder of one role's certificate may call another.
func MayCall(from, to string) bool {
	switch from {
	case Operator:
		return true
	case "orchestrator":
		return slices.Contains([]string{"generator", "verifier", "judge", "evidence"}, to)
	case "verifier":
		return slices.Contains([]string{"sandbox", "evidence"}, to)
	case "gateway":
		return to == publicRole
	}
	return false
}

// Guard admits or refuses each call to a process's gRPC port.
type Guard struct {
	cfg    config.Access
	limits *limits
}

// NewGuard returns the guard of one process.
func NewGuard(cfg config.Access) *Guard {
	return &Guard{cfg: cfg, limits: newLimits(cfg)}
}

// Admit is a grpc.InTapHandle: it runs on a call's headers, so a refused request is never read.
func (g *Guard) Admit(ctx context.Context, call *tap.Info) (context.Context, error) {
	if strings.HasPrefix(call.FullMethodName, "/grpc.health.v1.Health/") {
		return ctx, nil
	}
	role, holder := rpc.RoleOf(call.FullMethodName), certificateHolder(ctx)
	public := role == publicRole || role == ""
	// The Gateway only carries its users' calls, so its certificate gives them nothing.
	if holder != "" && holder != "gateway" {
		if !MayCall(holder, role) {
			return ctx, status.Errorf(codes.PermissionDenied, "the %s's certificate does not open %s", holder, call.FullMethodName)
		}
		return rpc.WithCaller(ctx, rpc.Caller{Operator: true}), nil
	}

	var caller rpc.Caller
	if len(g.cfg.Keys) > 0 {
		key, err := Keys(g.cfg.Keys).Check(strings.Join(call.Header.Get("authorization"), ","))
		if err != nil {
			return ctx, err
		}
		caller.ID = KeyID(key)
	}
	if call.FullMethodName == orchestratorv1.RunService_CheckSession_FullMethodName {
		return rpc.WithCaller(ctx, caller), nil // It comes with each of a browser's requests, which count already.
	}
	if public {
		return rpc.WithCaller(ctx, caller), g.limits.admit(ctx, caller.ID)
	}
	if len(g.cfg.Keys) > 0 || g.cfg.ServiceCerts != "" {
		return ctx, status.Errorf(codes.PermissionDenied, "only a service certificate opens the %.40s service; a key opens the public API, assay.orchestrator.v1", role)
	}
	return ctx, nil
}

// certificateHolder returns the role named by the caller's verified certificate, if it gave one.
func certificateHolder(ctx context.Context) string {
	client, ok := peer.FromContext(ctx)
	if !ok {
		return ""
	}
	info, ok := client.AuthInfo.(credentials.TLSInfo)
	if !ok || len(info.State.VerifiedChains) == 0 {
		return ""
	}
	for _, name := range info.State.VerifiedChains[0][0].DNSNames {
		if role, ok := strings.CutSuffix(name, serviceDomain); ok {
			return role
		}
	}
	return ""
}

// CheckExposure refuses a port that would let anyone on the network run code. public says whether
// the port offers the public API, which service certificates do not close.
func CheckExposure(cfg config.Access, address *net.TCPAddr, public bool) error {
	switch {
	case address.IP.IsLoopback(), cfg.AllowUnauthenticated, len(cfg.Keys) > 0, !public && cfg.ServiceCerts != "":
		return nil
	case public:
		return status.Errorf(codes.FailedPrecondition, "refusing to listen on %s, beyond loopback, with no API keys: set ASSAY_API_KEYS, or pass --allow-unauthenticated", address)
	}
	return status.Errorf(codes.FailedPrecondition, "refusing to listen on %s, beyond loopback, with no service certificates: run `assay certs DIR` and set ASSAY_SERVICE_CERTS=DIR, or pass --allow-unauthenticated", address)
}
