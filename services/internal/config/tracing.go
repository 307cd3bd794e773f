package config

import "net/url"

// Tracing is where OpenTelemetry spans go.
type Tracing struct {
	// Endpoint is the URL of a collector that takes OTLP over gRPC. Empty turns tracing off.
	Endpoint string
	// Ratio is the share of traces that are kept.
	Ratio float64
}

// Tracing reads the settings of tracing.
func (s *Settings) Tracing() (Tracing, error) {
	r := s.Read()
	tracing := Tracing{
		Endpoint: r.String("OTEL_EXPORTER_OTLP_ENDPOINT", ""),
		Ratio:    r.Float("ASSAY_TRACE_RATIO", 1, 0, 1),
	}
	if u, err := url.Parse(tracing.Endpoint); tracing.Endpoint != "" && (err != nil || u.Host == "") {
		r.Failf("OTEL_EXPORTER_OTLP_ENDPOINT must be a URL such as http://127.0.0.1:4317")
	}
	return tracing, r.Err()
}
