package sandbox_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/sandbox"
)

// TestWorkshopConformance holds workshops to the same behaviour on every backend and limiter.
func TestWorkshopConformance(t *testing.T) {
	for name, configure := range backends {
		t.Run(name, func(t *testing.T) {
			shop := openJobs(t, configure(t))
			t.Run("commands", func(t *testing.T) { testCommands(t, shop) })
			t.Run("layers", func(t *testing.T) { testLayers(t, shop) })
			t.Run("reuse", func(t *testing.T) { testWorkshopReuse(t, shop) })
			for place, run := range map[string]placement{"run": shop.asCommand, "build": shop.asBuild} {
				t.Run("walls of a "+place, func(t *testing.T) { testWorkshopWalls(t, run) })
				t.Run("limits of a "+place, func(t *testing.T) { testWorkshopLimits(t, run) })
			}
		})
	}
}

type jobHarness struct {
	client sandboxv1.JobServiceClient
	blobs  map[string]string
}

func openJobs(t *testing.T, config sandbox.Config) jobHarness {
	server, err := sandbox.New(config, zap.NewNop())
	require.NoError(t, err)
	jobs, listener, host := sandbox.NewJobs(server), bufconn.Listen(1<<20), grpc.NewServer()
	sandboxv1.RegisterJobServiceServer(host, jobs)
	go func() { _ = host.Serve(listener) }()
	conn, err := grpc.NewClient("passthrough:///jobs", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) { return listener.Dial() }))
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, conn.Close())
		host.Stop()
		assert.NoError(t, jobs.Close())
	})
	return jobHarness{sandboxv1.NewJobServiceClient(conn), map[string]string{}}
}

type transcript struct {
	*sandboxv1.JobEnd
	results []*sandboxv1.CellResult
	wanted  []string
}

func (h jobHarness) try(t *testing.T, job *sandboxv1.Job) (said transcript, err error) {
	stream, err := h.client.RunJob(t.Context())
	require.NoError(t, err)
	require.NoError(t, stream.Send(&sandboxv1.RunJobRequest{Message: &sandboxv1.RunJobRequest_Job{Job: job}}))
	for {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return said, nil
		} else if err != nil {
			return said, err
		}
		for _, hash := range response.GetWanted().GetBlobs() {
			said.wanted = append(said.wanted, hash)
			part := &sandboxv1.BlobPart{Blob: hash, Data: []byte(h.blobs[hash]), Last: true}
			require.NoError(t, stream.Send(&sandboxv1.RunJobRequest{Message: &sandboxv1.RunJobRequest_Part{Part: part}}))
		}
		if result := response.GetResult(); result != nil {
			said.results = append(said.results, result)
		}
		said.JobEnd = response.GetEnd()
	}
}

func (h jobHarness) run(t *testing.T, job *sandboxv1.Job) transcript {
	t.Helper()
	said, err := h.try(t, job)
	require.NoError(t, err)
	return said
}

func (said transcript) stdouts(t *testing.T) (stdouts []string) {
	t.Helper()
	require.Nil(t, said.GetFailedLayer())
	for _, result := range said.results {
		stdouts = append(stdouts, string(succeeded(t, result).GetStdout()))
	}
	return stdouts
}

func (h jobHarness) blob(path, content string) *sandboxv1.TreeEntry {
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	h.blobs[hash] = content
	return &sandboxv1.TreeEntry{Path: path, Source: &sandboxv1.TreeEntry_Blob{Blob: hash}}
}

func shell(lines ...string) (commands []*sandboxv1.Command) {
	for _, line := range lines {
		commands = append(commands, &sandboxv1.Command{Arguments: []string{"sh", "-ec", line}})
	}
	return commands
}

func built(path string, job *sandboxv1.Job) *sandboxv1.Layer {
	return &sandboxv1.Layer{Name: path, Path: path, Recipe: &sandboxv1.Layer_Build{Build: job}}
}

func testCommands(t *testing.T, shop jobHarness) {
	t.Run("a tree, asked for once", func(t *testing.T) {
		tool := shop.blob("bin/tool", "#!/bin/sh\necho $1 $WORD $PWD; cat")
		tool.Executable = true
		job := &sandboxv1.Job{
			Tree: []*sandboxv1.TreeEntry{tool, {Path: "link", Source: &sandboxv1.TreeEntry_Link{Link: "bin/tool"}}},
			Commands: []*sandboxv1.Command{
				{Arguments: []string{"tool", "a"}, Variables: []string{"WORD=b", "PATH=/work/bin:$PATH"}, Folder: "bin", Stdin: []byte("c")},
				{Arguments: []string{"./link"}},
			},
		}
		first := shop.run(t, job)
		assert.Equal(t, []string{"a b /work/bin\nc", "/work\n"}, first.stdouts(t))
		assert.Equal(t, []string{tool.GetBlob()}, first.wanted)
		assert.Contains(t, first.GetIsolation().GetRuntime(), "Python 3")
		assert.Empty(t, shop.run(t, job).wanted)
	})

	t.Run("a blob that is not what its hash says", func(t *testing.T) {
		entry := shop.blob("a", "promised")
		shop.blobs[entry.GetBlob()] = "sent"
		_, err := shop.try(t, &sandboxv1.Job{Tree: []*sandboxv1.TreeEntry{entry}, Commands: shell("true")})
		assert.Equal(t, codes.InvalidArgument, status.Code(err))
	})

	t.Run("files last, or are reset", func(t *testing.T) {
		job := &sandboxv1.Job{Tree: []*sandboxv1.TreeEntry{shop.blob("a", "1")}, Commands: shell("printf 2 >>a", "cat a; touch /tmp/b", "ls /tmp")}
		assert.Equal(t, []string{"", "12", "b\nhome\n"}, shop.run(t, job).stdouts(t))
		job.ResetFiles = true
		assert.Equal(t, []string{"", "1", "home\n"}, shop.run(t, job).stdouts(t))
	})

	t.Run("a pipe is read once", func(t *testing.T) {
		commands := shell("wc -c; wc -c </dev/stdin", "true")
		for _, command := range commands {
			command.Stdin, command.PipeStdin = make([]byte, 1<<20), true
		}
		assert.Equal(t, []string{"1048576\n0\n", ""}, shop.run(t, &sandboxv1.Job{Commands: commands}).stdouts(t))
	})

	t.Run("endings", func(t *testing.T) {
		job := &sandboxv1.Job{Commands: append(shell("exit 3", "kill -SEGV $$"), &sandboxv1.Command{Arguments: []string{"absent"}})}
		results := shop.run(t, job).results
		require.Len(t, results, 3)
		assert.Equal(t, []int32{3, 11, 127}, []int32{results[0].GetExitCode(), results[1].GetSignal(), results[2].GetExitCode()})
		assert.Contains(t, string(results[2].GetStderr()), "absent")
		job.StopOnFailure = true
		assert.Len(t, shop.run(t, job).results, 1)
	})

	t.Run("collect", func(t *testing.T) {
		commands := shell("printf x >a; ln -s /etc/passwd b")
		commands[0].Collect = []string{"a", "b", "c", "../etc/passwd"}
		var found []string
		for _, file := range shop.run(t, &sandboxv1.Job{Commands: commands}).results[0].GetFiles() {
			found = append(found, string(file.GetContent())+file.GetRefusal())
		}
		assert.Equal(t, []string{"x", "symlink", "missing", "outside"}, found)
	})

	t.Run("the report comes while the command runs", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		commands := shell("printf started >&3; sleep 600")
		commands[0].StreamReport = true
		stream, err := shop.client.RunJob(ctx)
		require.NoError(t, err)
		require.NoError(t, stream.Send(&sandboxv1.RunJobRequest{Message: &sandboxv1.RunJobRequest_Job{Job: &sandboxv1.Job{Commands: commands}}}))
		response, err := stream.Recv()
		require.NoError(t, err)
		assert.Equal(t, "started", string(response.GetProgress().GetReport()))
	})

	t.Run("a loopback, a terminal and a user", func(t *testing.T) {
		succeeded(t, shop.asCommand(t, nil, `
			import pty, pwd, socket
			server = socket.create_server(("localhost", 0))
			socket.create_connection(server.getsockname()).send(b"x")
			assert server.accept()[0].recv(1) == b"x"
			assert os.isatty(pty.openpty()[1]) and pwd.getpwuid(os.getuid()).pw_name == "nobody"`))
	})

	for reason, job := range map[string]*sandboxv1.Job{
		"must be relative": {Tree: []*sandboxv1.TreeEntry{{Path: "../a"}}},
		"not a SHA-256":    {Tree: []*sandboxv1.TreeEntry{{Path: "a", Source: &sandboxv1.TreeEntry_Blob{Blob: "../a"}}}},
		"a layer's path":   {Layers: []*sandboxv1.Layer{built("/usr/bin", &sandboxv1.Job{})}},
		`"cobol"`:          {Tools: &sandboxv1.Tools{Toolchains: []string{"cobol"}}},
		"zero byte":        {Commands: shell("a\x00b")},
		"can't be copied":  {Tree: []*sandboxv1.TreeEntry{shop.blob("a", strings.Repeat("x", 2<<20))}, Commands: shell("true"), Limits: &corev1.Limits{DiskMib: 1}},
	} {
		_, err := shop.try(t, job)
		assert.Equal(t, codes.InvalidArgument, status.Code(err), reason)
		assert.ErrorContains(t, err, reason)
	}
}

func testLayers(t *testing.T, shop jobHarness) {
	library := built("/layers/library", &sandboxv1.Job{Commands: shell("cd /layers/library; mkdir a; echo $$ >a/b; ln -s a/b c; touch -d 2001-01-01 a/b")})
	tree := built("/work", &sandboxv1.Job{Layers: []*sandboxv1.Layer{library}, Commands: shell("cp /layers/library/c copy; touch gone; echo made")})
	job := &sandboxv1.Job{
		Layers:   []*sandboxv1.Layer{library, tree},
		Tree:     []*sandboxv1.TreeEntry{{Path: "gone", Source: &sandboxv1.TreeEntry_Deleted{Deleted: true}}},
		Commands: shell("cmp copy /layers/library/c; ls; date -r /layers/library/a/b +%Y", "echo more >>copy; ! touch /layers/library/d"),
	}
	for _, isCached := range []bool{false, true} {
		said := shop.run(t, job)
		assert.Equal(t, []string{"copy\n2001\n", ""}, said.stdouts(t))
		require.Len(t, said.GetLayers(), 2)
		assert.Equal(t, isCached, said.GetLayers()[1].GetCached())
		assert.Equal(t, "made\n", string(said.GetLayers()[1].GetResults()[0].GetStdout()))
	}

	library.GetBuild().Commands = shell("echo broken >&2; false", "echo never")
	said := shop.run(t, job)
	assert.Empty(t, said.results)
	assert.Equal(t, "/layers/library", said.GetFailedLayer().GetName())
	require.Len(t, said.GetFailedLayer().GetResults(), 1)
	assert.Equal(t, "broken\n", string(said.GetFailedLayer().GetResults()[0].GetStderr()))

	for name, line := range map[string]string{"sparse": "truncate -s 100G out/a", "a link": "rmdir out; ln -s /usr out"} {
		said := shop.run(t, &sandboxv1.Job{Layers: []*sandboxv1.Layer{built("/work/out", &sandboxv1.Job{Commands: shell(line)})}})
		assert.NotNil(t, said.GetFailedLayer(), name)
	}
}
