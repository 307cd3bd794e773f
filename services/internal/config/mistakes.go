package config

import (
	"slices"

	"google.golang.org/grpc/status"
)

// Mistakes reads every area's settings, and returns what is wrong with them.
func (s *Settings) Mistakes() []string {
	var mistakes []string
	for _, err := range []error{
		failure(s.Home), failure(s.Log), failure(s.Mesh), failure(s.Access), failure(s.Client), failure(s.Tracing),
		failure(s.Database), failure(s.Datasets), failure(s.Models), failure(s.Problems), failure(s.Runs), failure(s.Sandbox), failure(s.Solving),
	} {
		if message := status.Convert(err).Message(); err != nil && !slices.Contains(mistakes, message) {
			mistakes = append(mistakes, message)
		}
	}
	return mistakes
}

func failure[T any](read func() (T, error)) error {
	_, err := read()
	return err
}
