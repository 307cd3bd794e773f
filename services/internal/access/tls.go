package access

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/assay/assay/services/internal/config"
)

// A service certificate names its role, not a host, so that it holds wherever a replica runs.
const serviceDomain = ".assay.internal"

// ServiceName is the name in a role's certificate.
func ServiceName(role string) string { return role + serviceDomain }

// keyPair is read at every handshake, so that a renewed certificate needs no restart.
type keyPair struct{ cert, key string }

func pairIn(dir, name string) keyPair {
	return keyPair{filepath.Join(dir, name+".crt"), filepath.Join(dir, name+".key")}
}

func (p keyPair) load() (*tls.Certificate, error) {
	certificate, err := tls.LoadX509KeyPair(p.cert, p.key)
	if err != nil {
		return nil, status.Errorf(codes.FailedPrecondition, "can't load the certificate %s: %v", p.cert, err)
	}
	return &certificate, nil
}

// HTTPServerTLS returns the TLS of the HTTP port, or nil for none.
func HTTPServerTLS(cfg config.Access) (*tls.Config, error) {
	cfg.ServiceCerts = ""
	return GRPCServerTLS(cfg, nil)
}

// GRPCServerTLS returns the TLS of a port that serves these roles, or nil for none. Another service
// gets the certificate of the role that it asks for, and everyone else the public one.
func GRPCServerTLS(cfg config.Access, roles []string) (*tls.Config, error) {
	server := &tls.Config{MinVersion: tls.VersionTLS12}
	pairs := map[string]keyPair{}
	if cfg.ServiceCerts != "" {
		var err error
		if server.ClientCAs, err = loadAuthority(pairIn(cfg.ServiceCerts, authorityName).cert); err != nil {
			return nil, err
		}
		// Holders of keys have no certificate. The Guard decides what each caller may do.
		server.ClientAuth = tls.VerifyClientCertIfGiven
		for _, role := range roles {
			pairs[ServiceName(role)] = pairIn(cfg.ServiceCerts, role)
		}
		pairs[""] = pairIn(cfg.ServiceCerts, roles[0])
	}
	if cfg.TLSCert != "" {
		pairs[""] = keyPair{cfg.TLSCert, cfg.TLSKey}
	}
	if len(pairs) == 0 {
		return nil, nil
	}
	for _, pair := range pairs {
		if _, err := pair.load(); err != nil {
			return nil, err
		}
	}
	server.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if pair, ok := pairs[hello.ServerName]; ok {
			return pair.load()
		}
		return pairs[""].load()
	}
	return server, nil
}

// ServiceClientTLS returns the TLS with which one role calls another.
func ServiceClientTLS(dir, from, to string) (*tls.Config, error) {
	client, err := ClientTLS(pairIn(dir, authorityName).cert)
	if err != nil {
		return nil, err
	}
	pair := pairIn(dir, from)
	if _, err := pair.load(); err != nil {
		return nil, err
	}
	client.ServerName = ServiceName(to)
	client.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return pair.load() }
	return client, nil
}

// ClientTLS trusts the authority in a PEM file, or the system's authorities if path is empty.
func ClientTLS(path string) (*tls.Config, error) {
	client := &tls.Config{MinVersion: tls.VersionTLS12}
	if path == "" {
		return client, nil
	}
	var err error
	client.RootCAs, err = loadAuthority(path)
	return client, err
}

func loadAuthority(path string) (*x509.CertPool, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, status.Errorf(codes.FailedPrecondition, "can't load the certificate authority: %v", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(data) {
		return nil, status.Errorf(codes.FailedPrecondition, "%s holds no PEM certificate", path)
	}
	return pool, nil
}
