package cli

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/figure"
	"github.com/assay/assay/services/internal/userfile"
)

const auditPieceBytes = 1 << 20

func newAuditCommand(a *app) *cobra.Command {
	var head, dataset string
	cmd := &cobra.Command{
		Use:   "audit RUN_OR_FOLDER",
		Short: "Check a run's record, or an export of it",
		Long: `Checks the hash chain and the frozen settings, renders every prompt again, searches the prompts for
private content, and recomputes every verdict and metric. It changes nothing, and calls no model.
An export, as a folder or a zip archive, needs no database. Where a server withheld its hidden tests, the
audit takes them from its own copy of the data set, matched by hash; --dataset supplies one. For the folder that "assay eval" wrote, the
stored run is audited and the folder's files are compared with it.

Exit 0: the record holds. 1: it does not, or part of it could not be checked.`,
		Example: "  assay audit 12\n  assay audit assay-run-12",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			conn := a.api(nil)
			if err := importDataset(cmd.Context(), conn, dataset); err != nil {
				return err
			}
			audit, err := auditTarget(cmd.Context(), conn, args[0])
			if err != nil {
				return err
			}
			if head != "" {
				checkHead(audit, head)
			}
			return cmp.Or(a.emit(audit, func(w io.Writer) { printAudit(w, audit) }), verdictError(audit.GetVerdict()))
		},
	}
	cmd.Flags().StringVar(&head, "head", "", "the last `hash` that the record must have, from a source that you trust")
	cmd.Flags().StringVar(&dataset, "dataset", "", "the `data set`, by name, file or folder, whose hidden tests were withheld from the export")
	return cmd
}

// importDataset gives the audit a copy of a data set, if one is named.
func importDataset(ctx context.Context, conn grpc.ClientConnInterface, dataset string) error {
	if dataset == "" {
		return nil
	}
	source, err := userfile.Dataset(dataset)
	if err == nil {
		_, err = orchestratorv1.NewDatasetServiceClient(conn).ImportDataset(ctx, &orchestratorv1.ImportDatasetRequest{Source: source})
	}
	return err
}

func checkHead(audit *orchestratorv1.Audit, head string) {
	switch {
	case !strings.EqualFold(head, audit.GetHead()):
		addFinding(audit, "chain", "", "the last hash is not the one given with --head")
	case audit.GetRedactedEvents() > 0 && audit.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED:
		audit.Verdict = corev1.Verdict_VERDICT_UNVERIFIED
		audit.Notes = append(audit.Notes, "--head can't vouch for an export with redacted events: audit the stored run, or the operator's export")
	}
}

func auditTarget(ctx context.Context, conn grpc.ClientConnInterface, target string) (*orchestratorv1.Audit, error) {
	if content, err := os.ReadFile(filepath.Join(target, experimentFile)); err == nil {
		return auditResults(ctx, conn, target, content)
	}
	files, closeFiles, err := openExport(target)
	if err != nil {
		return nil, err
	}
	defer closeFiles()
	client := orchestratorv1.NewAuditServiceClient(conn)
	if files == nil {
		reply, err := client.AuditRun(ctx, &orchestratorv1.AuditRunRequest{RunId: target})
		return reply.GetAudit(), err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := client.AuditExport(ctx)
	if err != nil {
		return nil, err
	}
	// The end of the stream means that the server has answered early, with the reason.
	if err := sendFiles(stream, files); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	reply, err := stream.CloseAndRecv()
	return reply.GetAudit(), err
}

// auditResults audits the stored run behind a folder that `eval` wrote, and holds the folder's files to it.
func auditResults(ctx context.Context, conn grpc.ClientConnInterface, folder string, experiment []byte) (*orchestratorv1.Audit, error) {
	var saved results
	if json.Unmarshal(experiment, &saved) != nil || saved.RunID == "" {
		return nil, usageErrorf("%s names no run", filepath.Join(folder, experimentFile))
	}
	reply, err := orchestratorv1.NewAuditServiceClient(conn).AuditRun(ctx, &orchestratorv1.AuditRunRequest{RunId: saved.RunID})
	if status.Code(err) == codes.NotFound {
		return nil, usageErrorf("%s holds results of run %.64s, which is not in this database; where it is, `assay export` writes a folder that stands alone", folder, saved.RunID)
	}
	if err != nil || reply.GetAudit().GetVerdict() != corev1.Verdict_VERDICT_ACCEPTED {
		return reply.GetAudit(), err
	}
	written, err := orchestratorv1.NewEvalServiceClient(conn).GetEvalFiles(ctx, &orchestratorv1.GetEvalFilesRequest{RunId: saved.RunID})
	for _, file := range written.GetFiles() {
		auditCheck(reply.GetAudit(), "files").Checked++
		want, _ := userfile.Text(file.GetPath(), file.GetContent())
		if got, err := userfile.ReadText(filepath.Join(folder, file.GetPath())); err != nil {
			addFinding(reply.GetAudit(), "files", file.GetPath(), err.Error())
		} else if line := firstOtherLine(got, want); line > 0 && (file.GetPath() != figure.ResultsFile || !figure.SameResults([]byte(got), []byte(want))) {
			addFinding(reply.GetAudit(), "files", file.GetPath(), fmt.Sprintf("line %d is not what the record gives", line))
		}
	}
	return reply.GetAudit(), err
}

// firstOtherLine returns the number of the first line in which two texts differ, or 0.
func firstOtherLine(a, b string) int {
	if a == b {
		return 0
	}
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	return 1 + strings.Count(a[:at], "\n")
}

func auditCheck(audit *orchestratorv1.Audit, name string) *orchestratorv1.AuditCheck {
	for _, check := range audit.GetChecks() {
		if check.GetName() == name {
			return check
		}
	}
	return &orchestratorv1.AuditCheck{}
}

// addFinding reports what only the client can see.
func addFinding(audit *orchestratorv1.Audit, check, file, message string) {
	auditCheck(audit, check).Failed++
	audit.Verdict = corev1.Verdict_VERDICT_REJECTED
	audit.Findings = append(audit.Findings, &orchestratorv1.AuditFinding{Check: check, RunId: audit.GetRunId(), File: file, Message: message})
}

// openExport returns the files of a folder or a zip archive, or nil where target names a stored run.
func openExport(target string) (files fs.FS, closeFiles func(), err error) {
	closeFiles = func() {}
	info, err := os.Stat(target)
	switch {
	case err != nil && strings.ContainsAny(target, `/\.`):
		return nil, nil, usageErrorf("%s: no such folder or archive", target)
	case err != nil:
		return nil, closeFiles, nil
	case info.IsDir():
		files = os.DirFS(target)
	default:
		archive, err := zip.OpenReader(target)
		if err != nil {
			return nil, nil, usageErrorf("%s is neither a folder nor a zip archive; give what `assay export` wrote", target)
		}
		files, closeFiles = archive, func() { _ = archive.Close() }
	}
	// Packing or unpacking an export often puts a folder around it.
	for _, pattern := range []string{"export.json", "*/export.json"} {
		if found, _ := fs.Glob(files, pattern); len(found) == 1 {
			files, err = fs.Sub(files, path.Dir(found[0]))
			return files, closeFiles, err
		}
	}
	closeFiles()
	return nil, nil, usageErrorf("%s is not an export: it has no export.json. Make one with `assay export RUN`; `assay runs` lists the runs", target)
}

func sendFiles(stream grpc.ClientStreamingClient[orchestratorv1.AuditExportRequest, orchestratorv1.AuditExportResponse], files fs.FS) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		clutter := err == nil && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__pycache__")
		switch {
		case clutter && entry.IsDir():
			return fs.SkipDir
		case err != nil, clutter, !entry.Type().IsRegular():
			return err
		}
		file, err := files.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		for {
			piece, err := io.ReadAll(io.LimitReader(file, auditPieceBytes))
			if err != nil {
				return usageErrorf("%s can't be read: %v", name, err)
			}
			request := &orchestratorv1.AuditExportRequest{Files: []*corev1.File{{Path: strings.ToValidUTF8(name, "?"), Content: piece}}}
			if err := stream.Send(request); err != nil || len(piece) < auditPieceBytes {
				return err
			}
		}
	})
}

func printAudit(w io.Writer, audit *orchestratorv1.Audit) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CHECK\tLOOKED AT\tFINDINGS")
	total := 0
	for _, check := range audit.GetChecks() {
		fmt.Fprintf(table, "%s\t%d\t%d\n", check.GetName(), check.GetChecked(), check.GetFailed())
		total += int(check.GetFailed())
	}
	table.Flush()
	for _, finding := range audit.GetFindings() {
		place := cmp.Or(finding.GetFile(), "run "+finding.GetRunId())
		if finding.GetSeq() > 0 {
			place += fmt.Sprintf(", event %d", finding.GetSeq())
		}
		if finding.GetKey() != "" {
			place += " (" + finding.GetKey() + ")"
		}
		fmt.Fprintf(w, "\n%s: %s\n  %s\n", finding.GetCheck(), safeLine(place, 300), safeLine(finding.GetMessage(), 600))
	}
	if more := total - len(audit.GetFindings()); more > 0 {
		fmt.Fprintf(w, "\n… and %d more\n", more)
	}
	fmt.Fprintln(w)
	for _, note := range audit.GetNotes() {
		fmt.Fprintf(w, "Note: %s\n", safeLine(note, 600))
	}
	switch audit.GetVerdict() {
	case corev1.Verdict_VERDICT_ACCEPTED:
		fmt.Fprintf(w, "PASSED: the record of run %s holds. Its last hash is %s\n", audit.GetRunId(), audit.GetHead())
	case corev1.Verdict_VERDICT_REJECTED:
		fmt.Fprintf(w, "FAILED: the record of run %s does not hold\n", audit.GetRunId())
	default:
		fmt.Fprintf(w, "UNVERIFIED: nothing was found, but part of the record of run %s could not be checked\n", audit.GetRunId())
	}
}
