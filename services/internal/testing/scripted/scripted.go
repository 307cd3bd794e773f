// Package scripted serves a chat endpoint on loopback whose replies come from a script, not a model.
// It lets tests drive the real services with no key or network.
package scripted

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay/services/internal/rules"
)

// Model is the name that replies carry, so that the record shows that no model wrote them.
const Model = rules.ScriptedModel

// Message is one chat message.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Request is what the endpoint was asked.
type Request struct {
	Model       string            `json:"model"`
	Messages    []Message         `json:"messages"`
	Seed        *int              `json:"seed"`
	Temperature *float64          `json:"temperature"`
	Tools       []json.RawMessage `json:"tools"`

	// Index counts the endpoint's requests from 0.
	Index int `json:"-"`
	// Key is the bearer token.
	Key  string `json:"-"`
	Body []byte `json:"-"`
	// Context ends when the caller hangs up. A script that blocks must watch it.
	Context context.Context `json:"-"`
}

// Prompt returns the text of all messages.
func (r Request) Prompt() string {
	texts := make([]string, len(r.Messages))
	for i, message := range r.Messages {
		texts[i] = message.Content
	}
	return strings.Join(texts, "\n")
}

// Script answers a request. Calls may come side by side.
type Script func(Request) Reply

// Server is a running endpoint.
type Server struct {
	// URL is the value for LLM_BASE_URL.
	URL string

	script   Script
	http     *httptest.Server
	mu       sync.Mutex
	requests []Request
}

// Start serves script on a free loopback port.
func Start(script Script) *Server {
	s := &Server{script: script}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.complete)
	// As Anthropic's does, it refuses to list its models to a key that may chat.
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL + "/v1"
	return s
}

// Requests returns everything asked so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Close hangs up on open calls and stops the endpoint.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

func (s *Server) complete(w http.ResponseWriter, r *http.Request) {
	request := Request{Key: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), Context: r.Context()}
	var err error
	if request.Body, err = io.ReadAll(r.Body); err == nil {
		err = json.Unmarshal(request.Body, &request)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	request.Index = len(s.requests)
	s.requests = append(s.requests, request)
	s.mu.Unlock()
	s.script(request).write(w, request)
}
