package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"

	"github.com/assay/assay/services/internal/rpc"
)

func writeError(ctx context.Context, mux *runtime.ServeMux, marshaler runtime.Marshaler, w http.ResponseWriter, r *http.Request, err error) {
	result := rpc.Status(err)
	delay, known := rpc.RetryDelay(err)
	if !known && result.Code() == codes.Unavailable {
		delay, known = time.Second, true
	}
	if known {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(delay.Seconds()))))
	}
	runtime.DefaultHTTPErrorHandler(ctx, mux, marshaler, w, r, result.Err())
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
