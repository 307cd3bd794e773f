// Package gateway serves the public API as REST, and the pages. It has no logic of its own: every
// route becomes a gRPC call, so REST passes the same interceptors as gRPC.
package gateway

import (
	"context"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protojson"
)

// Routes adds the routes of one gRPC service. It is a generated Register…Handler.
type Routes func(context.Context, *runtime.ServeMux, *grpc.ClientConn) error

// Config is what a Gateway serves.
type Config struct {
	Routes []Routes
	// Pages answers every GET that is not a route.
	Pages http.Handler
}

// New returns the Gateway's handler, which calls the public API over conn.
func New(cfg Config, conn *grpc.ClientConn) (http.Handler, error) {
	mux := runtime.NewServeMux(
		// Unknown fields are refused: dropping a misspelt option would silently change a verdict.
		runtime.WithMarshalerOption(runtime.MIMEWildcard, &runtime.HTTPBodyMarshaler{Marshaler: &runtime.JSONPb{
			MarshalOptions: protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true},
		}}),
		runtime.WithUnescapingMode(runtime.UnescapingModeAllExceptReserved),
		runtime.WithDisablePathLengthFallback(),
		runtime.WithRoutingErrorHandler(cfg.unrouted),
	)
	for _, add := range cfg.Routes {
		if err := add(context.Background(), mux, conn); err != nil {
			return nil, err
		}
	}
	return mux, nil
}

func (cfg Config) unrouted(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, r *http.Request, code int) {
	switch {
	case code == http.StatusMethodNotAllowed:
		refuse(w, code, codes.Unimplemented, "%.20s is not a method of %.200s", r.Method, r.URL.Path)
	case code != http.StatusNotFound:
		refuse(w, code, codes.InvalidArgument, "the path is malformed")
	case cfg.Pages != nil && !isAPI(r) && (r.Method == http.MethodGet || r.Method == http.MethodHead):
		cfg.Pages.ServeHTTP(w, r)
	default:
		refuse(w, code, codes.NotFound, "there is no route %.200s; /openapi.json lists them", r.URL.Path)
	}
}
