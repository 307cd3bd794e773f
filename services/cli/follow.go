package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/config"
)

// reconnectFor is how long a command waits for a server that goes away in mid-run.
const reconnectFor = time.Minute

// follow calls each for a run's events, from the first, and returns the run once it has completed.
// Given messages as types, it reads only events of those. A run that stops short is an error.
func (a *app) follow(ctx context.Context, conn grpc.ClientConnInterface, runID string, each func(key string, payload proto.Message), types ...proto.Message) (*orchestratorv1.Run, error) {
	run, err := a.watch(ctx, conn, runID, each, types...)
	switch {
	case ctx.Err() != nil && a.server != "":
		return nil, status.Errorf(codes.Canceled, "run %s goes on at the server: see `assay show` and `assay cancel`", runID)
	case ctx.Err() != nil:
		return nil, status.Errorf(codes.Aborted, "interrupted. Nothing is lost: continue with `assay resume %s`", runID)
	case err != nil:
		return nil, err
	case run.GetState() != corev1.RunState_RUN_STATE_COMPLETED:
		return run, status.Errorf(codes.Aborted, "run %d %s: %s", run.GetNumber(), word(run.GetState()), run.GetMessage())
	}
	return run, nil
}

func (a *app) watch(ctx context.Context, conn grpc.ClientConnInterface, runID string, each func(string, proto.Message), types ...proto.Message) (*orchestratorv1.Run, error) {
	request := &orchestratorv1.WatchRunRequest{RunId: runID}
	for _, message := range types {
		request.Types = append(request.Types, string(proto.MessageName(message)))
	}
	var lost time.Time
	for {
		stream, err := orchestratorv1.NewRunServiceClient(conn).WatchRun(ctx, request)
		for err == nil {
			var update *orchestratorv1.WatchRunResponse
			if update, err = stream.Recv(); err != nil {
				break
			}
			if update.GetRun() != nil {
				return update.GetRun(), nil
			}
			request.AfterSeq, lost = update.GetEvent().GetSeq(), time.Time{}
			// A newer server may record events that this client has no type for.
			if payload, unknown := update.GetEvent().GetPayload().UnmarshalNew(); unknown == nil {
				each(update.GetEvent().GetKey(), payload)
			}
		}
		if lost.IsZero() {
			lost = time.Now()
		}
		if a.server == "" || status.Code(err) != codes.Unavailable || time.Since(lost) > reconnectFor {
			return nil, err
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// word returns an enum's value as people say it: `accepted` for VERDICT_ACCEPTED, and "" for zero.
func word[E interface {
	~int32
	String() string
}](value E) string {
	if value == 0 {
		return ""
	}
	prefix := strings.TrimSuffix(E(0).String(), "UNSPECIFIED")
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(value.String(), prefix), "_", " "))
}

// budgetFlags adds the flags of a budget, and returns a function that gives the budget, or nil if none was set.
func budgetFlags(flags *pflag.FlagSet) func() *orchestratorv1.Budget {
	budget := &orchestratorv1.Budget{}
	flags.Int32Var(&budget.Calls, "max-calls", 0, "the most model calls in all (0: no limit)")
	flags.Int32Var(&budget.Tokens, "max-total-tokens", 0, "the most tokens in all (0: no limit)")
	flags.Float64Var(&budget.CostUsd, "max-cost", 0, "the most dollars, estimated from the price file (0: no limit)")
	flags.Var((*secondsValue)(&budget.Seconds), "max-time", "the most running time, such as 90s or 2h (0: no limit)")
	return func() *orchestratorv1.Budget {
		if flags.Changed("max-calls") || flags.Changed("max-total-tokens") || flags.Changed("max-cost") || flags.Changed("max-time") {
			return budget
		}
		return nil
	}
}

// secondsValue is a flag that takes a time, with or without a unit.
type secondsValue float64

func (s *secondsValue) Type() string { return "time" }

func (s *secondsValue) String() string {
	return time.Duration(float64(*s) * float64(time.Second)).String()
}

func (s *secondsValue) Set(text string) error {
	d, err := config.ParseDuration(text)
	*s = secondsValue(d.Seconds())
	return err
}
