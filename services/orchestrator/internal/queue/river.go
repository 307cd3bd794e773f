package queue

import (
	"context"
	"log/slog"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"

	"github.com/assay/assay/services/internal/database"
)

// riverClient is river.Client without the type of its transactions, which differs by engine.
type riverClient interface {
	Start(context.Context) error
	StopAndCancel(context.Context) error
	Insert(context.Context, river.JobArgs, *river.InsertOpts) (*rivertype.JobInsertResult, error)
}

type client struct {
	riverClient
	executor riverdriver.Executor
}

func newClient(db *database.DB, config *river.Config) (*client, error) {
	if db.Engine() == database.PostgreSQL {
		config.Schema = database.Schema
		return clientOn(riverpgxv5.New(db.Pool()), config)
	}
	return clientOn(riversqlite.New(db.Writer()), config)
}

func clientOn[Tx any](driver riverdriver.Driver[Tx], config *river.Config) (*client, error) {
	inner, err := river.NewClient(driver, config)
	return &client{riverClient: inner, executor: driver.GetExecutor()}, err
}

func (c *client) waiting(ctx context.Context, queue string) (count int, err error) {
	err = c.executor.QueryRow(ctx, "SELECT count(*) FROM river_job WHERE state = 'available' AND queue = $1", queue).Scan(&count)
	return count, err
}

// Migrate brings River's tables up to date.
func Migrate(ctx context.Context, db *database.DB) error {
	return db.Status(ctx, db.WithMigrationLock(ctx, func(ctx context.Context) error {
		if db.Engine() == database.PostgreSQL {
			return migrateOn(ctx, riverpgxv5.New(db.Pool()))
		}
		return migrateOn(ctx, riversqlite.New(db.Writer()))
	}))
}

func migrateOn[Tx any](ctx context.Context, driver riverdriver.Driver[Tx]) error {
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}
