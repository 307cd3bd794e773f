package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/internal/rpc"
)

// newEvent encodes a payload once. The record hashes these bytes, and nothing encodes them again.
func newEvent(key string, payload proto.Message, status *corev1.RunStatus) (*evidencev1.NewEvent, error) {
	loose, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(payload)
	if err != nil {
		return nil, fmt.Errorf("encode step %s: %w", key, err)
	}
	compact := bytes.NewBuffer(make([]byte, 0, len(loose)))
	if err := json.Compact(compact, loose); err != nil {
		return nil, fmt.Errorf("encode step %s: %w", key, err)
	}
	return &evidencev1.NewEvent{Key: key, Type: typeName(payload), Payload: compact.Bytes(), Status: status}, nil
}

// Decode returns an event's payload.
func Decode(event *evidencev1.Event) (proto.Message, error) {
	messageType, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName(event.GetType()))
	if err != nil {
		return nil, fmt.Errorf("event %d has the type %q, which this version of Assay does not know", event.GetSeq(), event.GetType())
	}
	payload := messageType.New().Interface()
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(event.GetPayload(), payload); err != nil {
		return nil, fmt.Errorf("decode event %d (%s): %w", event.GetSeq(), event.GetKey(), err)
	}
	return payload, nil
}

func decodeAs[T proto.Message](event *evidencev1.Event) (T, error) {
	payload, err := Decode(event)
	typed, ok := payload.(T)
	if err == nil && !ok {
		err = fmt.Errorf("step %s is recorded as a %s, not a %s", event.GetKey(), event.GetType(), typeName(typed))
	}
	return typed, err
}

func typeName(message proto.Message) string { return string(proto.MessageName(message)) }

// ReadEvents calls each for the events that request selects, in order.
func (e *Engine) ReadEvents(ctx context.Context, request *evidencev1.ReadEventsRequest, each func(*evidencev1.Event) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := e.Evidence.ReadEvents(ctx, request)
	if err != nil {
		return err
	}
	return rpc.Each(stream, func(batch *evidencev1.ReadEventsResponse) error {
		for _, event := range batch.GetEvents() {
			if err := each(event); err != nil {
				return err
			}
		}
		return nil
	})
}

// Each calls visit for every payload of one type in a run's record, in order and with its private content.
func Each[T proto.Message](ctx context.Context, e *Engine, runID string, visit func(T)) error {
	var wanted T
	return e.ReadEvents(ctx, &evidencev1.ReadEventsRequest{RunId: runID, Types: []string{typeName(wanted)}}, func(event *evidencev1.Event) error {
		payload, err := decodeAs[T](event)
		if err == nil {
			visit(payload)
		}
		return err
	})
}
