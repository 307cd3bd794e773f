package mesh_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/mesh/meshtest"
)

func TestEachKeyHasItsOwnRate(t *testing.T) {
	system := meshtest.Listen(t, config.Values{"ASSAY_API_KEYS": "busy,calm", "ASSAY_RATE_LIMIT": "1"})
	var got reply
	for i := 0; i < 1000 && got.code != http.StatusTooManyRequests; i++ {
		got = request(t, http.DefaultClient, system.URL, "GET /v1/runs", "busy")
	}
	require.Equal(t, http.StatusTooManyRequests, got.code)
	assert.Equal(t, "1", got.header.Get("Retry-After"))
	assert.Contains(t, got.body, "ASSAY_RATE_LIMIT")
	assert.Equal(t, http.StatusOK, request(t, http.DefaultClient, system.URL, "GET /v1/runs", "calm").code)

	metrics := request(t, http.DefaultClient, system.URL, "GET /metrics", "calm").body
	assert.Contains(t, metrics, `assay_refusals_total{code="ResourceExhausted"} 1`)
	assert.Contains(t, metrics, `assay_calls_total{code="OK",method="`+evidenceRuns+`"}`)
}

func TestCallsInProgressAndSizeAreBounded(t *testing.T) {
	system := meshtest.Listen(t, config.Values{"ASSAY_MAX_CALLS": "1", "ASSAY_MAX_REQUEST_MIB": "1"})
	conn := dial(t, system.Address, nil)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	held, err := reflectionv1.NewServerReflectionClient(conn).ServerReflectionInfo(ctx)
	require.NoError(t, err)
	require.NoError(t, held.Send(&reflectionv1.ServerReflectionRequest{MessageRequest: &reflectionv1.ServerReflectionRequest_ListServices{}}))
	listed, err := held.Recv()
	require.NoError(t, err)
	assert.Contains(t, listed.String(), "assay.evidence.v1.EvidenceService")

	err = invoke(t, conn, listRuns, "")
	assert.Equal(t, codes.ResourceExhausted, status.Code(err))
	delay, _ := rpc.RetryDelay(err)
	assert.Equal(t, time.Second, delay)
	assert.NoError(t, invoke(t, conn, healthCheck, ""))

	hangUp()
	require.Eventually(t, func() bool {
		_, err := orchestratorv1.NewRunServiceClient(conn).GetRun(t.Context(), &orchestratorv1.GetRunRequest{RunId: strings.Repeat("x", 1<<20)})
		return strings.Contains(rpc.Message(err), "larger than max")
	}, time.Minute, time.Millisecond)
}
