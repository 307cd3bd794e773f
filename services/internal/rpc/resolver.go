package rpc

import (
	"context"
	"net"
	"slices"
	"time"

	"google.golang.org/grpc/resolver"
)

// replicaResolver expands host:port entries to every address behind them, again and again. gRPC's
// DNS resolver asks only after a connection is lost, so it would never find a new replica.
type replicaResolver struct {
	entries []string
	every   time.Duration
	lookup  func(ctx context.Context, host string) ([]string, error)
}

func (*replicaResolver) Scheme() string { return "replicas" }

func (r *replicaResolver) Build(_ resolver.Target, conn resolver.ClientConn, _ resolver.BuildOptions) (resolver.Resolver, error) {
	ctx, cancel := context.WithCancel(context.Background())
	go r.watch(ctx, conn)
	return stopWatching(cancel), nil
}

func (r *replicaResolver) watch(ctx context.Context, conn resolver.ClientConn) {
	known := map[string][]string{}
	var last []string
	for {
		var all []string
		var failure error
		for _, entry := range r.entries {
			// A failed lookup keeps the last answer: the replicas may well outlive the name server.
			if found, err := r.resolve(ctx, entry); err == nil {
				known[entry] = found
			} else {
				failure = err
			}
			all = append(all, known[entry]...)
		}
		slices.Sort(all)
		switch {
		case len(all) == 0:
			conn.ReportError(failure)
		case !slices.Equal(all, last):
			var state resolver.State
			for _, address := range all {
				state.Endpoints = append(state.Endpoints, resolver.Endpoint{Addresses: []resolver.Address{{Addr: address}}})
			}
			if conn.UpdateState(state) == nil {
				last = all
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(r.every):
		}
	}
}

func (r *replicaResolver) resolve(ctx context.Context, entry string) ([]string, error) {
	host, port, err := net.SplitHostPort(entry)
	if err != nil {
		return nil, err
	}
	if host == "" {
		host = "127.0.0.1"
	}
	ips, err := r.lookup(ctx, host)
	addresses := make([]string, len(ips))
	for i, ip := range ips {
		addresses[i] = net.JoinHostPort(ip, port)
	}
	return addresses, err
}

type stopWatching func()

func (stopWatching) ResolveNow(resolver.ResolveNowOptions) {}
func (stop stopWatching) Close()                           { stop() }
