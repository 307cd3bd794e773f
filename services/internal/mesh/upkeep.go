package mesh

import (
	"context"

	"go.uber.org/zap"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/evidence"
	"github.com/assay/assay/services/internal/config"
)

// OpenRecord returns the Evidence service alone, for commands that work on its database. The caller closes it.
func OpenRecord(settings *config.Settings, log *zap.Logger) (*evidence.Server, error) {
	database, err := settings.Database()
	if err != nil {
		return nil, err
	}
	return evidence.New(evidence.Config{Database: database}, log)
}

// Migrate creates the database's tables or brings them up to date, and describes the result.
func Migrate(ctx context.Context, settings *config.Settings, log *zap.Logger) (*evidencev1.DescribeResponse, error) {
	record, err := OpenRecord(settings, log)
	if err != nil {
		return nil, err
	}
	defer record.Close()
	// Evidence migrates on its first call.
	return record.Describe(ctx, &evidencev1.DescribeRequest{})
}
