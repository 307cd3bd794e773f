package telemetry

import (
	"context"
	"crypto/sha256"
	"net/http"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc/filters"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/stats"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/version"
)

const flushTimeout = 3 * time.Second

// Traces sends a span for each side of every call to a collector.
type Traces struct {
	provider *sdktrace.TracerProvider
}

// NewTraces starts exporting under a service's name.
func NewTraces(cfg config.Tracing, service string) (*Traces, error) {
	exporter, err := otlptracegrpc.New(context.Background(), otlptracegrpc.WithEndpointURL(cfg.Endpoint))
	if err != nil {
		return nil, err
	}
	return &Traces{sdktrace.NewTracerProvider(
		sdktrace.WithBatcher(exporter),
		// Every process decides from the trace's id alone, so a trace is whole or absent.
		sdktrace.WithSampler(sdktrace.TraceIDRatioBased(cfg.Ratio)),
		sdktrace.WithResource(resource.NewSchemaless(
			attribute.String("service.name", service), attribute.String("service.version", version.String()))),
	)}, nil
}

// Close sends the spans that are waiting.
func (t *Traces) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	return t.provider.Shutdown(ctx)
}

// ServerOption traces the calls that a server takes.
func (t *Traces) ServerOption() grpc.ServerOption {
	return grpc.StatsHandler(byRun{otelgrpc.NewServerHandler(t.options()...)})
}

// DialOption traces the calls that a connection makes.
func (t *Traces) DialOption() grpc.DialOption {
	return grpc.WithStatsHandler(byRun{otelgrpc.NewClientHandler(t.options()...)})
}

func (t *Traces) options() []otelgrpc.Option {
	return []otelgrpc.Option{
		otelgrpc.WithTracerProvider(t.provider),
		otelgrpc.WithPropagators(propagation.TraceContext{}),
		otelgrpc.WithFilter(filters.Not(filters.HealthCheck())),
	}
}

// ContinueTrace joins the calls made for an HTTP request to the trace in its traceparent header.
func ContinueTrace(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))))
	})
}

// byRun labels spans with their run. A queued run outlives the request that started it, and may move
// between processes, so its calls join a trace whose id is derived from the run's.
type byRun struct{ stats.Handler }

func (h byRun) TagRPC(ctx context.Context, info *stats.RPCTagInfo) context.Context {
	id := rpc.RunID(ctx)
	if id == "" {
		return h.Handler.TagRPC(ctx, info)
	}
	if !trace.SpanContextFromContext(ctx).IsValid() {
		sum := sha256.Sum256([]byte("assay run " + id))
		ctx = trace.ContextWithRemoteSpanContext(ctx, trace.NewSpanContext(trace.SpanContextConfig{
			TraceID: trace.TraceID(sum[:16]), SpanID: trace.SpanID(sum[16:24]),
		}))
	}
	ctx = h.Handler.TagRPC(ctx, info)
	trace.SpanFromContext(ctx).SetAttributes(attribute.String("assay.run_id", id))
	return ctx
}
