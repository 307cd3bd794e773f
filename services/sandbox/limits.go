package sandbox

import (
	"cmp"
	"io/fs"
	"path"
	"runtime"
	"strings"
	"unicode"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/sandbox/internal/jail"
)

const (
	defaultCPUSeconds = 10
	defaultMemoryMiB  = 1024
	defaultProcesses  = 64
	defaultDiskMiB    = 128
	defaultOutputKiB  = 1024
	// An interpreter needs this much before any code runs.
	leastMemoryMiB = 16

	mostFiles     = 20000
	mostNameBytes = 255
	mostPathBytes = 1024
	pageBytes     = 4096
)

// settle returns the cell with every limit filled in. waitsFor is the wall time of a peer that
// the cell may have to sit out.
func (s *Server) settle(cell *sandboxv1.Cell, waitsFor float64, moreInput ...[]byte) (*sandboxv1.Cell, error) {
	asked := cell.GetLimits()
	limits := &corev1.Limits{
		CpuSeconds: cmp.Or(asked.GetCpuSeconds(), defaultCPUSeconds),
		MemoryMib:  max(cmp.Or(asked.GetMemoryMib(), defaultMemoryMiB), leastMemoryMiB),
		Processes:  cmp.Or(asked.GetProcesses(), defaultProcesses),
		DiskMib:    cmp.Or(asked.GetDiskMib(), defaultDiskMiB),
		OutputKib:  cmp.Or(asked.GetOutputKib(), defaultOutputKiB),
	}
	// More slots than cores must not turn slow turns on a core into timeouts.
	crowding := max(1, float64(s.config.Slots)/float64(runtime.GOMAXPROCS(0)))
	limits.WallSeconds = cmp.Or(asked.GetWallSeconds(), limits.CpuSeconds*max(4, 2*crowding)+3+waitsFor)
	inputBytes := len(cell.GetInput())
	for _, part := range moreInput {
		inputBytes += len(part)
	}
	if err := checkContent(cell.GetFiles(), inputBytes, limits); err != nil {
		return nil, err
	}
	return &sandboxv1.Cell{
		Program: cell.GetProgram(), Input: cell.GetInput(), Files: cell.GetFiles(),
		Limits: limits, Seed: cell.GetSeed(), Collect: cell.GetCollect(),
	}, nil
}

// checkContent refuses what could not be put in the cell, so that no such failure is blamed on its program.
func checkContent(files []*corev1.File, inputBytes int, limits *corev1.Limits) error {
	isFolder := make(map[string]bool, len(files))
	size := 0
	for _, file := range files {
		name := file.GetPath()
		if !validPath(name) {
			return status.Errorf(codes.InvalidArgument, "the file path %.100q must be relative, with forward slashes, no . or .., and names of at most %d bytes", name, mostNameBytes)
		}
		_, clash := isFolder[name]
		isFolder[name] = false
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			if wasFolder, seen := isFolder[folder]; seen && !wasFolder {
				clash = true
			}
			isFolder[folder] = true
		}
		if clash {
			return status.Errorf(codes.InvalidArgument, "the file path %.100q clashes with another", name)
		}
		size += (len(file.GetContent()) + pageBytes - 1) / pageBytes * pageBytes
	}
	if len(isFolder) > mostFiles {
		return status.Errorf(codes.InvalidArgument, "a cell takes at most %d files and folders, not %d", mostFiles, len(isFolder))
	}
	if size > int(limits.GetDiskMib())<<20 {
		return status.Errorf(codes.InvalidArgument, "the cell's files take more than its disk limit of %d MiB", limits.GetDiskMib())
	}
	// The jail keeps one copy for restarts while the cell reads its own.
	if 2*inputBytes+4*size > int(limits.GetMemoryMib())<<20 {
		return status.Errorf(codes.InvalidArgument, "the cell's input and files are too large for its memory limit of %d MiB", limits.GetMemoryMib())
	}
	return nil
}

func validPath(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if len(part) > mostNameBytes {
			return false
		}
	}
	return fs.ValidPath(name) && name != "." && len(name) <= mostPathBytes && !strings.ContainsRune(name, 0)
}

func checkPreload(modules []string) error {
	foreign := func(r rune) bool { return r != '.' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for _, name := range modules {
		if name == "" || len(name) > mostNameBytes || strings.ContainsFunc(name, foreign) {
			return status.Errorf(codes.InvalidArgument, "can't preload %.100q: it is not a module's name", name)
		}
	}
	return nil
}

func shapeOf(limits *corev1.Limits) jail.Shape {
	return jail.Shape{MemoryMiB: limits.GetMemoryMib(), Processes: limits.GetProcesses(), DiskMiB: limits.GetDiskMib()}
}

func defaultShape() jail.Shape {
	return jail.Shape{MemoryMiB: defaultMemoryMiB, Processes: defaultProcesses, DiskMiB: defaultDiskMiB}
}
