// Package orchestrator composes the other services into flows, and serves the public API.
package orchestrator

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/assay/assay/services/internal/database"
	"github.com/assay/assay/services/internal/version"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/queue"
)

// How long a step is retried while a service is out of reach. A server sits out a restart; someone
// at a terminal would rather be told.
const (
	serverRetryFor  = 3 * time.Minute
	commandRetryFor = 10 * time.Second
)

// Clients are the services that flows compose.
type Clients = engine.Clients

// Config sets how an Orchestrator works runs.
type Config struct {
	// Serving joins the queue that all servers of a database share. Otherwise the Orchestrator
	// works only the runs that it starts or resumes.
	Serving bool
	// Workers is how many runs this process works at once.
	Workers int
	// QueueLimit is how many runs may wait.
	QueueLimit int
	// Database holds River's tables.
	Database database.Config
}

// Orchestrator holds what the public services share. Each has a method that returns its server.
type Orchestrator struct {
	engine *engine.Engine
	queue  *queue.Queue
	db     *database.DB
}

// New returns an Orchestrator. It opens nothing yet.
func New(config Config, clients Clients, log *zap.Logger) (*Orchestrator, error) {
	db, err := database.Open(config.Database)
	if err != nil {
		return nil, err
	}
	o := &Orchestrator{db: db}
	o.queue = queue.New(queue.Config{Private: !config.Serving, Workers: config.Workers, Limit: config.QueueLimit}, db,
		func(ctx context.Context, runID string) { o.engine.Work(ctx, runID) })
	retryFor := commandRetryFor
	if config.Serving {
		retryFor = serverRetryFor
	}
	o.engine = engine.New(engine.Config{Version: version.String(), OneOff: !config.Serving, RetryFor: retryFor}, clients, o.queue, log)
	return o, nil
}

// Ready opens the queue, unless it is open, and so starts the workers.
func (o *Orchestrator) Ready(ctx context.Context) error { return o.queue.Open(ctx) }

// Sweep queues orphaned runs again, until ctx ends.
func (o *Orchestrator) Sweep(ctx context.Context) { o.engine.Sweep(ctx) }

// Close interrupts the runs in progress. Call it while the other services are still up.
func (o *Orchestrator) Close() error { return errors.Join(o.queue.Close(), o.db.Close()) }

// MigrateQueue brings River's tables up to date.
func MigrateQueue(ctx context.Context, db *database.DB) error { return queue.Migrate(ctx, db) }
