package rpc

import (
	"errors"
	"io"
)

// Each calls each for a stream's messages, until the stream ends or either fails.
func Each[T any](stream interface{ Recv() (T, error) }, each func(T) error) error {
	for {
		message, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = each(message)
		}
		if err != nil {
			return err
		}
	}
}
