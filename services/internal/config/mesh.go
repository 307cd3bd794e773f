package config

import (
	"net"
	"time"
)

// Mesh is how processes find and wait for one another.
type Mesh struct {
	// Addresses holds the replicas of each role that has any set, by the role's name.
	Addresses map[string][]string
	// PeerWait is how long a call waits for a role that has no replica up.
	PeerWait time.Duration
	// ShutdownGrace is how long calls in flight may take once a process is told to stop.
	ShutdownGrace time.Duration
}

// Mesh reads the settings of the mesh.
func (s *Settings) Mesh() (Mesh, error) {
	r := s.Read()
	return Mesh{
		Addresses: map[string][]string{
			"orchestrator": r.addresses("ASSAY_ORCHESTRATOR_ADDR"),
			"generator":    r.addresses("ASSAY_GENERATOR_ADDR"),
			"sandbox":      r.addresses("ASSAY_SANDBOX_ADDR"),
			"verifier":     r.addresses("ASSAY_VERIFIER_ADDR"),
			"judge":        r.addresses("ASSAY_JUDGE_ADDR"),
			"evidence":     r.addresses("ASSAY_EVIDENCE_ADDR"),
		},
		PeerWait:      r.Duration("ASSAY_PEER_WAIT", 20*time.Second),
		ShutdownGrace: r.Duration("ASSAY_SHUTDOWN_GRACE", 10*time.Second),
	}, r.Err()
}

func (r *Reader) addresses(name string) []string {
	addresses := r.List(name)
	for _, address := range addresses {
		if _, port, err := net.SplitHostPort(address); err != nil || port == "" || port[0] == '/' {
			r.Reject(name, "host:port, or several with commas between")
			return nil
		}
	}
	return addresses
}
