// Package userfile reads the files that users hand to Assay, however they were saved.
//
// [Read] and [ReadTree] run in a client and load bytes for upload. [Text] and [Rows] run wherever
// those bytes are understood. Every error is an [*Error].
package userfile

import (
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// The limits on what is read.
const (
	// MaxBytes bounds one upload: a file, or all the files of a folder.
	MaxBytes = 192 << 20
	// MaxTextBytes bounds a file once it is decompressed.
	MaxTextBytes = 512 << 20
	// MaxFiles bounds the files of a folder.
	MaxFiles = 100_000
	// MaxRows bounds the rows of a file.
	MaxRows = 2_000_000
	// MaxRowBytes bounds one row.
	MaxRowBytes = 256 << 20
	// MaxStreamBytes bounds the files of a data set, which are read a row at a time, packed and unpacked.
	MaxStreamBytes = 64 << 30
)

// Error is a fault in a user's file. It crosses gRPC as InvalidArgument.
type Error struct {
	File string
	// Line counts from 1, and in Parquet is the row's number. It is zero for a fault of the whole file.
	Line    int
	Message string
}

// Errorf returns an [*Error].
func Errorf(file string, line int, format string, args ...any) error {
	return &Error{File: file, Line: line, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %s", e.File, e.Message)
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// GRPCStatus marks the error as the caller's.
func (e *Error) GRPCStatus() *status.Status {
	return status.New(codes.InvalidArgument, e.Error())
}
