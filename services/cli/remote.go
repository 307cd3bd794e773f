package cli

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"github.com/assay/assay/services/internal/access"
	"github.com/assay/assay/services/internal/rpc"
)

// dialServer connects to the system named by --server.
func (a *app) dialServer() (*grpc.ClientConn, error) {
	settings, err := a.settings()
	if err != nil {
		return nil, err
	}
	client, err := settings.Client()
	if err != nil {
		return nil, err
	}
	address, secure, err := parseServer(a.server, client.CA != "")
	if err != nil {
		return nil, err
	}
	options := []grpc.DialOption{grpc.WithChainUnaryInterceptor(explainUnary), grpc.WithChainStreamInterceptor(explainStream)}
	if secure {
		trust, err := access.ClientTLS(client.CA)
		if err != nil {
			return nil, err
		}
		options = append(options, grpc.WithTransportCredentials(credentials.NewTLS(trust)))
	}
	if client.Key != "" {
		options = append(options, grpc.WithPerRPCCredentials(bearer(client.Key)))
	}
	conn, err := rpc.Dial("passthrough:///"+address, options...)
	if err != nil {
		return nil, usageErrorf("--server: %v", err)
	}
	a.onClose(conn.Close)
	return conn, nil
}

// parseServer reads host, host:port or a URL. With no scheme, TLS is on where an authority is set.
func parseServer(text string, haveAuthority bool) (address string, secure bool, err error) {
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.User != nil || strings.Trim(u.Path, "/") != "" {
		return "", false, usageErrorf("--server takes host:port, such as 127.0.0.1:9000, or https://host:port for TLS")
	}
	port := "9000"
	switch u.Scheme {
	case "":
		secure = haveAuthority
	case "https", "grpcs":
		secure, port = true, "443"
	case "http", "grpc":
	default:
		return "", false, usageErrorf("--server can't use %s://; write host:port, or https://host:port for TLS", u.Scheme)
	}
	if u.Port() != "" {
		port = u.Port()
	}
	return net.JoinHostPort(u.Hostname(), port), secure, nil
}

type bearer string

func (key bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(key)}, nil
}

// RequireTransportSecurity is false because a server on loopback has keys but seldom TLS.
func (bearer) RequireTransportSecurity() bool { return false }

func explainUnary(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	return explainUnreachable(invoke(ctx, method, request, reply, conn, options...), conn)
}

func explainStream(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := open(ctx, desc, conn, method, options...)
	return stream, explainUnreachable(err, conn)
}

func explainUnreachable(err error, conn *grpc.ClientConn) error {
	if status.Code(err) != codes.Unavailable || conn.GetState() == connectivity.Ready {
		return err
	}
	return fmt.Errorf("can't reach Assay at %s: %w\nIs `assay serve` running? --server takes its gRPC port (9000 by default), after https:// if it has TLS",
		strings.TrimPrefix(conn.Target(), "passthrough:///"), err)
}
