// Package fingerprint hashes the parts of problems and records, the same on every machine and in
// every version. Each hash is SHA-256 in hex.
package fingerprint

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Bytes returns the plain hash of data, as `sha256sum` prints it.
func Bytes(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Strings hashes a list, so that no two lists give the same input.
func Strings(parts ...string) string {
	var data []byte
	for _, part := range parts {
		data = append(binary.BigEndian.AppendUint64(data, uint64(len(part))), part...)
	}
	return Bytes(data)
}

// Message hashes the fields that are set, by number, since neither of protobuf's encodings
// promises the same bytes twice. The message must have no map fields.
func Message(message proto.Message) string {
	fields := map[protoreflect.FieldNumber]string{}
	message.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		parts := []string{fmt.Sprint(field.Number())}
		if field.IsList() {
			for i := range value.List().Len() {
				parts = append(parts, text(value.List().Get(i)))
			}
		} else {
			parts = append(parts, text(value))
		}
		fields[field.Number()] = Strings(parts...)
		return true
	})
	var parts []string
	for _, number := range slices.Sorted(maps.Keys(fields)) {
		parts = append(parts, fields[number])
	}
	return Strings(parts...)
}

func text(value protoreflect.Value) string {
	if message, ok := value.Interface().(protoreflect.Message); ok {
		return Message(message.Interface())
	}
	return fmt.Sprint(value.Interface())
}
