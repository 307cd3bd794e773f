package chat

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/sashabaranov/go-openai"
)

const maxReplyBytes = 4 << 20

var errTooLarge = errors.New("its reply is larger than 4 MiB")

// wire carries one request for go-openai. It writes the body itself, since the library drops a
// temperature of zero and every field that it doesn't know, and it keeps the raw reply.
type wire struct {
	client *Client
	fields map[string]any

	sent   bool
	status int
	header http.Header
	body   []byte
}

func (c *Client) exchange(fields map[string]any) (*openai.Client, *wire) {
	w := &wire{client: c, fields: fields}
	settings := openai.DefaultConfig(c.endpoint.Key)
	settings.BaseURL, settings.HTTPClient = c.base, w
	return openai.NewClientWithConfig(settings), w
}

func (w *wire) Do(request *http.Request) (*http.Response, error) {
	w.sent = true
	request.URL.User, request.URL.RawQuery = w.client.full.User, w.client.full.RawQuery
	content, err := json.Marshal(w.fields)
	if err != nil {
		return nil, err
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(content)), int64(len(content))
	response, err := w.client.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if err != nil {
		return nil, err
	}
	w.status, w.header = response.StatusCode, response.Header
	if len(body) > maxReplyBytes {
		return nil, errTooLarge
	}
	w.body, response.Body = body, io.NopCloser(bytes.NewReader(body))
	return response, nil
}
