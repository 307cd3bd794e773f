// Package jobs is the Verifier's client of the Sandbox's JobService.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
)

const partBytes = 1 << 20

// A Client runs jobs.
type Client struct {
	Service sandboxv1.JobServiceClient
}

// Options are a job's callbacks. Each may be nil, and they are called one at a time.
type Options struct {
	// Blob returns a blob that the Sandbox lacks.
	Blob func(ctx context.Context, hash string) ([]byte, error)
	// Progress gets what commands with StreamReport write to descriptor 3.
	Progress func(*sandboxv1.Progress)
	// Result gets each command's result in place of Outcome.Results. Returning false ends the job.
	Result func(index int, result *sandboxv1.CellResult) (goOn bool)
}

// An Outcome is all that the Sandbox said of a job.
type Outcome struct {
	Results []*sandboxv1.CellResult
	// JobEnd has only the isolation where Options.Result ended the job.
	*sandboxv1.JobEnd
}

// Succeeded reports whether a command exited with 0, within its limits.
func Succeeded(result *sandboxv1.CellResult) bool {
	return result.GetEnding() == sandboxv1.Ending_ENDING_EXITED && result.GetExitCode() == 0
}

// File is an entry of a tree that carries its content.
func File(path string, content []byte) *sandboxv1.TreeEntry {
	return &sandboxv1.TreeEntry{Path: path, Source: &sandboxv1.TreeEntry_Content{Content: content}}
}

// Run runs a job to its end.
func (c Client) Run(ctx context.Context, job *sandboxv1.Job, options Options) (*Outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.Service.RunJob(ctx)
	if err != nil {
		return nil, err
	}
	err = stream.Send(&sandboxv1.RunJobRequest{Message: &sandboxv1.RunJobRequest_Job{Job: job}})
	outcome := &Outcome{}
	// A Send that meets the stream's end leaves the reason to Recv.
	for index := 0; err == nil || errors.Is(err, io.EOF); {
		var response *sandboxv1.RunJobResponse
		if response, err = stream.Recv(); errors.Is(err, io.EOF) && outcome.JobEnd != nil {
			return outcome, nil
		} else if err != nil {
			break
		}
		switch message := response.GetMessage().(type) {
		case *sandboxv1.RunJobResponse_Wanted:
			err = sendBlobs(ctx, stream, message.Wanted.GetBlobs(), options)
		case *sandboxv1.RunJobResponse_Progress:
			if options.Progress != nil {
				options.Progress(message.Progress)
			}
		case *sandboxv1.RunJobResponse_Result:
			if options.Result == nil {
				outcome.Results = append(outcome.Results, message.Result)
			} else if !options.Result(index, message.Result) {
				return outcome, nil
			}
			index++
		case *sandboxv1.RunJobResponse_Isolation:
			outcome.JobEnd = &sandboxv1.JobEnd{Isolation: message.Isolation}
		case *sandboxv1.RunJobResponse_End:
			outcome.JobEnd = message.End
		}
	}
	return nil, err
}

func sendBlobs(ctx context.Context, stream sandboxv1.JobService_RunJobClient, hashes []string, options Options) error {
	for _, hash := range hashes {
		if options.Blob == nil {
			return fmt.Errorf("the job names the blob %s, and has no source of blobs", hash)
		}
		content, err := options.Blob(ctx, hash)
		if err != nil {
			return err
		}
		for isLast := false; !isLast; {
			size := min(len(content), partBytes)
			isLast = size == len(content)
			part := &sandboxv1.BlobPart{Blob: hash, Data: content[:size], Last: isLast}
			if err := stream.Send(&sandboxv1.RunJobRequest{Message: &sandboxv1.RunJobRequest_Part{Part: part}}); err != nil {
				return err
			}
			content = content[size:]
		}
	}
	return nil
}
