package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/export"
)

// The checks, in the order that they are reported.
const (
	checkChain    = "chain"
	checkFiles    = "files"
	checkSettings = "settings"
	checkPrompts  = "prompts"
	checkReplies  = "replies"
	checkLeaks    = "leaks"
	checkVerdicts = "verdicts"
	checkMetrics  = "metrics"
)

const maxFindings = 200

// auditor is one audit in progress.
type auditor struct {
	engine *engine.Engine
	source source
	// folder is nil for a stored run.
	folder *export.Folder
	// mayQuote lets findings hold values from the record, which may be private.
	mayQuote bool

	result *orchestratorv1.Audit
	checks map[string]*orchestratorv1.AuditCheck
	// incomplete says that something could not be checked, so that the audit can't vouch for the record.
	incomplete bool
	// named holds the hashes of the tasks of each named data set that an audit of an export has looked for.
	named map[string]map[string]bool
	// checkedRefs holds the tasks and suites that need no second look.
	checkedRefs map[string]bool
}

func newAuditor(e *engine.Engine, from source, mayQuote bool) *auditor {
	a := &auditor{
		engine: e, source: from, mayQuote: mayQuote,
		result: &orchestratorv1.Audit{}, checks: map[string]*orchestratorv1.AuditCheck{}, checkedRefs: map[string]bool{},
		named: map[string]map[string]bool{},
	}
	for _, name := range []string{checkChain, checkFiles, checkSettings, checkPrompts, checkReplies, checkLeaks, checkVerdicts, checkMetrics} {
		a.checks[name] = &orchestratorv1.AuditCheck{Name: name}
		a.result.Checks = append(a.result.Checks, a.checks[name])
	}
	return a
}

// runAudit is the audit of one of the runs.
type runAudit struct {
	*auditor
	*export.Record
	// rules is the version of the rules that made the run.
	rules rules.Version
	byKey map[string]*export.Event
	// tasks holds those that the run refers to, by ref.
	tasks map[string]*corev1.Task
}

// run checks one run, and then its children.
func (a *auditor) run(ctx context.Context, record *export.Record) error {
	_, created := export.Last[*orchestratorv1.RunCreated](record)
	made, err := rules.Parse(created.GetRulesVersion(), rules.First)
	if err != nil {
		return err
	}
	r := &runAudit{auditor: a, Record: record, rules: made, byKey: map[string]*export.Event{}, tasks: map[string]*corev1.Task{}}
	a.result.Runs++
	for _, check := range []func(context.Context) error{
		r.checkChain, r.checkCopies, r.checkCalls, r.checkMaterial, r.checkExecutions, r.checkDecisions, r.checkFlow, r.checkFamily,
	} {
		if err := cmp.Or(ctx.Err(), check(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (a *auditor) conclude(root *export.Record) *orchestratorv1.Audit {
	a.result.RunId, a.result.Head = root.Entry.GetId(), root.Entry.GetHead()
	switch {
	case len(a.result.GetFindings()) > 0:
		a.result.Verdict = corev1.Verdict_VERDICT_REJECTED
	case a.incomplete:
		a.result.Verdict = corev1.Verdict_VERDICT_UNVERIFIED
	default:
		a.result.Verdict = corev1.Verdict_VERDICT_ACCEPTED
	}
	return a.result
}

func (a *auditor) count(check string, n int) { a.checks[check].Checked += int32(n) }

func (a *auditor) add(finding *orchestratorv1.AuditFinding) {
	finding.Message = strings.ToValidUTF8(finding.GetMessage(), "\ufffd")
	if a.checks[finding.GetCheck()].Failed++; len(a.result.GetFindings()) < maxFindings {
		a.result.Findings = append(a.result.Findings, finding)
	}
}

func (a *auditor) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); len(a.result.GetNotes()) < maxFindings && !slices.Contains(a.result.GetNotes(), note) {
		a.result.Notes = append(a.result.Notes, note)
	}
}

// skip notes what could not be checked.
func (a *auditor) skip(format string, args ...any) {
	a.incomplete = true
	a.note(format, args...)
}

// find reports a fault at an event, or of the whole run if that is nil.
func (r *runAudit) find(check string, event *export.Event, format string, args ...any) {
	r.findIn(check, r.Dir+export.EventsFile, event, format, args...)
}

func (r *runAudit) findIn(check, file string, event *export.Event, format string, args ...any) {
	finding := &orchestratorv1.AuditFinding{Check: check, RunId: r.Entry.GetId(), Message: fmt.Sprintf(format, args...)}
	if event != nil {
		finding.Seq, finding.Key = event.GetSeq(), event.GetKey()
	}
	if r.folder != nil {
		finding.File = file
	}
	r.add(finding)
}

// lacks reports a step that is not on record.
func (r *runAudit) lacks(key string) {
	r.find(checkSettings, &export.Event{Event: &evidencev1.Event{Key: key}}, "the settings call for this step, but the record lacks it")
}

// compare reports where what an event holds differs from what basis gives, and whether they agree.
// The path names the messages within the event's payload.
func (r *runAudit) compare(check string, event *export.Event, path string, recorded, derived proto.Message, basis string) bool {
	r.count(check, 1)
	d := differ(path, recorded, derived)
	switch {
	case d == nil:
	case r.mayQuote:
		r.find(check, event, "%s is %s on record, but %s %s", d.path, d.recorded, basis, d.derived)
	default:
		r.find(check, event, "%s is not what %s", d.path, basis)
	}
	return d == nil
}

// refused reports whether a service refused a recorded request, which it must once have taken.
func (r *runAudit) refused(check string, event *export.Event, err error) bool {
	if !rpc.IsBadInput(err) {
		return false
	}
	r.find(check, event, "the recorded request is not valid: %s", rpc.Message(err))
	return true
}
