package rpc

import (
	"context"
	"crypto/rand"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Sending a message copies it three times, and an upload passes through four services. So within one
// process a large request is lent: what travels is an empty message with a ticket in a field that no
// proto has, and the server gets a request that shares the caller's strings and bytes.
const (
	leastLentBytes = 8 << 20
	ticketField    = protowire.MaxValidNumber
)

// lent holds each request by its ticket, until it is taken or its call ends.
var lent sync.Map

// Lending returns the options of a connection whose server is in this process.
func Lending() []grpc.DialOption {
	unary := func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		sent, recall := lend(request)
		if recall != nil {
			defer recall()
		}
		return invoke(ctx, method, sent, reply, conn, options...)
	}
	streams := func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
		stream, err := open(ctx, desc, conn, method, options...)
		return lendingStream{stream}, err
	}
	return []grpc.DialOption{grpc.WithChainUnaryInterceptor(unary), grpc.WithChainStreamInterceptor(streams)}
}

type lendingStream struct{ grpc.ClientStream }

func (s lendingStream) SendMsg(message any) error {
	sent, recall := lend(message)
	if recall != nil {
		context.AfterFunc(s.Context(), recall)
	}
	return s.ClientStream.SendMsg(sent)
}

// lend returns what to send for a request. recall is nil where that is the request itself.
func lend(request any) (sent any, recall func()) {
	message, _ := request.(proto.Message)
	if size := proto.Size(message); size < leastLentBytes || size > MaxMessageBytes {
		return request, nil
	}
	ticket := protowire.AppendString(protowire.AppendTag(nil, ticketField, protowire.BytesType), rand.Text())
	loan, stub := message.ProtoReflect().New(), message.ProtoReflect().New()
	share(loan, message.ProtoReflect())
	lent.Store(string(ticket), loan)
	stub.SetUnknown(ticket)
	return stub.Interface(), func() { lent.Delete(string(ticket)) }
}

// takeLoan fills in a request that is only a ticket.
func takeLoan(request any) {
	if message, ok := request.(proto.Message); ok && len(message.ProtoReflect().GetUnknown()) > 0 {
		if loan, isLent := lent.LoadAndDelete(string(message.ProtoReflect().GetUnknown())); isLent {
			share(message.ProtoReflect(), loan.(protoreflect.Message))
		}
	}
}

// share is proto.Merge into an empty message, but copies no bytes.
func share(to, from protoreflect.Message) {
	own := func(field protoreflect.FieldDescriptor, value protoreflect.Value) protoreflect.Value {
		if field.Message() == nil {
			return value
		}
		inner := value.Message().New()
		share(inner, value.Message())
		return protoreflect.ValueOfMessage(inner)
	}
	for field, value := range from.Range {
		switch {
		case field.IsList():
			for i := range value.List().Len() {
				to.Mutable(field).List().Append(own(field, value.List().Get(i)))
			}
		case field.IsMap():
			for key, item := range value.Map().Range {
				to.Mutable(field).Map().Set(key, own(field.MapValue(), item))
			}
		default:
			to.Set(field, own(field, value))
		}
	}
	to.SetUnknown(from.GetUnknown())
}
