// Package queue hands runs to workers through River, on SQLite or PostgreSQL. A job holds only a
// run's id: the record is the run's state, and leases decide who works it.
package queue

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/assay/assay/services/internal/database"
	"github.com/assay/assay/services/internal/rpc"
)

const (
	// sharedName is the queue that every server of one database works.
	sharedName = "shared"
	// presumedDeadAfter is how long a job may run without its run moving before another is queued
	// behind it. River can't tell a killed worker from a long job.
	presumedDeadAfter = 15 * time.Second
	retryAfter        = 5 * time.Second
)

// Config sets a queue's size.
type Config struct {
	// Private gives this process a queue of its own, which no server works.
	Private bool
	// Workers is how many runs this process works at once.
	Workers int
	// Limit is how many runs may wait.
	Limit int
}

// Queue is one process's use of River. It touches the database on first use.
type Queue struct {
	config Config
	name   string
	db     *database.DB
	work   func(ctx context.Context, runID string)

	mu     sync.Mutex
	client *client
	closed bool
}

// New returns a queue whose jobs go to work.
func New(config Config, db *database.DB, work func(ctx context.Context, runID string)) *Queue {
	name := sharedName
	if config.Private {
		name = "private-" + uuid.NewString()
	}
	return &Queue{config: config, name: name, db: db, work: work}
}

type job struct {
	RunID string `json:"run_id"`
	// EventCount makes a job unique to one point of the run's record.
	EventCount int32 `json:"event_count"`
	// Behind is the job for the same point that is presumed dead.
	Behind int64 `json:"behind"`
}

func (job) Kind() string { return "run" }

// Name identifies the queue.
func (q *Queue) Name() string { return q.name }

// Open migrates River's tables and starts the workers, unless that is done.
func (q *Queue) Open(ctx context.Context) error {
	_, err := q.open(ctx)
	return err
}

func (q *Queue) open(ctx context.Context) (*client, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return nil, status.Error(codes.Unavailable, "the Orchestrator is shutting down")
	}
	if q.client != nil {
		return q.client, nil
	}
	if err := Migrate(ctx, q.db); err != nil {
		return nil, err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, j *river.Job[job]) error {
		q.work(ctx, j.Args.RunID)
		return nil
	}))
	client, err := newClient(q.db, &river.Config{
		Queues:                      map[string]river.QueueConfig{q.name: {MaxWorkers: q.config.Workers}},
		Workers:                     workers,
		JobTimeout:                  -1,
		MaxAttempts:                 1, // The sweep queues a run again, once its lease has lapsed.
		FetchCooldown:               5 * time.Millisecond,
		FetchPollInterval:           250 * time.Millisecond,
		PollOnly:                    q.config.Private || q.db.Engine() == database.SQLite,
		LeaderElectionDisabled:      q.config.Private,
		CompletedJobRetentionPeriod: time.Minute,
		ReindexerSchedule:           river.NeverSchedule(),
		Logger:                      slog.New(slog.DiscardHandler),
	})
	if err == nil {
		err = client.Start(context.WithoutCancel(ctx))
	}
	if err != nil {
		return nil, q.db.Status(ctx, err)
	}
	q.client = client
	return client, nil
}

// Admit refuses, with a time to retry, when the queue is full.
func (q *Queue) Admit(ctx context.Context) error {
	client, err := q.open(ctx)
	if err != nil || q.config.Private {
		return err
	}
	waiting, err := client.waiting(ctx, q.name)
	if err != nil {
		return q.db.Status(ctx, err)
	}
	if waiting < q.config.Limit {
		return nil
	}
	return rpc.RetryLater(retryAfter, "the queue is full, with %d runs waiting (ASSAY_QUEUE_LIMIT)", waiting)
}

// Enqueue adds a job for a run, unless one is waiting or has only just begun.
func (q *Queue) Enqueue(ctx context.Context, runID string, eventCount int32) error {
	client, err := q.open(ctx)
	if err != nil {
		return err
	}
	options := &river.InsertOpts{Queue: q.name, UniqueOpts: river.UniqueOpts{ByArgs: true, ByQueue: true, ByState: []rivertype.JobState{
		rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled,
	}}}
	for args := (job{RunID: runID, EventCount: eventCount}); ; {
		inserted, err := client.Insert(ctx, args, options)
		if err != nil {
			return q.db.Status(ctx, err)
		}
		other := inserted.Job
		if !inserted.UniqueSkippedAsDuplicate || other.State != rivertype.JobStateRunning || time.Since(*other.AttemptedAt) < presumedDeadAfter {
			return nil
		}
		args.Behind = other.ID
	}
}

// Close interrupts the runs in progress and waits for their workers. Each run's record lets the
// next worker go on from its last step.
func (q *Queue) Close() error {
	q.mu.Lock()
	client := q.client
	q.client, q.closed = nil, true
	q.mu.Unlock()
	if client == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return client.StopAndCancel(ctx)
}
