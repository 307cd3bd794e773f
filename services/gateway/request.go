package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc/codes"
)

const (
	uploadTimeout = 5 * time.Minute
	// The bodies in memory add up to at most this many of the largest size.
	largestAtOnce = 8
)

var errNoRoom = errors.New("the server is busy with other large requests")

// readJSON passes on only requests that protobuf can hold: text in UTF-8, and a body, if any, that is
// one JSON value of at most limit bytes.
func readJSON(limit int, next http.Handler) http.Handler {
	room := semaphore.NewWeighted(largestAtOnce * int64(limit))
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
		held := &heldBody{ReadCloser: r.Body, room: room}
		defer held.release()
		body, err := readBody(w, held, r.ContentLength, int64(limit))
		var tooLarge *http.MaxBytesError
		switch {
		case errors.As(err, &tooLarge):
			refuse(w, http.StatusRequestEntityTooLarge, codes.InvalidArgument, "the request is larger than %d bytes (ASSAY_MAX_REQUEST_MIB)", limit)
		case errors.Is(err, errNoRoom):
			w.Header().Set("Retry-After", "5")
			refuse(w, http.StatusTooManyRequests, codes.ResourceExhausted, "%v; retry in 5s", err)
		case err != nil:
			refuse(w, http.StatusBadRequest, codes.InvalidArgument, "can't read the request as JSON: %v", err)
		default:
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
		}
	})
}

func readBody(w http.ResponseWriter, upload io.ReadCloser, declared, limit int64) ([]byte, error) {
	if declared > limit {
		return nil, &http.MaxBytesError{Limit: limit}
	}
	// The deadline is lifted again because the reply may take hours.
	connection := http.NewResponseController(w)
	if connection.SetReadDeadline(time.Now().Add(uploadTimeout)) == nil {
		defer func() { _ = connection.SetReadDeadline(time.Time{}) }()
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, upload, limit))
	if err != nil {
		return nil, err
	}
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	if len(body) > 0 && !json.Valid(body) {
		return nil, json.Unmarshal(body, new(json.RawMessage))
	}
	return body, nil
}

// heldBody takes room for its bytes as they arrive, so a slow upload holds no more than it has sent.
type heldBody struct {
	io.ReadCloser
	room *semaphore.Weighted
	held int64
}

func (b *heldBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if !b.room.TryAcquire(int64(n)) {
		return 0, errNoRoom
	}
	b.held += int64(n)
	return n, err
}

func (b *heldBody) release() { b.room.Release(b.held) }

func mayBePage(r *http.Request) bool {
	return (r.Method == http.MethodGet || r.Method == http.MethodHead) && !strings.HasPrefix(r.URL.Path, "/v1/")
}
