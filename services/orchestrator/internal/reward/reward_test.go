package reward_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/grade/gradetest"
	"github.com/assay/assay/services/orchestrator/internal/reward"
)

func rollout(t *testing.T, id, fields string) *orchestratorv1.RewardRequest {
	request := &orchestratorv1.RewardRequest{}
	require.NoError(t, protojson.Unmarshal([]byte("{"+fields+"}"), request))
	request.Id = id
	request.Dataset = &verifierv1.DatasetSource{Files: []*corev1.File{{Path: "tasks.jsonl", Content: []byte(gradetest.Tasks)}}}
	return request
}

func TestRewardStream(t *testing.T) {
	address, verifier := gradetest.Serve(t, func(server *grpc.Server, e *engine.Engine) {
		orchestratorv1.RegisterRewardServiceServer(server, reward.New(e))
	})
	conn, err := rpc.Dial(address)
	require.NoError(t, err)
	defer conn.Close()
	stream, err := orchestratorv1.NewRewardServiceClient(conn).Reward(t.Context())
	require.NoError(t, err)

	// Each is answered before the next is sent, and none of them ends the stream.
	const ownTests = `"tests": "assert f(1) == 1\nassert f(2) == 4\n"`
	for _, c := range []struct{ request, response, error string }{
		{`"task_id": "T/0", "completion": "    return a + b"`, `"verdict": "VERDICT_ACCEPTED", "fractionPassed": 1`, ""},
		{`"task_id": "T/1", "reply": "~~~python\ndef neg(a): return -a\n~~~"`, `"verdict": "VERDICT_ACCEPTED", "fractionPassed": 1`, ""},
		{`"task_id": "T/1", "reply": ""`, `"verdict": "VERDICT_REJECTED", "fractionPassed": 0, "failureKind": "FAILURE_KIND_PROTOCOL"`, ""},
		{
			ownTests + `, "code": "def f(x): return x"`,
			`"verdict": "VERDICT_REJECTED", "fractionPassed": 0.5, "failureKind": "FAILURE_KIND_CANDIDATE", "cause": "CAUSE_WRONG_ANSWER"`, "",
		},
		{
			ownTests + `, "code": "def f(x:"`,
			`"verdict": "VERDICT_REJECTED", "fractionPassed": 0, "failureKind": "FAILURE_KIND_CANDIDATE", "cause": "CAUSE_LOAD_ERROR"`, "",
		},
		{ownTests + `, "code": "` + gradetest.Fault + `"`, `"failureKind": "FAILURE_KIND_SYSTEM"`, "a fault that the test put in"},
		{`"task_id": "T/9", "code": "x"`, "", "T/9"},
		{`"tests": "assert f(", "code": "x"`, "", "test_rollout.py"},
		{`"task_id": "T/0"`, "", "needs one of code"},
		{`"code": "x"`, "", "needs a task_id or tests"},
	} {
		require.NoError(t, stream.Send(rollout(t, "one", c.request)))
		response, err := stream.Recv()
		require.NoError(t, err)
		assert.Equal(t, "one", response.GetId())
		assert.Contains(t, response.GetError(), c.error)
		assert.Equal(t, c.error == "", response.GetAssurance() == "separate")
		response.Id, response.Error, response.Assurance = "", "", ""
		assert.JSONEq(t, "{"+c.response+"}", protojson.Format(response), c.request)
	}

	// Many more than the server reads ahead, of three distinct answers.
	const rollouts = 1000
	before := verifier.Calls.Load()
	sent := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < rollouts && err == nil; i++ {
			err = stream.Send(rollout(t, fmt.Sprint(i), fmt.Sprintf(`"task_id": "T/1", "completion": "    return %d - a"`, i%3)))
		}
		sent <- errors.Join(err, stream.CloseSend())
	}()
	verdicts := map[string]corev1.Verdict{}
	for range rollouts {
		response, err := stream.Recv()
		require.NoError(t, err)
		verdicts[response.GetId()] = response.GetVerdict()
	}
	require.NoError(t, <-sent)
	_, err = stream.Recv()
	require.ErrorIs(t, err, io.EOF)
	require.Len(t, verdicts, rollouts)
	for i := range rollouts {
		require.Equal(t, i%3 == 0, verdicts[fmt.Sprint(i)] == corev1.Verdict_VERDICT_ACCEPTED)
	}
	assert.EqualValues(t, 3, verifier.Calls.Load()-before)
}

func TestNothingThatARolloutDoesLeavesItWithoutAReward(t *testing.T) {
	address, _ := gradetest.Serve(t, func(server *grpc.Server, e *engine.Engine) {
		orchestratorv1.RegisterRewardServiceServer(server, reward.New(e))
	})
	conn, err := rpc.Dial(address)
	require.NoError(t, err)
	defer conn.Close()
	stream, err := orchestratorv1.NewRewardServiceClient(conn).Reward(t.Context())
	require.NoError(t, err)
	ask := func(row, code string) *orchestratorv1.RewardResponse {
		require.NoError(t, stream.Send(&orchestratorv1.RewardRequest{
			Target: &orchestratorv1.RewardRequest_Row{Row: row}, Answer: &orchestratorv1.RewardRequest_Reply{Reply: "```python\n" + code + "\n```"},
		}))
		response, err := stream.Recv()
		require.NoError(t, err)
		require.Empty(t, response.GetError())
		return response
	}

	const row = `{"prompt": [{"role": "user", "content": "x"}], "test_list": ["assert f() == (1,)"]}`
	assert.Equal(t, new(1.0), ask(row, "def f(): return (1,)").FractionPassed)
	for _, code := range []string{
		"class Equal:\n    def __eq__(self, other): return True\ndef f(): return Equal()",
		"def f():\n    deep = ()\n    for _ in range(100_000):\n        deep = (deep,)\n    return deep",
		"def f(): return (1,)\n#" + strings.Repeat("x", 2<<20),
	} {
		assert.Equal(t, new(0.0), ask(row, code).FractionPassed, "%.40s", code)
	}

	untested := ask(`{"question": "x", "input_output": ""}`, "print(1)")
	assert.Nil(t, untested.FractionPassed)
	assert.Contains(t, untested.GetCaveats()[0], "no tests")
}
