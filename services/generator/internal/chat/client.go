// Package chat calls an OpenAI-compatible endpoint, and evens out how such endpoints differ.
package chat

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/url"
	"time"

	"github.com/sashabaranov/go-openai"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/internal/config"
)

const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 20 * time.Second
	// A local server may have to load its model first.
	probeTimeout = 2 * time.Minute
	// probeTokens is the least cap that every provider takes.
	probeTokens = 16
)

// Client calls one endpoint.
type Client struct {
	endpoint config.Endpoint
	settings config.Models
	// base is the endpoint's address without its password or query, which are in full.
	base    string
	full    *url.URL
	http    *http.Client
	secrets Secrets
	pacers  pacers
	quirks  quirks
}

// New returns a client. It opens nothing.
func New(endpoint config.Endpoint, settings config.Models) (*Client, error) {
	full, err := url.Parse(endpoint.BaseURL)
	if err != nil {
		return nil, errors.New(endpoint.Prefix + "_BASE_URL is not an address")
	}
	base := url.URL{Scheme: full.Scheme, Host: full.Host, Path: full.Path}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return &Client{
		endpoint: endpoint, settings: settings, base: base.String(), full: full, secrets: SecretsOf(settings),
		// A redirect would turn the POST into a GET, or carry the key to an address that nobody set.
		http: &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}, nil
}

// BaseURL returns the endpoint's address, fit to show.
func (c *Client) BaseURL() string { return c.base }

// Close drops idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Request is one completion to ask for.
type Request struct {
	Model     string
	Prompt    *generatorv1.Prompt
	Tools     []openai.Tool
	MaxTokens int
	// CapIsDefault says that nobody chose MaxTokens, so an endpoint that allows less may be asked for less.
	CapIsDefault    bool
	ReasoningEffort string
	// ExtraBody holds the operator's further fields. Those of the request win over them.
	ExtraBody   map[string]json.RawMessage
	Temperature *float64
	Seed        *int32
	// Schema is a JSON schema for the reply. Some endpoints ignore it.
	Schema json.RawMessage
	Pacing *generatorv1.Pacing
}

// Complete asks until the endpoint answers or it is plain that it won't. The response has the reply,
// the usage and the attempts. Errors are gRPC statuses that name the cause and the cure.
func (c *Client) Complete(ctx context.Context, request Request) (*generatorv1.GenerateResponse, error) {
	return c.complete(ctx, request, c.settings.MaxAttempts)
}

func (c *Client) complete(ctx context.Context, request Request, maxAttempts int) (*generatorv1.GenerateResponse, error) {
	if err := c.CheckKey(); err != nil {
		return nil, err
	}
	var attempts []*generatorv1.Attempt
	for retries := 0; ; {
		sent := c.quirks.shape(c.endpoint, request)
		settle, err := c.admit(ctx, request, sent.maxTokens)
		if err != nil {
			return nil, err
		}
		started := time.Now()
		response, failed := c.attempt(ctx, request, sent)
		attempt := &generatorv1.Attempt{HttpStatus: http.StatusOK, Seconds: time.Since(started).Seconds()}
		attempts = append(attempts, attempt)
		settle(int(response.GetUsage().GetPromptTokens()) + int(response.GetUsage().GetCompletionTokens()))
		if failed == nil {
			response.Attempts, response.Caveats = attempts, append(response.Caveats, sent.caveats...)
			response.Usage.Seconds = attempt.GetSeconds()
			return response, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		attempt.HttpStatus, attempt.Error = int32(failed.status), failed.message
		if c.quirks.learn(c.endpoint, request, sent, failed) {
			continue
		}
		retries++
		if retries >= min(failed.attempts(), maxAttempts) || failed.wait > c.settings.MaxWait {
			return nil, c.explain(failed, request.Model, len(attempts))
		}
		if err := sleep(ctx, backoff(retries, failed)); err != nil {
			return nil, err
		}
	}
}

func (c *Client) attempt(ctx context.Context, request Request, sent shape) (*generatorv1.GenerateResponse, *failure) {
	ctx, cancel := context.WithTimeout(ctx, c.settings.Timeout)
	defer cancel()
	api, wire := c.exchange(sent.body)
	// go-openai is not told the model, since it refuses some by their names before it sends anything.
	completion, err := api.CreateChatCompletion(ctx, openai.ChatCompletionRequest{})
	if rejected := c.rejectedReply(request, wire); rejected != nil {
		return rejected, nil
	}
	if failed := c.failureOf(err, wire); failed != nil {
		return nil, failed
	}
	// Some endpoints report an error under status 200, once generation has begun.
	if len(completion.Choices) == 0 || completion.Choices[0].FinishReason == "error" {
		return nil, c.failureOf(errNoCompletion, wire)
	}
	return c.read(request, completion, wire.body), nil
}

// Probe makes one tiny call. A list of models would prove less: some endpoints list what they don't
// serve, and some refuse the list to a key that may chat.
func (c *Client) Probe(ctx context.Context, request Request) error {
	limited, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request.MaxTokens = probeTokens
	_, err := c.complete(limited, request, 1)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return c.explain(&failure{kind: timedOut, message: "no reply came in " + probeTimeout.String()}, request.Model, 1)
	}
	return err
}

func backoff(retries int, failed *failure) time.Duration {
	if failed.waitGiven {
		return failed.wait
	}
	first := firstBackoff
	if failed.kind == rateLimited {
		first *= 4
	}
	limit := min(first<<min(retries-1, 10), maxBackoff)
	return limit + rand.N(limit/2)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
