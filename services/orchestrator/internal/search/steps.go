package search

import (
	"cmp"
	"context"

	"google.golang.org/protobuf/proto"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

// steps holds payloads of a search's record, by key.
type steps map[string]proto.Message

// readSteps returns the steps with these keys, as the caller may see them.
func (s *Server) readSteps(ctx context.Context, runID string, keys ...string) (steps, error) {
	found := steps{}
	return found, s.engine.Events(ctx, &evidencev1.ReadEventsRequest{RunId: runID, Keys: keys}, func(event *orchestratorv1.RunEvent) (err error) {
		found[event.GetKey()], err = event.GetPayload().UnmarshalNew()
		return err
	})
}

// stepAs returns nil where there is no such step.
func stepAs[T proto.Message](all steps, key string) T {
	step, _ := all[key].(T)
	return step
}

// code returns the program of a candidate that was asked for, or nothing.
func (all steps) code(id string) string {
	written := cmp.Or(stepAs[*orchestratorv1.ModelCall](all, writeKey(id)+"/retry"), stepAs[*orchestratorv1.ModelCall](all, writeKey(id)))
	return cmp.Or(written.GetResponse().GetAnswer().GetCode(), stepAs[*orchestratorv1.InheritedCandidate](all, inheritedKey(id)).GetCode())
}
