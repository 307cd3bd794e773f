package score

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"slices"
	"sync"

	"github.com/assay/assay/services/internal/userfile"
)

const (
	blockBytes = 64 << 10
	// openBlocks covers where the workers read and where the report does.
	openBlocks = 8
)

// rowStore holds a file's rows in compressed blocks, so that memory stays far below the file's size
// while any row can still be had quickly. All rows are added before any is read.
type rowStore struct {
	file   string
	lines  []int
	blocks []block
	// filling holds the rows since the last block.
	filling bytes.Buffer
	packer  *gzip.Writer

	mu   sync.Mutex
	open []openBlock
}

type block struct {
	// end is the position after the block's last row.
	end    int
	packed []byte
}

type openBlock struct {
	index int
	rows  []userfile.Row
}

func (s *rowStore) add(row userfile.Row) error {
	s.file, s.lines = row.File, append(s.lines, row.Line)
	s.filling.Write(row.Raw)
	s.filling.WriteByte('\n')
	if s.filling.Len() < blockBytes {
		return nil
	}
	if s.packer == nil {
		s.packer, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // Only an unknown level fails.
	}
	var packed bytes.Buffer
	s.packer.Reset(&packed)
	_, err := s.filling.WriteTo(s.packer)
	err = cmp.Or(err, s.packer.Close())
	s.blocks = append(s.blocks, block{end: len(s.lines), packed: bytes.Clone(packed.Bytes())})
	return err
}

func (s *rowStore) get(position int32) (userfile.Row, error) {
	index, _ := slices.BinarySearchFunc(s.blocks, int(position)+1, func(b block, end int) int { return b.end - end })
	rows, err := s.rowsOf(index)
	if err != nil {
		return userfile.Row{}, err
	}
	start := 0
	if index > 0 {
		start = s.blocks[index-1].end
	}
	row := rows[int(position)-start]
	row.Line = s.lines[position]
	return row, nil
}

// rowsOf unpacks a block, unless it was among the last that were. The one after the last is what is still filling.
func (s *rowStore) rowsOf(index int) ([]userfile.Row, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.open, func(b openBlock) bool { return b.index == index }); i >= 0 {
		return s.open[i].rows, nil
	}
	text := s.filling.Bytes()
	if index < len(s.blocks) {
		text = s.blocks[index].packed
	}
	rows, err := userfile.Rows(s.file, text)
	if err == nil {
		s.open = append(s.open[max(0, len(s.open)+1-openBlocks):], openBlock{index, rows})
	}
	return rows, err
}
