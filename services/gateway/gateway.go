// Package gateway serves the public API as REST, and the pages. It has no logic of its own: every
// route becomes a gRPC call, so REST passes the same interceptors as gRPC.
package gateway

import (
	"context"
	"net/http"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/assay/assay/gen/openapi"
	"github.com/assay/assay/services/internal/access"
)

// Routes adds the routes of one gRPC service. It is a generated Register…Handler.
type Routes func(context.Context, *runtime.ServeMux, *grpc.ClientConn) error

// Config is what an HTTP port serves, and to whom.
type Config struct {
	// Ready is what /healthz reports.
	Ready   func() error
	Metrics http.Handler
	// Routes is empty on the port of a process that is not the Gateway.
	Routes []Routes
	// Pages answers every GET that is not a route.
	Pages http.Handler

	Keys access.Keys
	// Loopback says that the port is bound to this machine alone.
	Loopback bool
	// AllowedHosts are names that requests may use besides localhost.
	AllowedHosts    []string
	MaxRequestBytes int
}

// New returns the handler of an HTTP port. Its routes call the public API over conn.
func New(cfg Config, conn *grpc.ClientConn) (http.Handler, error) {
	useStrictQueries()
	api := runtime.NewServeMux(
		// Unknown fields are refused: dropping a misspelt option would silently change a verdict.
		runtime.WithMarshalerOption(runtime.MIMEWildcard, &runtime.HTTPBodyMarshaler{Marshaler: &runtime.JSONPb{
			MarshalOptions: protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true},
		}}),
		runtime.WithUnescapingMode(runtime.UnescapingModeAllExceptReserved),
		runtime.WithDisablePathLengthFallback(),
		// Authorization is passed on regardless. No other header means anything to the services.
		runtime.WithIncomingHeaderMatcher(noHeader),
		runtime.WithOutgoingHeaderMatcher(noHeader),
		runtime.WithErrorHandler(writeError),
		runtime.WithRoutingErrorHandler(cfg.unrouted),
	)
	for _, add := range cfg.Routes {
		if err := add(context.Background(), api, conn); err != nil {
			return nil, err
		}
	}

	visitors := sessions{Config: cfg, api: orchestratorv1.NewRunServiceClient(conn)}
	keyed := http.NewServeMux()
	keyed.Handle("/", readJSON(cfg.MaxRequestBytes, api))
	keyed.Handle("GET /metrics", cfg.Metrics)
	keyed.HandleFunc("GET /openapi.json", serveOpenAPI)
	keyed.HandleFunc("GET /session", visitors.describe)
	keyed.HandleFunc("POST /signout", visitors.signOut)

	site := http.NewServeMux()
	site.Handle("/", visitors.requireKey(keyed))
	site.Handle("POST /signin", readJSON(maxSignInBytes, http.HandlerFunc(visitors.signIn)))
	if cfg.Pages != nil {
		site.Handle("GET /signin", cfg.Pages)
		site.Handle("GET /signin/", cfg.Pages)
	}

	port := http.NewServeMux()
	port.Handle("/", cfg.requireOwnSite(site))
	port.HandleFunc("GET /healthz", cfg.health)
	return port, nil
}

func noHeader(string) (string, bool) { return "", false }

func (cfg Config) health(w http.ResponseWriter, _ *http.Request) {
	if err := cfg.Ready(); err != nil {
		refuse(w, http.StatusServiceUnavailable, codes.Unavailable, "%v", err)
		return
	}
	writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
}

func serveOpenAPI(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, openapi.Document())
}

func (cfg Config) unrouted(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, r *http.Request, code int) {
	switch {
	case code == http.StatusMethodNotAllowed:
		refuse(w, code, codes.Unimplemented, "%.20s is not a method of %.200s", r.Method, r.URL.Path)
	case code != http.StatusNotFound:
		refuse(w, code, codes.InvalidArgument, "the path is malformed")
	case cfg.Pages != nil && mayBePage(r):
		cfg.Pages.ServeHTTP(w, r)
	default:
		refuse(w, code, codes.NotFound, "there is no route %.200s; /openapi.json lists them", r.URL.Path)
	}
}
