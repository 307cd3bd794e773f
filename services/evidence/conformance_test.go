package evidence_test

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/evidence"
	"github.com/assay/assay/services/internal/database"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/testing/pgtest"
)

// conformance is what every engine must do. Each case gets an empty database.
var conformance = map[string]func(*testing.T, *record){
	"a run reads back as written":           testRoundTrip,
	"the first event under a key stands":    testIdempotentAppend,
	"an idempotency key makes one run":      testIdempotentCreate,
	"a finished run takes no events":        testFinished,
	"any text is kept":                      testAwkwardText,
	"events are read by span, type and key": testReadSpans,
	"runs are filtered and paged":           testList,
	"blobs and names":                       testBlobs,
	"a large blob is kept in parts":         testLargeBlob,
	"leases":                                testLeases,
	"following":                             testFollow,
	"replicas write at once":                testReplicas,
	"killed processes leave a whole record": testKilledWriters,
	"the database refuses changes":          testAppendOnly,
	"a forced change is found":              testTampering,
	"a newer format is refused":             testNewerFormat,
	"pruning":                               testPrune,
	"prune and backup while serving":        testUpkeepWhileServing,
}

func TestConformance(t *testing.T) {
	if url := os.Getenv(writerEnv); url != "" {
		writeUntilKilled(t, url)
		return
	}
	onEachEngine(t, func(t *testing.T, newDatabase func(testing.TB) string) {
		for name, test := range conformance {
			t.Run(name, func(t *testing.T) { test(t, open(t, newDatabase(t))) })
		}
	})
}

func onEachEngine(t *testing.T, test func(t *testing.T, newDatabase func(testing.TB) string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, newSQLite) })
	t.Run("postgresql", func(t *testing.T) { test(t, pgtest.Shared(t).NewDatabase) })
}

func newSQLite(t testing.TB) string {
	return "sqlite:" + filepath.Join(t.TempDir(), "odd #1 100%", "assay.db")
}

const (
	queued    = corev1.RunState_RUN_STATE_QUEUED
	running   = corev1.RunState_RUN_STATE_RUNNING
	paused    = corev1.RunState_RUN_STATE_PAUSED
	completed = corev1.RunState_RUN_STATE_COMPLETED
	failed    = corev1.RunState_RUN_STATE_FAILED
	cancelled = corev1.RunState_RUN_STATE_CANCELLED
)

// record is one replica of the service, reached over gRPC.
type record struct {
	evidencev1.EvidenceServiceClient

	t      testing.TB
	url    string
	server *evidence.Server
}

func open(t testing.TB, url string) *record {
	server, err := evidence.New(evidence.Config{Database: database.Config{URL: url}}, zap.NewNop())
	require.NoError(t, err)
	listener, grpcServer := bufconn.Listen(1<<20), rpc.NewServer(zap.NewNop())
	evidencev1.RegisterEvidenceServiceServer(grpcServer, server)
	go func() { _ = grpcServer.Serve(listener) }()
	conn, err := grpc.NewClient("passthrough:///evidence", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, conn.Close())
		grpcServer.GracefulStop()
		assert.NoError(t, server.Close())
	})
	return &record{EvidenceServiceClient: evidencev1.NewEvidenceServiceClient(conn), t: t, url: url, server: server}
}

// sql reaches the tables behind the service's back.
func (r *record) sql() *sql.DB {
	db, err := database.Open(database.Config{URL: r.url})
	require.NoError(r.t, err)
	r.t.Cleanup(func() { assert.NoError(r.t, db.Close()) })
	return db.Writer()
}

func step(key string) *evidencev1.NewEvent {
	return &evidencev1.NewEvent{Key: key, Type: "test.Step", Payload: []byte(`{"step":"` + key + `"}`)}
}

func become(state corev1.RunState) *evidencev1.NewEvent {
	return &evidencev1.NewEvent{Key: state.String(), Type: "test.Status", Status: &corev1.RunStatus{State: state}}
}

func batch(events ...*evidencev1.NewEvent) []*evidencev1.NewEvent { return events }

func (r *record) create(req *evidencev1.CreateRunRequest) *evidencev1.Run {
	r.t.Helper()
	res, err := r.CreateRun(r.t.Context(), req)
	require.NoError(r.t, err)
	return res.GetRun()
}

func (r *record) start(events ...*evidencev1.NewEvent) string {
	r.t.Helper()
	return r.create(&evidencev1.CreateRunRequest{Kind: "check", Events: events}).GetId()
}

func (r *record) add(id string, events ...*evidencev1.NewEvent) *evidencev1.AppendResponse {
	r.t.Helper()
	res, err := r.Append(r.t.Context(), &evidencev1.AppendRequest{RunId: id, Events: events})
	require.NoError(r.t, err)
	return res
}

func (r *record) read(req *evidencev1.ReadEventsRequest) []*evidencev1.Event {
	r.t.Helper()
	stream, err := r.ReadEvents(r.t.Context(), req)
	require.NoError(r.t, err)
	var events []*evidencev1.Event
	for {
		res, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return events
		}
		require.NoError(r.t, err)
		events = append(events, res.GetEvents()...)
	}
}

func (r *record) events(id string) []*evidencev1.Event {
	r.t.Helper()
	return r.read(&evidencev1.ReadEventsRequest{RunId: id})
}

// list reads every page, in pages small enough that there are several.
func (r *record) list(filter *evidencev1.RunFilter) (runs []*evidencev1.Run) {
	r.t.Helper()
	req := &evidencev1.ListRunsRequest{Filter: filter, PageSize: 2}
	for {
		res, err := r.ListRuns(r.t.Context(), req)
		require.NoError(r.t, err)
		runs = append(runs, res.GetRuns()...)
		if req.PageToken = res.GetNextPageToken(); req.GetPageToken() == "" {
			return runs
		}
	}
}

func (r *record) breaks(id string) []*evidencev1.ChainBreak {
	r.t.Helper()
	res, err := r.CheckChain(r.t.Context(), &evidencev1.CheckChainRequest{Run: &evidencev1.Run{Id: id}})
	require.NoError(r.t, err)
	return res.GetBreaks()
}

func (r *record) put(content string) string {
	r.t.Helper()
	res, err := r.PutBlobs(r.t.Context(), &evidencev1.PutBlobsRequest{Blobs: [][]byte{[]byte(content)}})
	require.NoError(r.t, err)
	return res.GetHashes()[0]
}

func (r *record) name(name, hash string) {
	r.t.Helper()
	_, err := r.SetName(r.t.Context(), &evidencev1.SetNameRequest{Name: &evidencev1.Name{Name: name, Hash: hash}})
	require.NoError(r.t, err)
}

func (r *record) names(prefix string) []*evidencev1.Name {
	r.t.Helper()
	res, err := r.ListNames(r.t.Context(), &evidencev1.ListNamesRequest{Prefix: prefix})
	require.NoError(r.t, err)
	return res.GetNames()
}

func requireCode(t testing.TB, code codes.Code, err error) {
	t.Helper()
	require.Equal(t, code, status.Code(err), "%v", err)
}

func pluck[T, F any](items []T, field func(T) F) (fields []F) {
	for _, item := range items {
		fields = append(fields, field(item))
	}
	return fields
}

func keys(events []*evidencev1.Event) []string { return pluck(events, (*evidencev1.Event).GetKey) }

func ids(runs []*evidencev1.Run) []string { return pluck(runs, (*evidencev1.Run).GetId) }
