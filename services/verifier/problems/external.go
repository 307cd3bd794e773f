package problems

import (
	"context"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	externalv1 "github.com/assay/assay/gen/go/assay/external/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/verifier/problems/definition"
)

const describeTimeout = 10 * time.Second

// callExternal dials a problem's verifier for one call. The connection is a plain one, so that
// none of the mesh's credentials can reach an address that a problem names.
func (s *Server) callExternal(ctx context.Context, problem *definition.Definition, timeout time.Duration, call func(context.Context, externalv1.ExternalVerifierServiceClient) error) error {
	allowed := func(address string) bool { return strings.EqualFold(address, problem.Address) }
	if !s.config.AllowAnyAddress && !slices.ContainsFunc(s.config.AllowedAddresses, allowed) {
		return problem.Places.Address.Errorf("this server may not dial %s; its operator can add that to ASSAY_EXTERNAL_VERIFIERS", problem.Address)
	}
	conn, err := grpc.NewClient("passthrough:///"+problem.Address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		return problem.Places.Address.Errorf("%v", err)
	}
	defer conn.Close()
	bounded, cancel := context.WithTimeout(metadata.NewOutgoingContext(ctx, nil), timeout)
	defer cancel()
	err = call(bounded, externalv1.NewExternalVerifierServiceClient(conn))
	switch answer := status.Convert(err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case answer.Code() == codes.Unavailable:
		return status.Errorf(codes.Unavailable, "the problem's verifier at %s can't be reached; start it and try again: %s", problem.Address, printable([]byte(answer.Message())))
	default:
		// Its own code is not passed on: InvalidArgument from a verifier is no fault of our caller's.
		return verifierFailed("%s answered %s: %s", problem.Address, answer.Code(), printable([]byte(answer.Message())))
	}
}

// describeExternal checks that the verifier answers, and takes its version.
func (s *Server) describeExternal(ctx context.Context, problem *definition.Definition) error {
	return s.callExternal(ctx, problem, describeTimeout, func(ctx context.Context, client externalv1.ExternalVerifierServiceClient) error {
		described, err := client.Describe(ctx, &externalv1.DescribeRequest{Problem: problem.View.GetName()})
		if version := described.GetVersion(); version != "" {
			problem.View.VerifierVersion = printable([]byte(version))
		}
		return err
	})
}

func (s *Server) observeExternally(ctx context.Context, problem *definition.Definition, loaded string, asked *verifierv1.EvaluateRequest, execution *corev1.Execution) error {
	request := &externalv1.VerifyRequest{Problem: problem.View.GetName(), Artifact: loaded, Seed: asked.GetSeed(), Stage: asked.GetStage(), Files: map[string][]byte{}}
	for _, file := range problem.Data {
		request.Files[file.GetPath()] = file.GetContent()
	}
	seconds := problem.VerifierLimits.GetWallSeconds()
	if seconds == 0 {
		seconds = problem.VerifierLimits.GetCpuSeconds()
	}
	var found *externalv1.VerifyResponse
	err := s.callExternal(ctx, problem, time.Duration(seconds*float64(time.Second)), func(ctx context.Context, client externalv1.ExternalVerifierServiceClient) (err error) {
		found, err = client.Verify(ctx, request)
		return err
	})
	if err != nil {
		return err
	}
	execution.Caveats = append(execution.Caveats, "the verifier at "+problem.Address+" runs outside Assay's sandbox, and is trusted")
	return admit(problem, found.GetObservations(), problem.Address, execution)
}
