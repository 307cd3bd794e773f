// Package export defines the folder that holds a run: it writes one, and reads one back.
// docs/audit.md describes the layout, which is part of the stored format.
package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/anypb"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// Event is an event with its payload decoded.
type Event struct {
	*evidencev1.Event
	// Message is nil where Unreadable says why.
	Message    proto.Message
	Unreadable error
	// Redacted says that private detail was taken out, so the payload no longer matches the hash.
	Redacted bool
}

// NewEvent decodes an event.
func NewEvent(event *evidencev1.Event) *Event {
	message, err := engine.Decode(event)
	return &Event{Event: event, Message: message, Unreadable: err}
}

// Record is one run, without its children.
type Record struct {
	Entry  *evidencev1.Run
	Events []*Event
	// Dir is the run's folder within the export: empty, or ending in a slash.
	Dir string
}

// ChildDir returns the folder of one of the run's children.
func (r *Record) ChildDir(child *evidencev1.Run) string {
	return fmt.Sprintf("%s%s%d-%s-%s/", r.Dir, childrenDir, child.GetNumber(), fileName(child.GetKind()), fileName(child.GetSubject()))
}

// Raw returns the events as Evidence keeps them.
func (r *Record) Raw() []*evidencev1.Event {
	events := make([]*evidencev1.Event, len(r.Events))
	for i, event := range r.Events {
		events[i] = event.Event
	}
	return events
}

// Each yields the record's events whose payload is a T.
func Each[T proto.Message](r *Record) iter.Seq2[*Event, T] {
	return func(yield func(*Event, T) bool) {
		for _, event := range r.Events {
			if message, ok := event.Message.(T); ok && !yield(event, message) {
				return
			}
		}
	}
}

// Last returns the last event whose payload is a T, or nil.
func Last[T proto.Message](r *Record) (event *Event, message T) {
	for _, event := range slices.Backward(r.Events) {
		if message, ok := event.Message.(T); ok {
			return event, message
		}
	}
	return nil, message
}

// Completed reports whether the run ended with a result.
func (r *Record) Completed() bool {
	return r.Entry.GetStatus().GetState() == corev1.RunState_RUN_STATE_COMPLETED
}

// View returns the run as the public API shows it.
func (r *Record) View() *orchestratorv1.Run {
	run := engine.Summary(r.Entry)
	_, created := Last[*orchestratorv1.RunCreated](r)
	_, stopped := Last[*orchestratorv1.RunStopped](r)
	run.Spec, run.Budget, run.Version = created.GetSpec(), created.GetBudget(), created.GetVersion()
	run.Result, run.Usage, run.Seconds = stopped.GetResult(), stopped.GetUsage(), stopped.GetSeconds()
	run.Assurance, run.Caveats, run.CostUnknown = stopped.GetAssurance(), stopped.GetCaveats(), stopped.GetCostUnknown()
	return run
}

// Spec returns the run's frozen settings, or nil.
func (r *Record) Spec() proto.Message {
	spec, _ := r.View().GetSpec().UnmarshalNew()
	return spec
}

// Result returns the run's result, or nil.
func (r *Record) Result() proto.Message {
	result, _ := r.View().GetResult().UnmarshalNew()
	return result
}

// Refs returns the tasks and suites that the record refers to, each with its suite's visibility where that is known.
func (r *Record) Refs() (tasks []string, suites map[string]corev1.Visibility) {
	taskSet, suites := map[string]bool{}, map[string]corev1.Visibility{}
	var problem string // its executions name it where others name a suite
	for _, event := range r.Events {
		Walk(event.Message, func(message proto.Message) {
			switch message := message.(type) {
			case *corev1.Task:
				taskSet[message.GetRef()] = true
			case *orchestratorv1.TaskTally:
				taskSet[message.GetTaskRef()] = true
			case *verifierv1.Problem:
				problem = message.GetRef()
			case *corev1.SuiteRef:
				suites[message.GetRef()] = message.GetVisibility()
			}
		})
	}
	maps.DeleteFunc(taskSet, func(ref string, _ bool) bool { return !isRef(ref) })
	maps.DeleteFunc(suites, func(ref string, _ corev1.Visibility) bool { return !isRef(ref) || ref == problem })
	return slices.Sorted(maps.Keys(taskSet)), suites
}

func isRef(ref string) bool { return len(ref) == 64 && strings.Trim(ref, "0123456789abcdef") == "" }

// Walk calls visit for a message and every message in it, those packed in an Any too.
func Walk(message proto.Message, visit func(proto.Message)) {
	if packed, ok := message.(*anypb.Any); ok {
		message, _ = packed.UnmarshalNew()
	}
	if message == nil {
		return
	}
	visit(message)
	message.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil || field.IsMap():
		case field.IsList():
			for i := range value.List().Len() {
				Walk(value.List().Get(i).Message().Interface(), visit)
			}
		default:
			Walk(value.Message().Interface(), visit)
		}
		return true
	})
}

// Redact takes the detail of private suites out of the record.
func (r *Record) Redact() error {
	for _, event := range r.Events {
		if event.Unreadable != nil {
			return event.Unreadable
		}
		whole := proto.Clone(event.Message)
		if engine.Redact(event.Message); proto.Equal(whole, event.Message) {
			continue
		}
		payload, err := compactJSON(event.Message)
		if err != nil {
			return err
		}
		event.Payload, event.Redacted = payload, true
	}
	return nil
}

// Respelled returns the events with their payloads in Assay's own spelling of JSON. An export that
// passed through another program may escape characters or write numbers otherwise, and mean the same.
func (r *Record) Respelled() []*evidencev1.Event {
	events := r.Raw()
	for i, event := range r.Events {
		if event.Message == nil {
			continue
		}
		// Decoding again, strictly, keeps an added field from being dropped unseen.
		strict := event.Message.ProtoReflect().New().Interface()
		if protojson.Unmarshal(event.GetPayload(), strict) != nil {
			continue
		}
		if payload, err := compactJSON(strict); err == nil {
			events[i] = proto.CloneOf(event.Event)
			events[i].Payload = payload
		}
	}
	return events
}

func compactJSON(message proto.Message) ([]byte, error) {
	loose, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(message)
	if err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, loose)
	return compact.Bytes(), err
}

func indentedJSON(message proto.Message) ([]byte, error) {
	compact, err := compactJSON(message)
	if err != nil {
		return nil, err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, append(compact, '\n'), "", "  ")
	return indented.Bytes(), err
}

// fileName makes a short name that is safe on every file system.
func fileName(text string) string {
	name := strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '.') {
			return r
		}
		return '-'
	}, text)
	return strings.Trim(name[:min(len(name), 48)], ".")
}
