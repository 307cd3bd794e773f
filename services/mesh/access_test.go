package mesh_test

import (
	"crypto/tls"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/assay/assay/services/internal/access"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/mesh"
	"github.com/assay/assay/services/mesh/meshtest"
)

const (
	listRuns     = "/assay.orchestrator.v1.RunService/ListRuns"
	evidenceRuns = "/assay.evidence.v1.EvidenceService/ListRuns"
	healthCheck  = "/grpc.health.v1.Health/Check"
)

// everyMethod lists Assay's RPCs, and those of reflection, from their descriptors.
func everyMethod() map[string]protoreflect.MethodDescriptor {
	methods := map[string]protoreflect.MethodDescriptor{}
	protoregistry.GlobalFiles.RangeFiles(func(file protoreflect.FileDescriptor) bool {
		if name := string(file.Package()); strings.HasPrefix(name, "assay.") || strings.HasPrefix(name, "grpc.reflection.") {
			for i := range file.Services().Len() {
				service := file.Services().Get(i)
				for j := range service.Methods().Len() {
					methods["/"+string(service.FullName())+"/"+string(service.Methods().Get(j).Name())] = service.Methods().Get(j)
				}
			}
		}
		return true
	})
	return methods
}

// everyRoute lists the REST routes, as "VERB /path", from the same descriptors.
func everyRoute() []string {
	var routes []string
	for _, method := range everyMethod() {
		rule, _ := proto.GetExtension(method.Options(), annotations.E_Http).(*annotations.HttpRule)
		for _, binding := range append(rule.GetAdditionalBindings(), rule) {
			for verb, path := range map[string]string{
				"GET": binding.GetGet(), "POST": binding.GetPost(), "PUT": binding.GetPut(), "PATCH": binding.GetPatch(), "DELETE": binding.GetDelete(),
			} {
				if path != "" {
					routes = append(routes, verb+" "+regexp.MustCompile(`\{.*?\}`).ReplaceAllString(path, "1"))
				}
			}
		}
	}
	return routes
}

func dial(t *testing.T, address string, secure *tls.Config) *grpc.ClientConn {
	var options []grpc.DialOption
	if secure != nil {
		options = append(options, grpc.WithTransportCredentials(credentials.NewTLS(secure)))
	}
	conn, err := rpc.Dial(address, options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, conn.Close()) })
	return conn
}

// invoke sends an empty request, which is well-formed for any method.
func invoke(t *testing.T, conn *grpc.ClientConn, method, key string) error {
	ctx := t.Context()
	if key != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+key)
	}
	return conn.Invoke(ctx, method, &emptypb.Empty{}, &emptypb.Empty{})
}

type reply struct {
	code   int
	header http.Header
	body   string
}

func request(t *testing.T, client *http.Client, base, route, key string) reply {
	verb, path, _ := strings.Cut(route, " ")
	r, err := http.NewRequestWithContext(t.Context(), verb, base+path, nil)
	require.NoError(t, err)
	if key != "" {
		r.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := client.Do(r)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return reply{response.StatusCode, response.Header, string(body)}
}

func TestEveryRouteAndRPCNeedsAKey(t *testing.T) {
	system := meshtest.Serve(t, config.Values{"ASSAY_API_KEYS": "first, second"})
	conn := dial(t, system.Address, nil)
	methods, routes := everyMethod(), everyRoute()
	require.Contains(t, methods, evidenceRuns)
	require.Contains(t, routes, "POST /v1/runs/1/cancel")
	routes = append(routes, "GET /", "GET /docs", "GET /metrics", "GET /openapi.json", "GET /session", "POST /signout", "GET /no/such/route")
	t.Logf("%d RPCs and %d routes", len(methods), len(routes))

	for _, key := range []string{"", "wrong"} {
		for method := range methods {
			assert.Equal(t, codes.Unauthenticated, status.Code(invoke(t, conn, method, key)), method)
		}
		for _, route := range routes {
			assert.Equal(t, http.StatusUnauthorized, request(t, http.DefaultClient, system.URL, route, key).code, route)
		}
		assert.NoError(t, invoke(t, conn, healthCheck, key))
		assert.Equal(t, http.StatusOK, request(t, http.DefaultClient, system.URL, "GET /healthz", key).code)
	}

	assert.NoError(t, invoke(t, conn, listRuns, "first"))
	assert.Equal(t, http.StatusOK, request(t, http.DefaultClient, system.URL, "GET /v1/runs", "second").code)
	for method := range methods {
		if role := rpc.RoleOf(method); role != "orchestrator" && role != "" {
			assert.Equal(t, codes.PermissionDenied, status.Code(invoke(t, conn, method, "first")), method)
		}
	}
}

func writeCertificates(t *testing.T) string {
	dir, holders := t.TempDir(), []string{access.Operator}
	for _, role := range mesh.Roles() {
		holders = append(holders, string(role))
	}
	require.NoError(t, access.WriteCertificates(dir, holders, nil, time.Now().Add(time.Hour)))
	return dir
}

func TestMutualTLSBetweenProcesses(t *testing.T) {
	certs := writeCertificates(t)
	values := config.Values{
		"ASSAY_HOME": t.TempDir(), "ASSAY_API_KEYS": "key", "ASSAY_SERVICE_CERTS": certs,
		"ASSAY_TLS_CERT": filepath.Join(certs, "public.crt"), "ASSAY_TLS_KEY": filepath.Join(certs, "public.key"),
	}
	evidence := meshtest.Listen(t, values, mesh.Judge, mesh.Evidence)
	values["ASSAY_EVIDENCE_ADDR"] = evidence.Address
	orchestrator := meshtest.Listen(t, values, mesh.Orchestrator)
	values["ASSAY_ORCHESTRATOR_ADDR"] = orchestrator.Address
	gateway := meshtest.Listen(t, values, mesh.Gateway)

	public, err := access.ClientTLS(filepath.Join(certs, "ca.crt"))
	require.NoError(t, err)
	browser := &http.Client{Transport: &http.Transport{TLSClientConfig: public.Clone(), DisableKeepAlives: true}}
	got := request(t, browser, gateway.URL, "GET /v1/runs", "key")
	assert.Equal(t, http.StatusOK, got.code, got.body)
	assert.NoError(t, invoke(t, dial(t, orchestrator.Address, public), listRuns, "key"))
	assert.Equal(t, codes.Unavailable, status.Code(invoke(t, dial(t, orchestrator.Address, nil), listRuns, "key")), "plain text")
	assert.Equal(t, codes.PermissionDenied, status.Code(invoke(t, dial(t, evidence.Address, public), evidenceRuns, "key")))

	as := func(holder, role, address string) *grpc.ClientConn {
		secure, err := access.ServiceClientTLS(certs, holder, role)
		require.NoError(t, err)
		return dial(t, address, secure)
	}
	for holder, want := range map[string]codes.Code{
		"operator": codes.OK, "orchestrator": codes.OK, "verifier": codes.OK,
		"generator": codes.PermissionDenied, "sandbox": codes.PermissionDenied, "judge": codes.PermissionDenied,
		"gateway": codes.Unauthenticated,
	} {
		assert.Equal(t, want, status.Code(invoke(t, as(holder, "evidence", evidence.Address), evidenceRuns, "")), holder)
	}
	assert.Equal(t, codes.Unauthenticated, status.Code(invoke(t, as("gateway", "orchestrator", orchestrator.Address), listRuns, "")))

	stranger, err := access.ServiceClientTLS(writeCertificates(t), "operator", "evidence")
	require.NoError(t, err)
	stranger.RootCAs = public.RootCAs
	assert.Equal(t, codes.Unavailable, status.Code(invoke(t, dial(t, evidence.Address, stranger), evidenceRuns, "")), "another authority")
}
