package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
)

const uploadTimeout = 5 * time.Minute

// requireOwnSite keeps another site's page from driving the server through its visitor's browser.
func (cfg Config) requireOwnSite(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("X-Frame-Options", "DENY")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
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

// readJSON passes on only requests that protobuf can hold: text in UTF-8, and a body, if any, that is
// one JSON value of at most limit bytes.
func readJSON(limit int, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if query, err := url.QueryUnescape(r.URL.RawQuery); err != nil || !utf8.ValidString(query) || !utf8.ValidString(r.URL.Path) {
			refuse(w, http.StatusBadRequest, codes.InvalidArgument, "the address is not percent-encoded UTF-8")
			return
		}
		declared := r.Header.Get("Content-Type")
		if r.ContentLength == 0 && (declared == "" || r.Method != http.MethodPost) {
			next.ServeHTTP(w, r)
			return
		}
		// A form on any site can post the other common types without the browser asking first.
		if kind, _, _ := mime.ParseMediaType(declared); kind != "application/json" {
			refuse(w, http.StatusUnsupportedMediaType, codes.InvalidArgument, "send the header `Content-Type: application/json`")
			return
		}
		body, err := readBody(w, r, int64(limit))
		var tooLarge *http.MaxBytesError
		switch {
		case errors.As(err, &tooLarge):
			refuse(w, http.StatusRequestEntityTooLarge, codes.InvalidArgument, "the request is larger than %d bytes (ASSAY_MAX_REQUEST_MIB)", limit)
		case err != nil:
			refuse(w, http.StatusBadRequest, codes.InvalidArgument, "can't read the request as JSON: %v", err)
		default:
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
		}
	})
}

func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, &http.MaxBytesError{Limit: limit}
	}
	// The deadline is lifted again because the reply may take hours.
	connection := http.NewResponseController(w)
	if connection.SetReadDeadline(time.Now().Add(uploadTimeout)) == nil {
		defer func() { _ = connection.SetReadDeadline(time.Time{}) }()
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if err != nil {
		return nil, err
	}
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	if len(body) > 0 && !json.Valid(body) {
		return nil, json.Unmarshal(body, new(json.RawMessage))
	}
	return body, nil
}

func mayBePage(r *http.Request) bool {
	return (r.Method == http.MethodGet || r.Method == http.MethodHead) && !strings.HasPrefix(r.URL.Path, "/v1/")
}
