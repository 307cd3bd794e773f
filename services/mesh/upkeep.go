package mesh

import (
	"context"

	"go.uber.org/zap"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/evidence"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/database"
	"github.com/assay/assay/services/orchestrator"
)

// What the commands that maintain the database work with.
type (
	Record = evidence.Server
	Copied = evidence.Copied
	Pruned = evidence.Pruned
)

// OpenRecord returns the Evidence service alone, for commands that work on its database. The caller closes it.
func OpenRecord(settings *config.Settings, log *zap.Logger) (*Record, error) {
	cfg, err := settings.Database()
	if err != nil {
		return nil, err
	}
	return evidence.New(evidence.Config{Database: cfg}, log)
}

// Migrate creates the record's and the queue's tables or brings them up to date, and describes the result.
func Migrate(ctx context.Context, settings *config.Settings, log *zap.Logger) (*evidencev1.DescribeResponse, error) {
	record, err := OpenRecord(settings, log)
	if err != nil {
		return nil, err
	}
	defer record.Close()
	// Evidence migrates on its first call.
	description, err := record.Describe(ctx, &evidencev1.DescribeRequest{})
	if err != nil {
		return nil, err
	}
	cfg, err := settings.Database()
	if err != nil {
		return nil, err
	}
	db, err := database.Open(cfg)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return description, db.Status(ctx, orchestrator.MigrateQueue(ctx, db))
}
