package mesh_test

import (
	"context"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collectorv1 "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/mesh"
	"github.com/assay/assay/services/mesh/meshtest"
)

func TestABadSettingStopsServeButOnlyItsOwnCallsInACommand(t *testing.T) {
	values := config.Values{"LLM_MAX_TOKENS": "many"}
	_, err := mesh.Start(meshtest.Settings(t, values).ForServing(), zap.NewNop(), mesh.Roles())
	require.ErrorContains(t, err, "LLM_MAX_TOKENS")

	system := meshtest.Start(t, values)
	require.NoError(t, invoke(t, system.API(), listRuns, ""))
	err = invoke(t, system.Conn(mesh.Generator), "/assay.generator.v1.GeneratorService/Generate", "")
	assert.Equal(t, codes.FailedPrecondition, status.Code(err))
	assert.ErrorContains(t, err, "LLM_MAX_TOKENS")
}

func TestDatabaseThatIsDownIsNamedAcrossProcesses(t *testing.T) {
	values := config.Values{"ASSAY_DATABASE_URL": "postgres://assay:hunter2@/assay?host=" + t.TempDir()}
	evidence := meshtest.Listen(t, values, mesh.Evidence)
	front := meshtest.Listen(t, config.Values{"ASSAY_EVIDENCE_ADDR": evidence.Address}, mesh.Gateway, mesh.Orchestrator)

	got := request(t, http.DefaultClient, front.URL, "GET /v1/runs", "")
	assert.Equal(t, http.StatusServiceUnavailable, got.code)
	assert.Contains(t, got.body, "database")
	assert.NotContains(t, got.body, "hunter2")
	assert.NotEmpty(t, got.header.Get("Retry-After"))
	assert.Equal(t, http.StatusServiceUnavailable, request(t, http.DefaultClient, evidence.URL, "GET /healthz", "").code)
}

func TestCloseLeavesNothingRunning(t *testing.T) {
	before := goleak.IgnoreCurrent()
	system := meshtest.Serve(t, nil)
	require.Equal(t, http.StatusOK, request(t, http.DefaultClient, system.URL, "GET /v1/runs", "").code)
	require.NoError(t, system.Close())
	goleak.VerifyNone(t, before)
}

// collector keeps the names of the services and spans in each trace.
type collector struct {
	collectorv1.UnimplementedTraceServiceServer
	mu     sync.Mutex
	traces map[string][]string
}

func (c *collector) Export(_ context.Context, request *collectorv1.ExportTraceServiceRequest) (*collectorv1.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range request.GetResourceSpans() {
		service := resource.GetResource().GetAttributes()[0].GetValue().GetStringValue()
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				c.traces[string(span.GetTraceId())] = append(c.traces[string(span.GetTraceId())], service+" /"+span.GetName())
			}
		}
	}
	return &collectorv1.ExportTraceServiceResponse{}, nil
}

// together returns the largest number of these spans that share one trace.
func (c *collector) together(spans ...string) (most int) {
	for _, trace := range c.traces {
		found := 0
		for _, span := range spans {
			if slices.Contains(trace, span) {
				found++
			}
		}
		most = max(most, found)
	}
	return most
}

func TestTracesCrossProcesses(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	spans, server := &collector{traces: map[string][]string{}}, grpc.NewServer()
	collectorv1.RegisterTraceServiceServer(server, spans)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	values := config.Values{"ASSAY_HOME": t.TempDir(), "OTEL_EXPORTER_OTLP_ENDPOINT": "http://" + listener.Addr().String()}
	evidence := meshtest.Serve(t, values, mesh.Evidence)
	values["ASSAY_EVIDENCE_ADDR"] = evidence.Address
	orchestrator := meshtest.Serve(t, values, mesh.Orchestrator)
	values["ASSAY_ORCHESTRATOR_ADDR"] = orchestrator.Address
	gateway := meshtest.Serve(t, values, mesh.Gateway)

	require.Equal(t, http.StatusOK, request(t, http.DefaultClient, gateway.URL, "GET /v1/runs", "").code)
	const listNames = "/assay.evidence.v1.EvidenceService/ListNames"
	for _, method := range []string{evidenceRuns, listNames} {
		require.NoError(t, orchestrator.Conn(mesh.Evidence).Invoke(rpc.WithRunID(t.Context(), "r1"), method, &emptypb.Empty{}, &emptypb.Empty{}))
	}
	for _, system := range []*meshtest.System{gateway, orchestrator, evidence} {
		require.NoError(t, system.Close())
	}
	server.GracefulStop()

	assert.Equal(t, 3, spans.together("assay-gateway "+listRuns, "assay-orchestrator "+listRuns, "assay-evidence "+evidenceRuns))
	assert.Equal(t, 2, spans.together("assay-evidence "+evidenceRuns, "assay-evidence "+listNames), "a run's calls share a trace")
}
