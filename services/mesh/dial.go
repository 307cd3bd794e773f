package mesh

import (
	"context"
	"net"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/test/bufconn"

	"github.com/assay/assay/services/internal/access"
	"github.com/assay/assay/services/internal/rpc"
)

const memoryPipeBytes = 128 << 10

func (s *System) dialMemory(pipe *bufconn.Listener) (*grpc.ClientConn, error) {
	dialer := grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return pipe.DialContext(ctx) })
	conn, err := rpc.Dial("passthrough:///memory", append(slices.Concat(s.dialOptions, rpc.Lending()), dialer)...)
	if err != nil {
		return nil, err
	}
	s.onClose(conn.Close)
	return conn, nil
}

// dialReplicas connects the roles in this process to one that runs elsewhere.
func (s *System) dialReplicas(local []Role, to Role) (*grpc.ClientConn, error) {
	addresses := s.mesh.Addresses[string(to)]
	if len(addresses) == 0 {
		addresses = []string{to.DefaultAddress()}
	}
	options := slices.Clone(s.dialOptions)
	if s.access.ServiceCerts != "" {
		// Where no role here may make the call, any certificate will do to be told so.
		from := local[max(0, slices.IndexFunc(local, func(r Role) bool { return access.MayCall(string(r), string(to)) }))]
		secure, err := access.ServiceClientTLS(s.access.ServiceCerts, string(from), string(to))
		if err != nil {
			return nil, err
		}
		options = append(options, grpc.WithTransportCredentials(credentials.NewTLS(secure)))
	}
	replicas, err := rpc.DialReplicas(string(to), addresses, s.mesh.PeerWait, options...)
	if err != nil {
		return nil, err
	}
	s.onClose(replicas.Close)
	return replicas.Conn, nil
}
