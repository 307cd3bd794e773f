package chat

import (
	"fmt"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
)

// CheckKey refuses to call OpenAI without a key. Other endpoints may need none.
func (c *Client) CheckKey() error {
	if c.endpoint.Key == "" && c.endpoint.BaseURL == config.OpenAIBaseURL {
		return Errorf("MODEL_KEY", "no API key is set: set %s for OpenAI, or %s_BASE_URL for another endpoint", c.endpoint.KeySetting, c.endpoint.Prefix)
	}
	return nil
}

// Errorf returns a system failure that callers can tell apart by its reason.
func Errorf(reason, format string, args ...any) error {
	return rpc.WithReason(status.Errorf(codes.Unavailable, format, args...), reason)
}

func (c *Client) explain(f *failure, model string, attempts int) error {
	prefix, said := c.endpoint.Prefix, f.message
	if f.status != 0 {
		said = fmt.Sprintf("HTTP %d: %s", f.status, said)
	}
	if attempts > 1 {
		said += fmt.Sprintf("; tried %d times", attempts)
	}
	sentence := func(what, cure string) string {
		return fmt.Sprintf("the model endpoint %s %s (%s): %s", c.base, what, said, cure)
	}
	fail := func(reason, what, cure string) error { return Errorf(reason, "%s", sentence(what, cure)) }
	switch {
	case f.kind == quotaSpent:
		return exhausted(sentence("says that the quota is spent", "add credit or raise the limit with the provider"), f)
	case f.wait > c.settings.MaxWait:
		return exhausted(sentence("asks for a wait of "+f.wait.Round(time.Second).String(), "try again after that, or raise LLM_MAX_WAIT"), f)
	case f.kind == rateLimited:
		return exhausted(sentence("keeps limiting the rate", "try again later, or set "+prefix+"_REQUESTS_PER_MINUTE or "+prefix+"_TOKENS_PER_MINUTE"), f)
	case f.kind == badKey && c.endpoint.Key == "":
		return fail("MODEL_KEY", "needs an API key", "set "+c.endpoint.KeySetting)
	case f.kind == badKey:
		return fail("MODEL_KEY", "refused the API key", "check "+c.endpoint.KeySetting)
	case f.kind == notFound:
		return fail("MODEL_NOT_FOUND", fmt.Sprintf("does not serve %q", model), "check the model's name, and "+prefix+"_BASE_URL, which usually ends in /v1")
	case f.kind == overAllowance:
		return fail("MODEL_REFUSED", "allows fewer tokens a minute than this one request needs", "lower LLM_MAX_TOKENS")
	case f.kind == refused:
		return fail("MODEL_REFUSED", "refused the request", "check the model's name, and that the prompt and LLM_MAX_TOKENS fit its context"+c.extraBodyHint())
	case f.kind == timedOut:
		return fail("MODEL_DOWN", "is too slow", "raise LLM_TIMEOUT, or lower "+prefix+"_CONCURRENT_CALLS if it queues requests")
	case f.kind == unreachable:
		return fail("MODEL_DOWN", "can't be reached", "start it, or check "+prefix+"_BASE_URL")
	}
	return fail("MODEL_DOWN", "is failing", "try again later, or check "+prefix+"_BASE_URL")
}

func (c *Client) extraBodyHint() string {
	if len(c.settings.Coder.ExtraBody)+len(c.settings.Reviewer.ExtraBody) == 0 {
		return ""
	}
	return ", and that it takes the fields of LLM_EXTRA_BODY or REVIEW_EXTRA_BODY"
}

func exhausted(message string, f *failure) error {
	s := status.New(codes.ResourceExhausted, message)
	if timed, err := s.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(f.wait)}); err == nil && f.waitGiven {
		s = timed
	}
	return rpc.WithReason(s.Err(), "QUOTA_EXHAUSTED")
}
