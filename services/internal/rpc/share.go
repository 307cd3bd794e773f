package rpc

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
)

const shareHeader = "assay-share"

// Share returns the id of the API key whose call led to this work, or "" where there is none. It
// follows every call that is made on the way, so that the Sandbox can give each key its share.
func Share(ctx context.Context) string {
	method, _ := grpc.Method(ctx)
	// A caller of the public API is who its key says, whatever header it sends.
	if shares := metadata.ValueFromIncomingContext(ctx, shareHeader); len(shares) > 0 && RoleOf(method) != "orchestrator" {
		return shares[0]
	}
	return CallerOf(ctx).ID
}

func sendShare(ctx context.Context) context.Context {
	if share := Share(ctx); share != "" {
		return metadata.AppendToOutgoingContext(ctx, shareHeader, share)
	}
	return ctx
}
