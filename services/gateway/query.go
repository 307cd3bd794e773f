package gateway

import (
	"fmt"
	"net/url"
	"strings"
	"sync"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"google.golang.org/protobuf/proto"
)

// useStrictQueries runs once, because grpc-gateway keeps one parser for the whole process.
var useStrictQueries = sync.OnceFunc(func() { runtime.SetQueryParameterParser(&strictQuery{})(nil) })

// strictQuery refuses unknown parameters. Ignoring a misspelt filter would list everything.
type strictQuery struct{ runtime.DefaultQueryParser }

func (q *strictQuery) Parse(request proto.Message, values url.Values, filter *utilities.DoubleArray) error {
	fields := request.ProtoReflect().Descriptor().Fields()
	for parameter := range values {
		name := parameter[:strings.IndexAny(parameter+".", ".[")]
		if fields.ByTextName(name) == nil && fields.ByJSONName(name) == nil {
			return fmt.Errorf("this route has no parameter %.100q", parameter)
		}
	}
	return q.DefaultQueryParser.Parse(request, values, filter)
}
