package engine

import (
	"fmt"
	"math"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

// meter counts a run's use against its budget, and against those of its ancestors.
type meter struct {
	parent *meter
	budget *orchestratorv1.Budget
	// byRecord says that time is read from the clock. Otherwise it is elapsed time, as for a run of the
	// first rules and one that ends with its caller: that of earlier attempts, and that since this one began.
	byRecord bool
	before   time.Duration
	since    time.Time

	mu    sync.Mutex
	spent corev1.Usage
	clock clock
	// costUnknown says that spent lacks the cost of some call.
	costUnknown bool
	// inFlight counts against the budget of calls, so that calls made side by side can't pass it.
	inFlight int32
	// unpriced is a model that has answered and has no price, so that a budget of money can't bind.
	unpriced string
}

// reserve allows one model call, which the caller must settle.
func (m *meter) reserve() error {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if limit := m.reached(); limit != "" {
		return &pause{cause: "the budget of " + limit + " is spent", spent: m}
	}
	if m.unpriced != "" && m.budget.GetCostUsd() > 0 {
		return Pause("the run has a budget of money, but %q has no price: add it to the file that ASSAY_PRICES names", m.unpriced)
	}
	if err := m.parent.reserve(); err != nil {
		return err
	}
	m.inFlight++
	return nil
}

func (m *meter) reached() string {
	b := m.budget
	switch {
	case b.GetCalls() > 0 && m.spent.GetCalls()+m.inFlight >= b.GetCalls():
		return fmt.Sprintf("%d calls", b.GetCalls())
	case b.GetTokens() > 0 && int64(m.spent.GetPromptTokens())+int64(m.spent.GetCompletionTokens()) >= int64(b.GetTokens()):
		return fmt.Sprintf("%d tokens", b.GetTokens())
	case b.GetCostUsd() > 0 && m.spent.GetCostUsd() >= b.GetCostUsd():
		return fmt.Sprintf("$%g", b.GetCostUsd())
	case b.GetSeconds() > 0 && m.seconds() >= b.GetSeconds():
		return fmt.Sprintf("%g seconds", b.GetSeconds())
	}
	return ""
}

// settle ends a reservation and charges what the call used, which is nil if it failed.
func (m *meter) settle(usage *corev1.Usage) { m.add(usage, -1) }

func (m *meter) charge(usage *corev1.Usage) { m.add(usage, 0) }

func (m *meter) add(usage *corev1.Usage, inFlight int32) {
	for ; m != nil; m = m.parent {
		m.mu.Lock()
		AddUsage(&m.spent, usage)
		m.inFlight += inFlight
		m.mu.Unlock()
	}
}

func (m *meter) noteUnpriced(model string) {
	for ; m != nil; m = m.parent {
		m.mu.Lock()
		m.unpriced = model
		m.mu.Unlock()
	}
}

func (m *meter) usage() *corev1.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return proto.CloneOf(&m.spent)
}

func (m *meter) note(ended time.Time, took time.Duration, costUnknown bool) {
	for ; m != nil; m = m.parent {
		m.mu.Lock()
		if m.costUnknown = m.costUnknown || costUnknown; took > 0 {
			m.clock.add(ended, took)
		}
		m.mu.Unlock()
	}
}

func (m *meter) seconds() float64 {
	if m.byRecord {
		return m.clock.total.Seconds()
	}
	return (m.before + time.Since(m.since)).Seconds()
}

// reading returns what the run has used so far, as its record keeps it.
func (m *meter) reading() *orchestratorv1.RunStopped {
	m.mu.Lock()
	defer m.mu.Unlock()
	return &orchestratorv1.RunStopped{Usage: proto.CloneOf(&m.spent), Seconds: m.seconds(), CostUnknown: m.costUnknown}
}

// AddUsage adds more to total.
func AddUsage(total, more *corev1.Usage) {
	total.Calls += more.GetCalls()
	total.PromptTokens = addTokens(total.GetPromptTokens(), more.GetPromptTokens())
	total.CompletionTokens = addTokens(total.GetCompletionTokens(), more.GetCompletionTokens())
	total.TokensEstimated = total.GetTokensEstimated() || more.GetTokensEstimated()
	if truncated := more.GetTruncatedReplies(); truncated > 0 {
		total.TruncatedReplies = new(total.GetTruncatedReplies() + truncated)
	}
	total.Seconds += more.GetSeconds()
	total.CostUsd += more.GetCostUsd()
}

// addTokens stops at the most that a Usage holds. A count that wrapped round would lift the budget.
func addTokens(a, b int32) int32 { return int32(min(int64(a)+int64(b), math.MaxInt32)) }
