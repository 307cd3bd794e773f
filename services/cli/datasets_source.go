package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/userfile"
)

const (
	// Files of rows that add up to more than these are sent in pieces. A server shows the detail of hidden
	// tests only to a caller whose request holds them, so for one the bound is near that of a request.
	streamLocallyFrom  = 4 << 20
	streamToServerFrom = 120 << 20
	pieceBytes         = 1 << 20
)

// datasetFlags say which data set a command reads, and how.
type datasetFlags struct {
	// name is the value of --dataset, or the command's argument.
	name, format, language, startDate, endDate string
	skipBad, skipUntested                      bool
}

// register adds the flags that go with the name.
func (d *datasetFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&d.format, "format", "", "read the data set's rows in the format `NAME`, where their fields mislead")
	languageFlag(flags, &d.language, "answers to tasks that name none")
	flags.BoolVar(&d.skipBad, "skip-bad-rows", false, "go on without the data set's rows that can't be used, and list them")
	flags.StringVar(&d.startDate, "start-date", "", "keep the tasks from `DATE` on, such as 2024-08-01")
	flags.StringVar(&d.endDate, "end-date", "", "keep the tasks up to and including `DATE`")
}

// loadedDataset is a data set that the services have imported.
type loadedDataset struct {
	*verifierv1.LoadDatasetResponse
	// source names it in later requests.
	source *verifierv1.DatasetSource
	// files are its files of rows, where those are on this machine.
	files []userfile.Entry
}

// source imports the data set, lists the rows that were skipped, and returns what names it in a request.
func (d *datasetFlags) source(ctx context.Context, a *app, conn grpc.ClientConnInterface) (*verifierv1.DatasetSource, error) {
	loaded, first, err := d.locate(a)
	if err != nil {
		return nil, err
	}
	if len(loaded.source.GetFiles()) > 0 && !d.skipBad {
		return loaded.source, nil // The request that holds them imports them.
	}
	// An older server imports a data set only with the request that names it.
	if err := loaded.fetch(ctx, a, conn, first); err != nil && (status.Code(err) != codes.Unimplemented || len(first.GetUploads()) > 0) {
		return nil, err
	}
	a.noteSkipped(loaded.LoadDatasetResponse)
	return loaded.source, nil
}

func (a *app) noteSkipped(loaded *verifierv1.LoadDatasetResponse) {
	for _, row := range loaded.GetSkippedRows() {
		a.notef("skipped %s: %s", safeLine(row.GetPlace(), 200), safeLine(row.GetReason(), 400))
	}
	if dataset := loaded.GetDataset(); dataset.GetSkippedRowCount() > 0 {
		a.notef("skipped %d rows, and read %d tasks", dataset.GetSkippedRowCount(), dataset.GetTaskCount())
	}
}

// load imports the data set.
func (d *datasetFlags) load(ctx context.Context, a *app, conn grpc.ClientConnInterface) (*loadedDataset, error) {
	loaded, first, err := d.locate(a)
	if err != nil {
		return nil, err
	}
	return loaded, loaded.fetch(ctx, a, conn, first)
}

// locate finds the data set's files, and returns the message that starts its import.
func (d *datasetFlags) locate(a *app) (*loadedDataset, *verifierv1.LoadDatasetRequest, error) {
	source, path, err := userfile.LocateDataset(d.name)
	if err != nil {
		return nil, nil, err
	}
	source.Format, source.SkipBadRows, source.SkipRowsWithoutTests = d.format, d.skipBad, d.skipUntested && !d.skipBad
	source.Language = d.language
	if d.startDate+d.endDate != "" {
		source.Split = strings.TrimPrefix(source.GetSplit()+","+d.startDate+".."+d.endDate, ",")
	}
	loaded, first := &loadedDataset{source: source}, &verifierv1.LoadDatasetRequest{Source: source}
	if path != "" {
		loaded.files, err = attachFiles(first, path, a.server != "")
	}
	return loaded, first, err
}

func (l *loadedDataset) fetch(ctx context.Context, a *app, conn grpc.ClientConnInterface, first *verifierv1.LoadDatasetRequest) (err error) {
	if l.LoadDatasetResponse, err = a.loadDataset(ctx, conn, first, l.files); err != nil {
		return err
	}
	if len(first.GetUploads()) > 0 {
		l.source = &verifierv1.DatasetSource{Ref: l.GetDataset().GetRef()}
	}
	for _, path := range l.GetPaths() {
		if info, err := os.Stat(path); err == nil && a.server == "" {
			l.files = append(l.files, userfile.Entry{Path: path, Name: filepath.Base(path), Size: info.Size()})
		}
	}
	return nil
}

// attachFiles puts small files into a request, and lists large ones as uploads. It returns the files of rows.
func attachFiles(request *verifierv1.LoadDatasetRequest, path string, toServer bool) ([]userfile.Entry, error) {
	entries, err := userfile.ListTree(path)
	if err != nil {
		return nil, err
	}
	rows := slices.DeleteFunc(slices.Clone(entries), func(e userfile.Entry) bool { return len(entries) > 1 && !userfile.HoldsRows(e.Name) })
	var size int64
	for _, entry := range rows {
		size += entry.Size
	}
	mayHoldTaskFolders := len(entries) > 1 && slices.ContainsFunc(entries, func(e userfile.Entry) bool {
		return strings.Contains(e.Name, "/") && slices.Contains([]string{".py", ".in"}, filepath.Ext(e.Name)) || strings.HasPrefix(e.Name, "hidden")
	})
	if size < streamLocallyFrom || toServer && size < streamToServerFrom || mayHoldTaskFolders {
		request.Source.Files, err = userfile.ReadTree(path)
		// A pipe has no size, and can't be read again.
		return slices.DeleteFunc(rows, func(e userfile.Entry) bool { return e.Size == 0 }), err
	}
	for _, entry := range rows {
		hash, err := entry.Hash()
		if err != nil {
			return nil, err
		}
		request.Uploads = append(request.Uploads, &verifierv1.Upload{Path: entry.Name, Size: entry.Size, Sha256: hash})
	}
	return rows, nil
}

// loadDataset returns the stream's last message.
func (a *app) loadDataset(ctx context.Context, conn grpc.ClientConnInterface, first *verifierv1.LoadDatasetRequest, files []userfile.Entry) (*verifierv1.LoadDatasetResponse, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := orchestratorv1.NewDatasetServiceClient(conn).LoadDataset(ctx)
	if err != nil {
		return nil, err
	}
	send := func(request *verifierv1.LoadDatasetRequest) error {
		return stream.Send(&orchestratorv1.LoadDatasetRequest{Load: request})
	}
	progress := a.startProgress("importing")
	defer progress.stop()
	// io.EOF from Send means that the server has failed the call, and Recv says why.
	for err = send(first); err == nil || errors.Is(err, io.EOF); {
		var reply *orchestratorv1.LoadDatasetResponse
		if reply, err = stream.Recv(); err != nil || reply.GetLoad().GetDataset() != nil {
			return reply.GetLoad(), err
		}
		if load := reply.GetLoad(); load.GetSendContent() {
			err = sendPieces(files, send, progress)
		} else {
			progress.update(mebibytes(load.GetDoneBytes()), mebibytes(load.GetTotalBytes()), load.GetActivity()+", in MiB")
		}
	}
	return nil, err
}

func sendPieces(files []userfile.Entry, send func(*verifierv1.LoadDatasetRequest) error, progress *progress) error {
	var sent, total int64
	for _, file := range files {
		total += file.Size
	}
	for _, file := range files {
		err := file.Use(func(source userfile.Source) error {
			for reader, left := source.Reader(), source.Size; left > 0; left -= pieceBytes {
				piece := make([]byte, min(left, pieceBytes))
				if _, err := io.ReadFull(reader, piece); err != nil {
					return userfile.Errorf(file.Path, 0, "can't be read: %v", err)
				}
				if err := send(&verifierv1.LoadDatasetRequest{Content: piece}); err != nil {
					return err
				}
				sent += int64(len(piece))
				progress.update(mebibytes(sent), mebibytes(total), "sending, in MiB")
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func mebibytes(bytes int64) int { return int((bytes + 1<<20 - 1) >> 20) }
