package rpc

import (
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

func TestALargeRequestIsLentOnce(t *testing.T) {
	request := &verifierv1.PutSuiteRequest{UserTests: &verifierv1.UserTests{
		EntryPoint: "f", Requirements: []string{"a", "b"}, Files: []*corev1.File{{Path: "1.in", Content: make([]byte, leastLentBytes)}},
	}}
	want := proto.CloneOf(request)
	receive := func(sent any) *verifierv1.PutSuiteRequest {
		data, err := proto.Marshal(sent.(proto.Message))
		require.NoError(t, err)
		require.Less(t, len(data), 100)
		received := &verifierv1.PutSuiteRequest{}
		require.NoError(t, proto.Unmarshal(data, received))
		takeLoan(received)
		return received
	}

	sent, _ := lend(request)
	received := receive(sent)
	require.True(t, proto.Equal(want, received))
	require.Same(t, &request.GetUserTests().GetFiles()[0].GetContent()[0], &received.GetUserTests().GetFiles()[0].GetContent()[0])
	received.GetUserTests().GetFiles()[0].Content = nil
	require.True(t, proto.Equal(want, request), "the server changed the caller's request")
	require.Nil(t, receive(sent).GetUserTests())

	sent, recall := lend(request)
	recall()
	require.Nil(t, receive(sent).GetUserTests())

	small, recall := lend(received)
	require.Same(t, received, small)
	require.Nil(t, recall)
}
