// Package telemetry gives `assay serve` Prometheus metrics and OpenTelemetry traces. Both wrap the
// gRPC calls between services, so no service has code for either.
package telemetry

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/version"
)

// Metrics are the counters of one process.
type Metrics struct {
	registry   *prometheus.Registry
	calls      *prometheus.CounterVec
	seconds    *prometheus.HistogramVec
	inProgress *prometheus.GaugeVec
	refusals   *prometheus.CounterVec
	work       work
}

// NewMetrics returns metrics at zero, with those of the Go runtime and the process.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	create := promauto.With(registry)
	create.NewGauge(prometheus.GaugeOpts{
		Name: "assay_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version.String()},
	}).Set(1)
	return &Metrics{
		registry: registry,
		calls: create.NewCounterVec(prometheus.CounterOpts{
			Name: "assay_calls_total", Help: "gRPC calls that have ended.",
		}, []string{"method", "code"}),
		seconds: create.NewHistogramVec(prometheus.HistogramOpts{
			Name: "assay_call_seconds", Help: "How long gRPC calls took.", Buckets: prometheus.ExponentialBuckets(0.001, 3, 13),
		}, []string{"method"}),
		inProgress: create.NewGaugeVec(prometheus.GaugeOpts{
			Name: "assay_calls_in_progress", Help: "gRPC calls being served.",
		}, []string{"method"}),
		refusals: create.NewCounterVec(prometheus.CounterOpts{
			Name: "assay_refusals_total", Help: "gRPC calls refused for their key, their certificate or a limit.",
		}, []string{"code"}),
		work: newWork(create),
	}
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// ServerOptions measure every call of a server.
func (m *Metrics) ServerOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (reply any, err error) {
			defer m.begin(info.FullMethod)(&err)
			if reply, err = handler(ctx, request); err == nil {
				m.work.count(reply)
			}
			return reply, err
		}),
		grpc.ChainStreamInterceptor(func(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) (err error) {
			method := info.FullMethod
			if server == nil {
				// The caller chose this name, and could make up any number of them.
				method = "unknown"
			}
			defer m.begin(method)(&err)
			return handler(server, countingStream{stream, m.work})
		}),
	}
}

// CountRefusals wraps a guard, whose refusals reach no interceptor.
func (m *Metrics) CountRefusals(admit tap.ServerInHandle) tap.ServerInHandle {
	return func(ctx context.Context, call *tap.Info) (context.Context, error) {
		ctx, err := admit(ctx, call)
		if err != nil {
			m.refusals.WithLabelValues(status.Code(err).String()).Inc()
		}
		return ctx, err
	}
}

func (m *Metrics) begin(method string) (end func(*error)) {
	start, inProgress := time.Now(), m.inProgress.WithLabelValues(method)
	inProgress.Inc()
	return func(err *error) {
		inProgress.Dec()
		m.calls.WithLabelValues(method, rpc.Status(*err).Code().String()).Inc()
		m.seconds.WithLabelValues(method).Observe(time.Since(start).Seconds())
	}
}

type countingStream struct {
	grpc.ServerStream
	work work
}

func (s countingStream) SendMsg(reply any) error {
	s.work.count(reply)
	return s.ServerStream.SendMsg(reply)
}
