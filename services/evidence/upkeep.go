package evidence

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/assay/assay/services/evidence/internal/store"
	"github.com/assay/assay/services/internal/database"
	"github.com/assay/assay/services/internal/rpc"
)

// Backup, Restore and Prune are no RPCs: they are for whoever holds the database's own credentials.
type (
	// Copied counts what a backup or a restore copied.
	Copied = store.Copied
	// Pruned counts what a prune removed, or would remove.
	Pruned = store.Pruned
)

// Location is the database's file, or its URL without the password.
func (s *Server) Location() string { return s.db.Location() }

// Prune removes the run trees that had finished before a time, and the blobs that nothing needs any more.
func (s *Server) Prune(ctx context.Context, before time.Time, dryRun bool) (Pruned, error) {
	if err := s.requireRecord(ctx); err != nil {
		return Pruned{}, err
	}
	return s.store.Prune(ctx, before, dryRun)
}

// Backup writes the record, as it is at one moment, to a new SQLite file. The file appears whole or not at all.
func (s *Server) Backup(ctx context.Context, path string) (Copied, error) {
	if _, err := os.Lstat(path); err == nil {
		return Copied{}, status.Errorf(codes.AlreadyExists, "%s exists, and a backup overwrites nothing: name a new file", path)
	}
	if err := s.requireRecord(ctx); err != nil {
		return Copied{}, err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".assay-backup-")
	if err != nil {
		return Copied{}, status.Errorf(codes.InvalidArgument, "can't write in the folder %s: %v", filepath.Dir(path), errors.Unwrap(err))
	}
	defer os.RemoveAll(scratch)
	db, err := database.Open(database.Config{Home: scratch})
	if err != nil {
		return Copied{}, err
	}
	copied, err := s.store.CopyTo(ctx, store.New(db))
	if err == nil {
		// Closing would move the log into the file too, but says nothing when the disk is full.
		_, err = db.Writer().ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
		err = db.Status(ctx, err)
	}
	if closing := db.Close(); err != nil || closing != nil {
		return Copied{}, errors.Join(err, closing)
	}
	return copied, os.Rename(db.Location(), path)
}

// Restore fills an empty database from a backup of this format version or an earlier one.
func (s *Server) Restore(ctx context.Context, path string) (Copied, error) {
	// Opening a backup may upgrade it, so a copy is opened.
	scratch, err := os.MkdirTemp("", "assay-restore-")
	if err != nil {
		return Copied{}, err
	}
	defer os.RemoveAll(scratch)
	db, err := database.Open(database.Config{Home: scratch})
	if err != nil {
		return Copied{}, err
	}
	defer db.Close()
	if err := copyFile(path, db.Location()); err != nil {
		return Copied{}, err
	}
	// A backup has no log, but a database that was copied by other means keeps its last changes there.
	if err := copyFile(path+"-wal", db.Location()+"-wal"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Copied{}, err
	}
	backup := store.New(db)
	exists, err := backup.Exists(ctx)
	if status.Code(err) == codes.DataLoss || (err == nil && !exists) {
		return Copied{}, status.Errorf(codes.InvalidArgument, "%s is damaged, or is not a file that `assay backup` wrote", path)
	}
	copied, err := backup.CopyTo(ctx, s.store)
	if err != nil {
		return Copied{}, status.Error(status.Code(err), strings.ReplaceAll(rpc.Message(err), db.Location(), path))
	}
	return copied, nil
}

// requireRecord keeps a wrong setting from passing for an empty record.
func (s *Server) requireRecord(ctx context.Context) error {
	exists, err := s.store.Exists(ctx)
	if err == nil && !exists {
		return status.Errorf(codes.FailedPrecondition, "there is no record in %s: check ASSAY_HOME and ASSAY_DATABASE_URL", s.Location())
	}
	return err
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if info, err := source.Stat(); err == nil && info.IsDir() {
		return status.Errorf(codes.InvalidArgument, "%s is a folder: name the backup's file", from)
	}
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err = errors.Join(err, target.Close()); err != nil {
		return fmt.Errorf("copy %s to a temporary folder: %w", from, err)
	}
	return nil
}
