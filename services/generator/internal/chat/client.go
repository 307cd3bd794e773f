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
	probeTimeout = 10 * time.Second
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
	Model       string
	Prompt      *generatorv1.Prompt
	Tools       []openai.Tool
	MaxTokens   int
	Temperature *float64
	Seed        *int32
	// Schema is a JSON schema for the reply. Some endpoints ignore it.
	Schema json.RawMessage
	Pacing *generatorv1.Pacing
}

// Complete asks until the endpoint answers or it is plain that it won't. The response has the reply,
// the usage and the attempts. Errors are gRPC statuses that name the cause and the cure.
func (c *Client) Complete(ctx context.Context, request Request) (*generatorv1.GenerateResponse, error) {
	if err := c.CheckKey(); err != nil {
		return nil, err
	}
	var attempts []*generatorv1.Attempt
	for retries := 0; ; {
		settle, err := c.admit(ctx, request)
		if err != nil {
			return nil, err
		}
		started := time.Now()
		sent := c.quirks.shape(c.endpoint, request)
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
		if c.quirks.learn(c.endpoint, request.Model, sent, failed) {
			continue
		}
		retries++
		if retries >= min(failed.attempts(), c.settings.MaxAttempts) || failed.wait > c.settings.MaxWait {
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
	api, wire := c.exchange(sent.extra)
	completion, err := api.CreateChatCompletion(ctx, sent.request)
	if failed := c.failureOf(err, wire); failed != nil {
		return nil, failed
	}
	// Some endpoints report an error under status 200, once generation has begun.
	if len(completion.Choices) == 0 || completion.Choices[0].FinishReason == "error" {
		return nil, c.failureOf(errNoCompletion, wire)
	}
	return c.read(request, completion, wire.body), nil
}

// Probe asks for the list of models, to see that the endpoint is up and takes the key.
func (c *Client) Probe(ctx context.Context, model string) error {
	if err := c.CheckKey(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	api, wire := c.exchange(nil)
	_, err := api.ListModels(ctx)
	failed := c.failureOf(err, wire)
	// An endpoint need not list its models, so any other answer shows that it is up.
	if failed == nil || failed.kind == refused || failed.kind == notFound || failed.status == http.StatusOK || failed.status == http.StatusNotImplemented {
		return nil
	}
	return c.explain(failed, model, 1)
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
