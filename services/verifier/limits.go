package verifier

import (
	"cmp"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/outcome"
)

const (
	defaultSeconds = 10
	// Debugging prints are no reason to reject code, so the limit is well above the Sandbox's own.
	defaultOutputKiB = 16 << 10
	// A checker keeps the Sandbox's default memory even where the code is given less.
	leastCheckerMiB    = 1024
	leastTimeoutBudget = 30
	pytestSeconds      = 40

	// The bounds of core.Limits.
	mostCPUSeconds  = 3600
	mostWallSeconds = 14400
)

// A budget is the time and space of one execution.
type budget struct {
	// code is for each start of the candidate's cell.
	code *corev1.Limits
	// each is the code's CPU time for one test, or zero.
	each float64
	// timeoutBudget is the total time that a suite may lose to tests that time out. Once it is spent,
	// the rest are not run.
	timeoutBudget float64
	// runner and tests are the CPU time that one cell adds to the code's, for the framework and for the tests' own work.
	runner, tests float64
}

func newBudget(p *plan, options *verifierv1.VerifyOptions) budget {
	asked, own := options.GetLimits(), p.suite.GetLimits()
	b := budget{
		code: &corev1.Limits{
			CpuSeconds:  cmp.Or(asked.GetCpuSeconds(), own.GetCpuSeconds()),
			WallSeconds: cmp.Or(asked.GetWallSeconds(), own.GetWallSeconds()),
			MemoryMib:   cmp.Or(asked.GetMemoryMib(), own.GetMemoryMib()),
			Processes:   cmp.Or(asked.GetProcesses(), own.GetProcesses()),
			DiskMib:     cmp.Or(asked.GetDiskMib(), own.GetDiskMib()),
			OutputKib:   cmp.Or(asked.GetOutputKib(), own.GetOutputKib(), defaultOutputKiB),
		},
		each: p.traits.SecondsEach,
	}
	if p.NeedsPytest {
		b.runner = pytestSeconds
	}
	if p.traits.TimedByRun {
		b.each = cmp.Or(asked.GetCpuSeconds(), b.each, own.GetCpuSeconds(), defaultSeconds)
		b.code.CpuSeconds = 0
	}
	given := b.code.GetCpuSeconds()
	if given == 0 {
		b.code.CpuSeconds = min(defaultSeconds+b.each*float64(p.Count), mostCPUSeconds)
	}
	b.tests = b.code.GetCpuSeconds()
	switch {
	case options.GetTimeoutPatienceSeconds() > 0:
		b.timeoutBudget = options.GetTimeoutPatienceSeconds()
	case b.each == 0:
		b.timeoutBudget = max(leastTimeoutBudget, 3*b.code.GetCpuSeconds())
	case given > 0:
		b.timeoutBudget = max(given, 3*b.each)
	default:
		b.timeoutBudget = max(leastTimeoutBudget, 3*b.each)
	}
	return b
}

// after is for one process that follows two cells. The tests' own time now counts too, and must not
// fail code that two cells have already held to its limits.
func (b budget) after(apart *attempt) budget {
	b.code = proto.CloneOf(b.code)
	if wall := b.code.GetWallSeconds(); wall > 0 && apart.report.outcomes().Count(outcome.TimedOut) == 0 {
		b.code.WallSeconds = min(wall+2*apart.runs[0].GetMain().GetWallSeconds(), mostWallSeconds)
	}
	if apart.report.outcomes().Count(outcome.TimedOut) > 0 {
		// Code that is too slow must not pass by borrowing the tests' time.
		b.tests = 0
	}
	if apart.report.isClear() {
		b.code.CpuSeconds = min(3*b.code.GetCpuSeconds()+defaultSeconds, mostCPUSeconds)
		if b.each > 0 {
			b.each = 3*b.each + 1
		}
	}
	return b
}

// checker outlasts every start of the candidate, so that the candidate's limits are met first.
func (b budget) checker() *corev1.Limits {
	limits := checkerLimits(b.code, 2*b.code.GetCpuSeconds()+b.timeoutBudget+defaultSeconds)
	if wall := b.code.GetWallSeconds(); wall > 0 {
		limits.WallSeconds = min(4*(wall+limits.GetCpuSeconds()), mostWallSeconds)
	}
	return limits
}

// shared is for one cell that holds both. The checker times the code itself, and these stand behind it.
func (b budget) shared() *corev1.Limits {
	return &corev1.Limits{
		CpuSeconds: min(b.code.GetCpuSeconds()+b.tests+b.runner+2, mostCPUSeconds), WallSeconds: b.code.GetWallSeconds(),
		MemoryMib: b.code.GetMemoryMib(), Processes: b.code.GetProcesses(), DiskMib: b.code.GetDiskMib(), OutputKib: b.code.GetOutputKib(),
	}
}

func checkerLimits(code *corev1.Limits, seconds float64) *corev1.Limits {
	limits := &corev1.Limits{CpuSeconds: min(seconds, mostCPUSeconds), OutputKib: max(code.GetOutputKib(), defaultOutputKiB)}
	if code.GetMemoryMib() > leastCheckerMiB {
		limits.MemoryMib = code.GetMemoryMib()
	}
	return limits
}
