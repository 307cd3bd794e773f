package tasks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/tasks/internal/formats"
)

// order is a source, understood.
type order struct {
	// name is empty beside a ref. Beside files it is their label.
	name    string
	options formats.Options
	// skipBad and skipUntested say which rows that can't be used are left out.
	skipBad, skipUntested bool
	// parts are the words of the split that nothing has used yet.
	parts []string
	// paths is set to the files that were downloaded for it.
	paths []string
}

func newOrder(source *verifierv1.DatasetSource, isLabel bool) (*order, error) {
	o := &order{
		name: strings.TrimSpace(source.GetName()), options: formats.Options{Format: strings.ToLower(strings.TrimSpace(source.GetFormat()))},
		skipBad: source.GetSkipBadRows(), skipUntested: source.GetSkipRowsWithoutTests(),
	}
	split := source.GetSplit()
	if !isLabel {
		var suffix string
		o.name, suffix = userfile.CutSplit(o.name)
		split = cmp.Or(split, suffix)
	}
	for part := range strings.SplitSeq(split, ",") {
		if part = strings.TrimSpace(part); part != "" {
			o.parts = append(o.parts, part)
		}
	}
	o.options.Skipping = o.skipBad || o.skipUntested
	o.options.Instruct = slices.ContainsFunc(o.parts, func(part string) bool { return strings.EqualFold(part, "instruct") })
	if name := source.GetLanguage(); name != "" {
		described, err := language.Named(name)
		if err != nil {
			return nil, err
		}
		o.options.Language = described.Name
	}
	return o, formats.CheckName(o.options.Format)
}

// open returns the import that a source names, and makes it if need be.
func (s *Server) open(ctx context.Context, source *verifierv1.DatasetSource) (*index, error) {
	o, err := newOrder(source, len(source.GetFiles()) > 0)
	if err != nil {
		return nil, err
	}
	return s.openOrder(ctx, source, o)
}

func (s *Server) openOrder(ctx context.Context, source *verifierv1.DatasetSource, o *order) (x *index, err error) {
	switch files := source.GetFiles(); {
	case source.GetRef() != "":
		if x, err = s.openRef(ctx, source.GetRef()); err == nil && o.options.Language != "" {
			err = s.checkLanguage(ctx, x, o.options.Language)
		}
	case len(files) > 0:
		o.name = cmp.Or(o.name, files[0].GetPath())
		x, err = s.openFiles(ctx, o, files)
	case strings.HasPrefix(o.name, userfile.HubScheme):
		x, err = s.openHub(ctx, o)
	default:
		o.name = cmp.Or(userfile.DatasetName(o.name), "humaneval")
		x, err = s.openNamed(ctx, o)
	}
	if err != nil {
		return nil, err
	}
	return s.narrow(ctx, x, o.parts)
}

// checkLanguage refuses an earlier import whose tasks are for another language.
func (s *Server) checkLanguage(ctx context.Context, x *index, name string) error {
	first, err := s.taskAt(ctx, x, 0)
	if own := cmp.Or(first.GetLanguage(), language.Python); err == nil && own != name {
		return status.Errorf(codes.InvalidArgument, "%s was imported for %s, not %s: give its name or its file, and not a ref", x.GetDataset().GetName(), own, name)
	}
	return err
}

func (s *Server) openRef(ctx context.Context, ref string) (*index, error) {
	if x, ok := s.indexes.Get(ref); ok {
		return x, nil
	}
	stored := &verifierv1.StoredDataset{}
	if err := s.load(ctx, ref, "data set", stored); err != nil {
		return nil, err
	}
	n := max(len(stored.GetTasks()), min(len(stored.GetTaskIds()), len(stored.GetTaskRefs())))
	if n == 0 || n != len(stored.GetSplits()) || stored.GetDataset() == nil {
		return nil, noSuch("data set", ref)
	}
	x := newIndex(ref, stored)
	s.indexes.Add(ref, x)
	return x, nil
}

// narrow keeps the tasks that are in each of the parts.
func (s *Server) narrow(ctx context.Context, x *index, parts []string) (_ *index, err error) {
	for _, part := range parts {
		dataset := x.GetDataset()
		isStyle := strings.EqualFold(part, "instruct") || strings.EqualFold(part, "complete")
		switch {
		case strings.Contains(part, ".."):
			x, err = s.openWindow(ctx, x, part)
		case isStyle && dataset.GetFormat() == "bigcodebench":
			if strings.Contains(dataset.GetName(), ":instruct") != strings.EqualFold(part, "instruct") {
				err = status.Errorf(codes.InvalidArgument, "%s was imported with the other style of prompt: give its name or its file, and not a ref", dataset.GetName())
			}
		default:
			x, err = s.openSplit(ctx, x, part)
		}
		if err != nil {
			return nil, err
		}
	}
	return x, nil
}

func (s *Server) openSplit(ctx context.Context, whole *index, split string) (*index, error) {
	splits := whole.GetDataset().GetSplits()
	at := slices.IndexFunc(splits, func(known string) bool { return strings.EqualFold(known, split) })
	if at < 0 {
		return nil, status.Errorf(codes.NotFound, "the data set %s has no split %.64q; it has %.400s",
			whole.GetDataset().GetName(), split, cmp.Or(strings.Join(splits, ", "), "none"))
	}
	return s.openSubset(ctx, whole, splits[at], false, func(i int) bool { return whole.GetSplits()[i] == splits[at] })
}

// openWindow keeps the tasks from one day to another, both included. Either may be missing.
func (s *Server) openWindow(ctx context.Context, whole *index, window string) (*index, error) {
	first, last, _ := strings.Cut(window, "..")
	var bounds [2]int32
	for i, text := range []string{cmp.Or(first, "0001-01-01"), cmp.Or(last, "9999-12-31")} {
		day, err := time.Parse(time.DateOnly, text)
		if err != nil {
			return nil, status.Errorf(codes.InvalidArgument, "a date must be like 2024-08-01, not %.40q", text)
		}
		bounds[i] = formats.DayNumber(day)
	}
	dates, name := whole.GetDates(), whole.GetDataset().GetName()
	within := func(date int32) bool { return date >= bounds[0] && date <= bounds[1] }
	switch {
	case slices.Max(dates) == 0:
		return nil, status.Errorf(codes.InvalidArgument, "the tasks of %s have no dates", name)
	case !slices.ContainsFunc(dates, within):
		spell := func(date int32) string { return fmt.Sprintf("%04d-%02d-%02d", date/10000, date/100%100, date%100) }
		return nil, status.Errorf(codes.NotFound, "%s has no task in %s: its dates go from %s to %s", name, window, spell(slices.Min(dates)), spell(slices.Max(dates)))
	}
	return s.openSubset(ctx, whole, window, true, func(i int) bool { return within(dates[i]) })
}

// openSubset imports some of an import's tasks. With listRest, it notes the others as left out.
func (s *Server) openSubset(ctx context.Context, whole *index, part string, listRest bool, keep func(i int) bool) (*index, error) {
	return s.cached(ctx, hashOf([]byte(whole.GetDataset().GetRef()+part)), func(ctx context.Context, _ *batch) (*verifierv1.StoredDataset, error) {
		dataset := proto.CloneOf(whole.GetDataset())
		dataset.Name, dataset.Ref, dataset.Splits = withPart(dataset.GetName(), part), "", nil
		subset := newListing(dataset)
		subset.SkippedRows, subset.LeftOutIds = whole.GetSkippedRows(), slices.Clone(whole.GetLeftOutIds())
		for i, id := range whole.ids {
			if !keep(i) {
				if listRest {
					subset.LeftOutIds = append(subset.LeftOutIds, id)
				}
				continue
			}
			task, err := s.taskAt(ctx, whole, i)
			if err != nil {
				return nil, err
			}
			subset.add(task, whole.GetSplits()[i], whole.GetDates()[i], whole.GetRows()[i])
		}
		return subset.finish(), nil
	})
}

// withPart spells a name as a user would, so that it can be given again.
func withPart(name, part string) string {
	if _, split := userfile.CutSplit(name); split != "" {
		return name + "," + part
	}
	return name + ":" + part
}
