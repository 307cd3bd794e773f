package config

import "strings"

// Access is who may call a server, and how much.
type Access struct {
	// Keys are the bearer tokens that open the public API. With none, it is open.
	Keys []string
	// AllowUnauthenticated lets a server with no keys listen beyond loopback.
	AllowUnauthenticated bool
	// AllowedHosts are names, besides localhost, by which browsers may reach the Gateway.
	AllowedHosts []string
	// TLSCert and TLSKey are the PEM files of the public ports.
	TLSCert, TLSKey string
	// ServiceCerts is a folder written by `assay certs`. It turns on mutual TLS between services.
	ServiceCerts string

	MaxRequestBytes int
	// RateLimit is the calls a second that each key may make. Zero is no limit.
	RateLimit int
	// MaxCalls is the most calls of the public API that one process has in progress.
	MaxCalls int
}

// Access reads the settings of a server's ports.
func (s *Settings) Access() (Access, error) {
	r := s.Read()
	access := Access{
		Keys:                 r.keys("ASSAY_API_KEYS"),
		AllowUnauthenticated: r.Bool("ASSAY_ALLOW_UNAUTHENTICATED", false),
		AllowedHosts:         r.List("ASSAY_ALLOWED_HOSTS"),
		TLSCert:              r.Path("ASSAY_TLS_CERT", ""),
		TLSKey:               r.Path("ASSAY_TLS_KEY", ""),
		ServiceCerts:         r.Path("ASSAY_SERVICE_CERTS", ""),
		MaxRequestBytes:      r.Int("ASSAY_MAX_REQUEST_MIB", 128, 1, 256) << 20,
		RateLimit:            r.Int("ASSAY_RATE_LIMIT", 1000, 0, 1_000_000),
		MaxCalls:             r.Int("ASSAY_MAX_CALLS", 512, 1, 1_000_000),
	}
	if (access.TLSCert == "") != (access.TLSKey == "") {
		r.Failf("set both ASSAY_TLS_CERT and ASSAY_TLS_KEY, or neither")
	}
	return access, r.Err()
}

// Client is how a command reaches the system named by --server.
type Client struct {
	Key string
	// CA is a PEM file of the authority that signed the server's certificate. It turns on TLS.
	CA string
}

// Client reads the settings for --server. On the server's own machine, its first key will do.
func (s *Settings) Client() (Client, error) {
	r := s.Read()
	client := Client{CA: r.Path("ASSAY_TLS_CA", "")}
	if keys := append(r.keys("ASSAY_API_KEY"), r.keys("ASSAY_API_KEYS")...); len(keys) > 0 {
		client.Key = keys[0]
	}
	return client, r.Err()
}

func (r *Reader) keys(name string) []string {
	keys := r.List(name)
	if len(keys) == 0 && r.String(name, "") != "" {
		r.Failf("%s holds commas but no key", name)
	}
	for i, key := range keys {
		if strings.ContainsFunc(key, func(c rune) bool { return c <= ' ' || c > '~' }) {
			r.Failf("key %d of %s holds a space or a character outside ASCII, which no header can carry", i+1, name)
		}
	}
	return keys
}
