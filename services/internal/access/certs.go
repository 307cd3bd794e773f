package access

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io/fs"
	"net"
	"os"
	"time"
)

const (
	authorityName = "ca"
	authorityLife = 10 * 365 * 24 * time.Hour
	// Clocks differ between machines, so a certificate starts a little before it is made.
	clockSlack = time.Hour
)

// WriteCertificates fills dir with an authority, a certificate for each holder, and a public one for
// hosts. An authority that is already there is kept, so that running it again renews the rest.
func WriteCertificates(dir string, holders, hosts []string, expires time.Time) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	authority, err := ensureAuthority(pairIn(dir, authorityName))
	if err != nil {
		return err
	}
	for _, holder := range holders {
		if err := issue(pairIn(dir, holder), authority, &x509.Certificate{
			Subject:     pkix.Name{CommonName: ServiceName(holder)},
			DNSNames:    []string{ServiceName(holder)},
			NotAfter:    expires,
			ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		}); err != nil {
			return err
		}
	}
	public := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Assay"},
		NotAfter:    expires,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range append([]string{"localhost", "127.0.0.1", "::1"}, hosts...) {
		if ip := net.ParseIP(host); ip != nil {
			public.IPAddresses = append(public.IPAddresses, ip)
		} else {
			public.DNSNames = append(public.DNSNames, host)
		}
	}
	return issue(pairIn(dir, "public"), authority, public)
}

func ensureAuthority(pair keyPair) (*tls.Certificate, error) {
	if _, err := os.Stat(pair.cert); errors.Is(err, fs.ErrNotExist) {
		if err := issue(pair, nil, &x509.Certificate{
			Subject:  pkix.Name{CommonName: "Assay authority"},
			NotAfter: time.Now().Add(authorityLife),
			IsCA:     true,
			KeyUsage: x509.KeyUsageCertSign,
		}); err != nil {
			return nil, err
		}
	}
	return pair.load()
}

// issue writes a new key and its certificate, which signs itself when authority is nil.
func issue(pair keyPair, authority *tls.Certificate, template *x509.Certificate) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template.NotBefore = time.Now().Add(-clockSlack)
	template.KeyUsage |= x509.KeyUsageDigitalSignature
	template.BasicConstraintsValid = true
	if authority == nil {
		authority = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(pair.key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600),
		os.WriteFile(pair.cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o644),
	)
}
