package engine

import (
	"context"
	"maps"
	"strings"
	"sync"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rpc"
)

// setAside is in the key of a call that another model answered. It is on record and charged, but
// is not the step's result, so a resumed run asks again.
const setAside = "/other-model/"

func isSetAside(key string) bool { return strings.Contains(key, setAside) }

// Generate is the step for one model turn. A malformed reply is asked for once more, and the
// response's usage then counts both calls.
func (r *Run) Generate(ctx context.Context, key string, request *generatorv1.GenerateRequest) (*generatorv1.GenerateResponse, error) {
	first, err := r.callModel(ctx, key, request)
	if err != nil || first.GetFailure().GetFault() != generatorv1.Fault_FAULT_MALFORMED {
		return first, err
	}
	again := proto.CloneOf(request)
	again.Turn.Retry = &generatorv1.Retry{Reply: first.GetReply(), Reason: first.GetFailure().GetMessage()}
	second, err := r.callModel(ctx, key+"/retry", again)
	if second.GetUsage() != nil {
		AddUsage(second.GetUsage(), first.GetUsage())
	}
	return second, err
}

func (r *Run) callModel(ctx context.Context, key string, request *generatorv1.GenerateRequest) (*generatorv1.GenerateResponse, error) {
	// A project's files are on record already, by hash.
	folder := request.GetFolder()
	if folder != nil {
		request = &generatorv1.GenerateRequest{Turn: request.GetTurn(), Role: request.GetRole(), Options: request.GetOptions()}
	}
	if script := request.GetOptions().GetScript(); len(script) > 0 {
		request = proto.CloneOf(request)
		request.ScriptedReply, request.Options.Script = new(script[key]), nil
	}
	call, err := Step(ctx, r, key, func(ctx context.Context) (*orchestratorv1.ModelCall, error) {
		if err := r.meter.reserve(); err != nil {
			return nil, err
		}
		// The version is on record once, with the run.
		sent := proto.CloneOf(request)
		sent.RulesVersion, sent.Folder = int32(r.Rules()), folder
		response, err := r.Generator.Generate(ctx, sent)
		r.meter.settle(response.GetUsage())
		if err != nil {
			return nil, err
		}
		if !response.GetPriced() && !response.GetUnsandboxed() {
			r.meter.noteUnpriced(response.GetRequestedModel())
		}
		call := &orchestratorv1.ModelCall{Request: request, Response: response}
		if changed := r.models.check(call); changed != nil {
			if err := r.Record(ctx, key+setAside+uuid.NewString(), call); err != nil {
				return nil, err
			}
			return nil, changed
		}
		return call, nil
	})
	return call.GetResponse(), err
}

// modelWatch remembers which model answered each role, across a run and its children. Results
// from two models under one name would be worthless.
type modelWatch struct {
	mu       sync.Mutex
	answered map[string]string
}

func modelSlot(call *orchestratorv1.ModelCall) string {
	role := "coder "
	if call.GetRequest().GetRole() == generatorv1.Role_ROLE_REVIEWER {
		role = "reviewer "
	}
	return role + call.GetResponse().GetRequestedModel()
}

// learn keeps the first name that it hears for each slot.
func (w *modelWatch) learn(answered map[string]string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.answered == nil {
		w.answered = map[string]string{}
	}
	for slot, model := range answered {
		if w.answered[slot] == "" {
			w.answered[slot] = model
		}
	}
}

func (w *modelWatch) known() map[string]string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.answered)
}

func (w *modelWatch) check(call *orchestratorv1.ModelCall) error {
	slot, model := modelSlot(call), call.GetResponse().GetAnsweringModel()
	w.learn(map[string]string{slot: model})
	first := w.known()[slot]
	if model == "" || model == first {
		return nil
	}
	changed := status.Errorf(codes.Unavailable, "the model changed in mid-run: the %s was answered by %q, and now by %q", slot, first, model)
	return rpc.WithReason(changed, reasonModelChanged)
}
