package telemetry

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// work counts what the services did, from the replies that they send.
type work struct {
	executions *prometheus.CounterVec
	safety     *prometheus.CounterVec
	tokens     *prometheus.CounterVec
}

func newWork(create promauto.Factory) work {
	return work{
		executions: create.NewCounterVec(prometheus.CounterOpts{
			Name: "assay_executions_total", Help: "Candidates run against a suite, by why they did not pass.",
		}, []string{"cause"}),
		safety: create.NewCounterVec(prometheus.CounterOpts{
			Name: "assay_safety_events_total", Help: "Attempts that the sandbox blocked, and limits that were hit.",
		}, []string{"kind"}),
		tokens: create.NewCounterVec(prometheus.CounterOpts{
			Name: "assay_model_tokens_total", Help: "Tokens of model calls.",
		}, []string{"kind"}),
	}
}

func (w work) count(reply any) {
	switch reply := reply.(type) {
	case *verifierv1.VerifyResponse:
		cause := "none"
		if c := reply.GetExecution().GetCause(); c != corev1.Cause_CAUSE_UNSPECIFIED {
			cause = strings.ToLower(strings.TrimPrefix(c.String(), "CAUSE_"))
		}
		w.executions.WithLabelValues(cause).Inc()
		for _, event := range reply.GetExecution().GetSafetyEvents() {
			w.safety.WithLabelValues(event.GetKind()).Inc()
		}
	case *generatorv1.GenerateResponse:
		// The counts come from the model's endpoint, and a counter panics at a negative one.
		w.tokens.WithLabelValues("prompt").Add(float64(max(reply.GetUsage().GetPromptTokens(), 0)))
		w.tokens.WithLabelValues("completion").Add(float64(max(reply.GetUsage().GetCompletionTokens(), 0)))
	}
}
