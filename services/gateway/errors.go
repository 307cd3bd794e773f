package gateway

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"
)

// Health answers 200 while ready returns nil, and 503 otherwise.
func Health(ready func() error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if err := ready(); err != nil {
			refuse(w, http.StatusServiceUnavailable, codes.Unavailable, "%v", err)
			return
		}
		writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	})
}

// refuse answers in the shape of a gRPC status, so that clients need only one way to read errors.
func refuse(w http.ResponseWriter, httpStatus int, code codes.Code, format string, args ...any) {
	writeJSON(w, httpStatus, map[string]any{"code": code, "message": fmt.Sprintf(format, args...), "details": []any{}})
}

func writeJSON(w http.ResponseWriter, httpStatus int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(httpStatus)
	_ = json.NewEncoder(w).Encode(body) // It fails only when the client has gone.
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/v1/") }
