package chat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
)

var errNoCompletion = errors.New("its reply holds no completion")

type kind int

const (
	unreachable kind = iota
	timedOut
	serverFault
	rateLimited
	quotaSpent
	overAllowance
	badKey
	notFound
	refused
)

// failure is why one attempt got no answer.
type failure struct {
	kind    kind
	status  int
	message string
	// wait is how long the endpoint asked us to hold off, where waitGiven.
	wait      time.Duration
	waitGiven bool
}

// attempts returns how many tries a failure of this kind deserves, before the operator's limit.
func (f *failure) attempts() int {
	switch f.kind {
	case serverFault, rateLimited:
		return math.MaxInt
	case unreachable:
		return 4
	case timedOut:
		return 2
	}
	return 1
}

// failureOf classifies the outcome of a request. It reads the raw body, since go-openai knows only one
// of the shapes that errors come in.
func (c *Client) failureOf(err error, w *wire) *failure {
	if err == nil && w.status < http.StatusMultipleChoices {
		return nil
	}
	f := &failure{status: w.status}
	var transport *url.Error
	switch {
	case !w.sent, errors.Is(err, errTooLarge):
		f.kind, f.message = refused, err.Error()
	case errors.Is(err, context.DeadlineExceeded):
		f.kind, f.message = timedOut, "no reply came in time"
	case errors.As(err, &transport):
		f.kind, f.message = unreachable, transport.Err.Error()
	case w.status == 0:
		f.kind, f.message = unreachable, err.Error()
	default:
		reported := parseError(w.body)
		f.message = cmp.Or(reported.message, http.StatusText(w.status))
		code := w.status
		if code == http.StatusOK {
			code = cmp.Or(reported.status, http.StatusBadGateway)
			f.message = cmp.Or(reported.message, "its reply is not a chat completion")
		} else if location := w.header.Get("Location"); location != "" {
			f.message = "it redirects to " + location
		}
		f.kind = classify(code, strings.ToLower(reported.labels), strings.ToLower(f.message))
		f.wait, f.waitGiven = retryAfter(w.header, time.Now())
	}
	f.message = oneLine(c.secrets.ScrubAll(f.message))
	return f
}

func classify(code int, labels, message string) kind {
	hasAny := func(text string, parts ...string) bool {
		for _, part := range parts {
			if strings.Contains(text, part) {
				return true
			}
		}
		return false
	}
	switch {
	case code == http.StatusPaymentRequired, hasAny(labels, "insufficient_quota", "credit_balance", "usage_limit_exceeded", "spend_limit", "billing"),
		hasAny(message, "credit balance is too low"):
		return quotaSpent
	case code == http.StatusRequestEntityTooLarge && hasAny(labels, "rate_limit"), code == http.StatusTooManyRequests && hasAny(message, "request too large"):
		return overAllowance
	case code == http.StatusTooManyRequests:
		return rateLimited
	case code == http.StatusUnauthorized, code == http.StatusForbidden, code == http.StatusBadRequest && hasAny(message, "api key"):
		return badKey
	case code == http.StatusNotFound, code == http.StatusMethodNotAllowed, code/100 == 3, hasAny(labels, "model_not_found", "model_decommissioned"):
		return notFound
	case code == http.StatusRequestTimeout, code == http.StatusConflict, code >= http.StatusInternalServerError:
		return serverFault
	}
	return refused
}

type reportedError struct {
	message string
	// labels holds the error's type and code.
	labels string
	// generated is the model's reply, where the endpoint itself rejected it.
	generated string
	// status is the code, where that is an HTTP status.
	status int
}

// parseError reads an error given as an object, a string, an array of either, or plain text.
func parseError(body []byte) reportedError {
	var value any
	if json.Unmarshal(body, &value) != nil {
		if text := bytes.TrimSpace(body); !bytes.HasPrefix(text, []byte("<")) {
			return reportedError{message: string(text)}
		}
		return reportedError{message: "it sent a web page"}
	}
	for {
		switch v := value.(type) {
		case string:
			return reportedError{message: v}
		case []any:
			if len(v) == 0 {
				return reportedError{}
			}
			value = v[0]
		case map[string]any:
			message, found := v["message"].(string)
			if !found || v["error"] != nil && message == "" {
				value = pick(v, "error", "detail", "msg", "choices")
				continue
			}
			reported := reportedError{message: message, labels: fmt.Sprint(v["type"], " ", v["code"])}
			reported.generated, _ = v["failed_generation"].(string)
			if code, ok := v["code"].(float64); ok && code >= 400 && code < 600 {
				reported.status = int(code)
			}
			return reported
		default:
			return reportedError{}
		}
	}
}

func pick(object map[string]any, keys ...string) any {
	for _, key := range keys {
		if value := object[key]; value != nil {
			return value
		}
	}
	return nil
}

func retryAfter(header http.Header, now time.Time) (time.Duration, bool) {
	const year = 365 * 24 * time.Hour
	for _, form := range []struct {
		name string
		unit time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if n, err := strconv.ParseFloat(header.Get(form.name), 64); err == nil && n >= 0 {
			return time.Duration(min(n*float64(form.unit), float64(year))), true
		}
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, date.Sub(now)), true
	}
	return 0, false
}

// oneLine makes an endpoint's words safe for a terminal and short enough to read.
func oneLine(text string) string {
	const most = 400
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if len(text) > most {
		text = text[:most] + "…"
	}
	return strings.TrimRight(strings.ToValidUTF8(text, ""), ".")
}
