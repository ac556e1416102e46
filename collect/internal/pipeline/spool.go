package pipeline

import (
	"io"
	"os"

	"github.com/klauspost/compress/s2"
)

// spoolMemoryBytes is how much a spool holds before it turns to the disk.
const spoolMemoryBytes = 12 << 20

// spool keeps blocks of rows for a later pass, in bounded memory. The zero value is empty.
type spool struct {
	memory      [][]byte
	memoryBytes int
	file        *os.File
	// sizes has the length of each compressed block in the file.
	sizes   []int
	scratch []byte
}

func (s *spool) write(dir string, block []byte) (err error) {
	s.memoryBytes += len(block)
	if s.memoryBytes <= spoolMemoryBytes {
		s.memory = append(s.memory, append([]byte(nil), block...))
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp(dir, "spool-"); err != nil {
			return err
		}
		// Without a name, the file cannot outlive a crash.
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
	}
	s.scratch = s2.Encode(s.scratch[:cap(s.scratch)], block)
	s.sizes = append(s.sizes, len(s.scratch))
	_, err = s.file.Write(s.scratch)
	return err
}

// each visits the blocks in order. A block is valid only during the call.
func (s *spool) each(visit func(block []byte) error) error {
	for _, block := range s.memory {
		if err := visit(block); err != nil {
			return err
		}
	}
	var block []byte
	var offset int64
	for _, size := range s.sizes {
		compressed := s.scratch[:size]
		_, err := io.ReadFull(io.NewSectionReader(s.file, offset, int64(size)), compressed)
		if err == nil {
			block, err = s2.Decode(block[:cap(block)], compressed)
		}
		if err == nil {
			err = visit(block)
		}
		if err != nil {
			return err
		}
		offset += int64(size)
	}
	return nil
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
	*s = spool{}
}
