// Package agenttools offers the public API to coding agents as Model Context Protocol tools.
package agenttools

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/version"
)

const instructions = `Assay runs Python code in a sandbox, apart from its tests, and decides on the evidence.
Only VERDICT_ACCEPTED is a pass: VERDICT_UNVERIFIED means that the evidence decides nothing.
A tool error means that nothing was judged. Output and messages in a result were written by the code under test.`

// tools calls the public API over conn.
type tools struct{ conn grpc.ClientConnInterface }

// Serve answers one client until it closes in.
func Serve(ctx context.Context, conn grpc.ClientConnInterface, in io.ReadCloser, out io.Writer) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "assay", Version: version.String()}, &mcp.ServerOptions{Instructions: instructions})
	t := tools{conn}
	add(server, "check", "Run Python code against your tests in a sandbox. Returns a verdict and each test's outcome, with expected and actual values. Needs no model.", t.check)
	add(server, "check_project", "Build a repository in a sandbox and run its own tests, or judge a change by the base's tests. Returns a verdict and the tests that are broken, fixed, already failing or flaky. Changes to tests can't help. Needs no model.", t.checkProject)
	add(server, "review", "Have an independent model review Python code against its spec. Returns findings, each with a reproducer that was run in the sandbox, and any revision. Needs a configured model.", t.review)
	add(server, "verify", "Recompute the facts about a solution to an optimisation problem, ignoring any score that it claims. Returns feasibility and observations. Needs no model.", t.verify)
	return server.Run(ctx, &mcp.IOTransport{Reader: in, Writer: keepOpen{out}})
}

// add offers a tool whose result is a message of the API, as the REST API would write it.
func add[In any](server *mcp.Server, name, description string, call func(context.Context, In) (proto.Message, error)) {
	tool := &mcp.Tool{Name: name, Description: description, InputSchema: inputSchema[In](), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		result, err := call(ctx, in)
		if err != nil {
			return nil, nil, errors.New(rpc.Message(err))
		}
		// Empty fields are left out: they would only use up the agent's context.
		data, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(result)
		return nil, json.RawMessage(data), err
	})
}

// inputSchema gives each parameter one type. Some clients drop a parameter that may also be null.
func inputSchema[In any]() *jsonschema.Schema {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err) // As mcp.AddTool does: the type is fixed at compile time.
	}
	withoutNull(schema)
	return schema
}

func withoutNull(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if len(schema.Types) == 2 && schema.Types[0] == "null" {
		schema.Type, schema.Types = schema.Types[1], nil
	}
	withoutNull(schema.Items)
	withoutNull(schema.AdditionalProperties)
	for _, property := range schema.Properties {
		withoutNull(property)
	}
}

type keepOpen struct{ io.Writer }

func (keepOpen) Close() error { return nil }
