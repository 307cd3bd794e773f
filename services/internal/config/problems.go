package config

// Problems is how the Verifier treats the problems of a search.
type Problems struct {
	// ExternalVerifiers holds each host:port that `serve` may dial for a problem's `verifier.address`.
	ExternalVerifiers []string
}

// Problems reads the settings for problems.
func (s *Settings) Problems() (Problems, error) {
	r := s.Read()
	return Problems{ExternalVerifiers: r.addresses("ASSAY_EXTERNAL_VERIFIERS")}, r.Err()
}
