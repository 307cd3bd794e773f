package gateway

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
)

// requireOwnSite keeps another site's page from driving the server through its visitor's browser.
func (cfg Config) requireOwnSite(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("X-Frame-Options", "DENY")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store") // Nothing of a run may outlast a session. Only static files lift this.
		switch {
		case !cfg.allowsHost(r.Host):
			refuse(w, http.StatusForbidden, codes.PermissionDenied, "this server does not answer to the name %.200q; if it should, add the name to ASSAY_ALLOWED_HOSTS", r.Host)
		case fromAnotherSite(origins, r):
			refuse(w, http.StatusForbidden, codes.PermissionDenied, "requests from another site's page are refused")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// fromAnotherSite holds reads to the rule for writes, since some start a download. Only a link may
// lead here from elsewhere.
func fromAnotherSite(origins *http.CrossOriginProtection, r *http.Request) bool {
	if r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" {
		return false
	}
	asWrite := *r
	asWrite.Method = http.MethodPost
	return origins.Check(&asWrite) != nil
}

// allowsHost stops DNS rebinding, where a stranger's name is made to point at this machine.
// That needs a name, so any IP address is allowed.
func (cfg Config) allowsHost(hostPort string) bool {
	if !cfg.Loopback && len(cfg.AllowedHosts) == 0 {
		return true
	}
	host := hostname(hostPort)
	if _, err := netip.ParseAddr(host); err == nil || host == "localhost" {
		return true
	}
	return slices.ContainsFunc(cfg.AllowedHosts, func(allowed string) bool { return hostname(allowed) == host })
}

func hostname(hostPort string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostPort}).Hostname()), ".")
}
