package agenttools

import (
	"encoding/json"
	"io"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachParameterHasOneType(t *testing.T) {
	requests, toServer := io.Pipe()
	replies, toClient := io.Pipe()
	served := make(chan error)
	go func() { served <- Serve(t.Context(), nil, requests, toClient) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: replies, Writer: toServer}, nil)
	require.NoError(t, err)
	tools, err := session.ListTools(t.Context(), nil)
	require.NoError(t, err)
	listed, err := json.Marshal(tools)
	require.NoError(t, err)
	assert.Contains(t, string(listed), `"type":"array"`)
	assert.NotContains(t, string(listed), `"type":[`)
	require.NoError(t, session.Close())
	assert.NoError(t, <-served)
}
