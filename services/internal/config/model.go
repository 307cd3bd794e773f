package config

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-shellwords"

	"github.com/assay/assay/services/internal/workspace"
)

// OpenAIBaseURL is the endpoint where no other is set.
const OpenAIBaseURL = "https://api.openai.com/v1"

// DefaultMaxTokens leaves a reasoning model room to think. It is the most that gpt-4o-mini takes.
const DefaultMaxTokens = 16384

const mostExtraBodyBytes = 64 << 10

// Models is how the Generator reaches its models.
type Models struct {
	Coder    Model
	Reviewer Model
	// MaxTokens and Temperature apply where a request sets none. A nil Temperature is left to the endpoint.
	MaxTokens   int
	Temperature *float64
	// MaxTokensIsDefault lets an endpoint that allows less than MaxTokens be asked for less.
	MaxTokensIsDefault bool
	// Timeout bounds one request.
	Timeout     time.Duration
	MaxAttempts int
	// MaxWait is the longest Retry-After that is sat out.
	MaxWait        time.Duration
	CommandTimeout time.Duration
	PriceFile      string
}

// Model is one role's model.
type Model struct {
	Name     string
	Endpoint Endpoint
	// ReasoningEffort applies where a request sets none. Empty leaves it to the endpoint.
	ReasoningEffort string
	// ExtraBody holds further fields for the body of each request.
	ExtraBody map[string]json.RawMessage
	// Command is the role's external command with its arguments, if it has one.
	Command []string
	// NameSetting and CommandSetting say where to set Name and Command.
	NameSetting    string
	CommandSetting string
}

// Endpoint is a server that speaks OpenAI's chat completions.
type Endpoint struct {
	BaseURL string
	Key     string
	// CapField is `max_tokens`, `max_completion_tokens` or `auto`.
	CapField string
	// Omit lists optional fields that are never sent.
	Omit []string
	// Zero means no limit.
	RequestsPerMinute int
	TokensPerMinute   int
	ConcurrentCalls   int
	// Prefix starts the names of its settings: `LLM` or `REVIEW`. KeySetting is the name of its key's.
	Prefix     string
	KeySetting string
}

// Models reads the settings of the coder and the reviewer.
func (s *Settings) Models() (Models, error) {
	r := s.Read()
	models := Models{
		Coder: Model{
			Name: r.String("LLM_MODEL", ""), NameSetting: "LLM_MODEL",
			Command: r.command("LLM_COMMAND"), CommandSetting: "LLM_COMMAND",
			Endpoint:        r.endpoint("LLM"),
			ReasoningEffort: r.effort("LLM_REASONING_EFFORT", ""), ExtraBody: r.extraBody("LLM_EXTRA_BODY", nil),
		},
		MaxTokens:          r.Int("LLM_MAX_TOKENS", DefaultMaxTokens, 1, 1_000_000),
		MaxTokensIsDefault: r.text("LLM_MAX_TOKENS") == "",
		Timeout:            r.timeout("LLM_TIMEOUT", 5*time.Minute),
		MaxAttempts:        r.Int("LLM_MAX_ATTEMPTS", 6, 1, 100),
		MaxWait:            r.Duration("LLM_MAX_WAIT", 90*time.Second),
		CommandTimeout:     r.timeout("LLM_COMMAND_TIMEOUT", 10*time.Minute),
		PriceFile:          r.Path("ASSAY_PRICES", ""),
	}
	if temperature := r.Float("LLM_TEMPERATURE", -1, 0, 2); temperature >= 0 {
		models.Temperature = &temperature
	}
	models.Reviewer = Model{
		Name: r.String("REVIEW_MODEL", models.Coder.Name), NameSetting: "REVIEW_MODEL",
		Command: r.command("REVIEW_COMMAND"), CommandSetting: "REVIEW_COMMAND",
		Endpoint: models.Coder.Endpoint,
	}
	// The coder's key goes to the coder's endpoint only.
	if base := r.baseURL("REVIEW_BASE_URL", models.Coder.Endpoint.BaseURL); base != models.Coder.Endpoint.BaseURL {
		models.Reviewer.Endpoint = r.endpoint("REVIEW")
	} else if key := r.key("REVIEW_API_KEY"); key != "" {
		models.Reviewer.Endpoint.Key, models.Reviewer.Endpoint.KeySetting = key, "REVIEW_API_KEY"
	}
	// What suits one model may be an error to another.
	var inherited Model
	if models.Reviewer.Name == models.Coder.Name && models.Reviewer.Endpoint.BaseURL == models.Coder.Endpoint.BaseURL {
		inherited = models.Coder
	}
	models.Reviewer.ReasoningEffort = r.effort("REVIEW_REASONING_EFFORT", inherited.ReasoningEffort)
	models.Reviewer.ExtraBody = r.extraBody("REVIEW_EXTRA_BODY", inherited.ExtraBody)
	return models, r.Err()
}

func (r *Reader) endpoint(prefix string) Endpoint {
	const most = 1_000_000_000
	endpoint := Endpoint{
		BaseURL:           r.baseURL(prefix+"_BASE_URL", OpenAIBaseURL),
		Key:               r.key(prefix + "_API_KEY"),
		CapField:          r.OneOf(prefix+"_MAX_TOKENS_FIELD", "auto", "auto", "max_tokens", "max_completion_tokens"),
		Omit:              r.List(prefix + "_OMIT"),
		RequestsPerMinute: r.Int(prefix+"_REQUESTS_PER_MINUTE", 0, 0, most),
		TokensPerMinute:   r.Int(prefix+"_TOKENS_PER_MINUTE", 0, 0, most),
		ConcurrentCalls:   r.Int(prefix+"_CONCURRENT_CALLS", 16, 0, 10_000),
		Prefix:            prefix,
		KeySetting:        prefix + "_API_KEY",
	}
	for _, field := range endpoint.Omit {
		if !slices.Contains([]string{"temperature", "seed", "response_format"}, field) {
			r.Reject(prefix+"_OMIT", "a list of temperature, seed and response_format")
			break
		}
	}
	return endpoint
}

// effort takes any word, since each provider has its own and adds more.
func (r *Reader) effort(name, fallback string) string {
	return parse(r, name, fallback, "one word, such as none, low, medium or high", func(text string) (string, bool) {
		word := strings.ToLower(text)
		return word, len(word) <= 16 && !strings.ContainsFunc(word, func(c rune) bool { return c < 'a' || c > 'z' })
	})
}

// extraBody's messages don't quote the value, which may hold a key.
func (r *Reader) extraBody(name string, fallback map[string]json.RawMessage) map[string]json.RawMessage {
	text := r.text(name)
	if text == "" {
		return fallback
	}
	var fields map[string]json.RawMessage
	if len(text) > mostExtraBodyBytes || json.Unmarshal([]byte(text), &fields) != nil {
		r.Failf(`%s must be a JSON object of at most 64 KiB, such as {"top_p": 0.9}`, name)
	}
	for _, own := range []string{"model", "messages", "tools", "stream", "n", "max_tokens", "max_completion_tokens"} {
		if fields[own] != nil {
			r.Failf("%s can't set %q, which Assay decides", name, own)
		}
	}
	return fields
}

// baseURL also takes the full address of chat completions, which providers' pages often give.
// Its messages don't quote the value, which may hold a password.
func (r *Reader) baseURL(name, fallback string) string {
	parsed, err := url.Parse(r.String(name, fallback))
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		r.Failf("%s must be an address that starts with http:// or https://, such as http://localhost:11434/v1", name)
		return fallback
	}
	parsed.Path = strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), "/chat/completions")
	parsed.Fragment = ""
	return parsed.String()
}

func (r *Reader) key(name string) string {
	key := strings.TrimPrefix(r.String(name, ""), "Bearer ")
	if strings.ContainsFunc(key, func(c rune) bool { return c < ' ' || c > '~' }) {
		r.Failf("%s holds a character that no key has, such as a line break or a curly quote: paste it again", name)
	}
	return key
}

func (r *Reader) timeout(name string, fallback time.Duration) time.Duration {
	timeout := r.Duration(name, fallback)
	if timeout == 0 {
		r.Reject(name, "more than zero")
	}
	return timeout
}

// command splits a command into words. It will start in a fresh folder, so a word that names a file
// here becomes that file's absolute path.
func (r *Reader) command(name string) []string {
	text := r.String(name, "")
	if filepath.Separator == '\\' {
		text = strings.ReplaceAll(text, `\`, `\\`)
	}
	parser := shellwords.NewParser()
	words, err := parser.Parse(text)
	if err != nil || parser.Position >= 0 {
		r.Failf("%s must be one program and its arguments, with any quotes closed; for pipes and redirection write sh -c '…'", name)
		return nil
	}
	for i, word := range words {
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() && !slices.Contains(workspace.Names(), word) {
			if path, err := filepath.Abs(word); err == nil {
				words[i] = path
			}
		}
	}
	return words
}
