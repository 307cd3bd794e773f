package figure

import (
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

// ResultsFile is the name of an experiment's results as JSON.
const ResultsFile = "results.json"

// SameResults reports whether two such files hold the same. Each lists every field of the version
// that wrote it, set or not, so their text differs once a field is added.
func SameResults(a, b []byte) bool {
	x, y := &orchestratorv1.GetEvalResponse{}, &orchestratorv1.GetEvalResponse{}
	return protojson.Unmarshal(a, x) == nil && protojson.Unmarshal(b, y) == nil && proto.Equal(x, y)
}
