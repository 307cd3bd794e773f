package rpc

import (
	"errors"
	"fmt"
	"strings"

	"buf.build/go/protovalidate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// Validate checks a message against the rules in its proto file. Servers do this to every request.
func Validate(message any) error {
	m, ok := message.(proto.Message)
	if !ok {
		return nil
	}
	// Failing fast keeps the cost and the message short when a million items break a rule.
	err := protovalidate.Validate(m, protovalidate.WithFailFast())
	var invalid *protovalidate.ValidationError
	if !errors.As(err, &invalid) {
		return err
	}
	var reasons []string
	for _, violation := range invalid.Violations {
		reason := violation.Proto.GetMessage()
		if field := protovalidate.FieldPathString(violation.Proto.GetField()); field != "" {
			reason = fmt.Sprintf("%.200s: %s", field, reason)
		}
		reasons = append(reasons, reason)
	}
	return status.Error(codes.InvalidArgument, strings.Join(reasons, "; "))
}

type validatingStream struct{ grpc.ServerStream }

func (s validatingStream) RecvMsg(message any) error {
	if err := s.ServerStream.RecvMsg(message); err != nil {
		return err
	}
	takeLoan(message)
	return Validate(message)
}
