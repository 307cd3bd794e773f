package access

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
)

func TestLargeRequestsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns, large := NewTurns(), &corev1.File{Content: make([]byte, 30<<20)}
		working, refused, finish := make(chan bool, 99), make(chan codes.Code, 99), make(chan struct{})
		var calls sync.WaitGroup
		call := func(method string, request *corev1.File) {
			calls.Go(func() {
				_, err := turns.Take(t.Context(), request, &grpc.UnaryServerInfo{FullMethod: method}, func(context.Context, any) (any, error) {
					working <- true
					<-finish
					return nil, nil
				})
				if err != nil {
					refused <- status.Code(err)
				}
			})
			synctest.Wait()
		}
		const public, inner = "/assay.orchestrator.v1.CheckService/Check", "/assay.verifier.v1.VerifierService/PutSuite"
		for range 35 {
			call(public, large)
		}
		assert.Len(t, working, 2)
		assert.Equal(t, codes.ResourceExhausted, <-refused)
		call(public, &corev1.File{})
		call(inner, large)
		assert.Len(t, working, 4, "a small request, or one between services, waited")
		close(finish)
		calls.Wait()
		assert.Len(t, working, 36)
	})
}
