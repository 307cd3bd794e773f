package verifier

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/encoding/protojson"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
)

// Inspect parses Python in a cell, without running it.
func (s *Server) Inspect(ctx context.Context, request *verifierv1.InspectRequest) (*verifierv1.InspectResponse, error) {
	if described, err := language.Named(request.GetLanguage()); err != nil {
		return nil, err
	} else if described.Name != language.Python {
		return outlineOther(described, request.GetSources()), nil
	}
	outlines, err := s.outline(ctx, request.GetSources())
	if err != nil {
		return nil, err
	}
	return &verifierv1.InspectResponse{Outlines: outlines}, nil
}

func (s *Server) outline(ctx context.Context, sources []string) ([]*verifierv1.Outline, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	input, err := pack(&verifierv1.InspectRequest{Sources: sources})
	if err != nil {
		return nil, err
	}
	reply, err := s.sandbox.Run(ctx, &sandboxv1.RunRequest{Main: &sandboxv1.Cell{Program: "outline", Input: input}})
	if err != nil {
		return nil, err
	}
	var found verifierv1.InspectResponse
	cell := reply.GetMain()
	switch {
	case protojson.Unmarshal(cell.GetReport(), &found) == nil && len(found.GetOutlines()) == len(sources):
		return found.GetOutlines(), nil
	case cell.GetEnding() == sandboxv1.Ending_ENDING_EXITED:
		return nil, fmt.Errorf("the parser failed: %s", lastLine(cell.GetStderr()))
	case len(sources) == 1:
		return []*verifierv1.Outline{{SyntaxError: "the parser " + howItEnded(cell), ErrorLine: 1}}, nil
	}
	// One source that exhausts the parser must not take the others with it.
	first, err := s.outline(ctx, sources[:len(sources)/2])
	if err != nil {
		return nil, err
	}
	rest, err := s.outline(ctx, sources[len(sources)/2:])
	return append(first, rest...), err
}
