package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/cockroachdb/pebble/v2"
)

// A blob is stored in chunks, each followed by its checksum.
const chunkSize = 64 << 10

func chunkKey(blob uint64, index int64) key {
	return newKey(spaceChunk).number(blob).index(uint32(index))
}

// Reader reads content. It keeps the last chunk, so small ranges that lie next
// to each other cost one look-up. It is for one goroutine.
type Reader struct {
	store *Store
	blob  uint64
	index int64
	chunk []byte
}

// NewReader makes a Reader.
func (s *Store) NewReader() *Reader { return &Reader{store: s} }

// ReadAt fills into from offset, and is short only at the end of the content.
func (r *Reader) ReadAt(c *Content, into []byte, offset int64) (int, error) {
	length := max(0, min(int64(len(into)), c.size-offset))
	err := r.visit(c, offset, length, func(piece []byte) error {
		into = into[copy(into, piece):]
		return nil
	})
	if err != nil {
		return 0, err
	}
	return int(length), nil
}

// Verify reads the whole content to find damage.
func (r *Reader) Verify(c *Content) error {
	return r.visit(c, 0, c.size, func([]byte) error { return nil })
}

// Open returns a stream of the content.
func (r *Reader) Open(c *Content) *io.SectionReader {
	return io.NewSectionReader(readerAt{r, c}, 0, c.size)
}

type readerAt struct {
	reader  *Reader
	content *Content
}

func (r readerAt) ReadAt(into []byte, offset int64) (int, error) {
	return r.reader.ReadAt(r.content, into, offset)
}

// visit passes a range of the content to use, in pieces that are valid until it returns.
func (r *Reader) visit(c *Content, offset, length int64, use func([]byte) error) error {
	if !c.inBlobs {
		if err := c.check(); err != nil || length == 0 {
			return err
		}
		return use(c.data[offset : offset+length])
	}
	for part := range c.extents(offset, length) {
		for part.length > 0 {
			if err := r.load(part.blob, part.offset/chunkSize); err != nil {
				return err
			}
			start := part.offset % chunkSize
			end := min(start+part.length, chunkSize)
			if start < 0 || end > int64(len(r.chunk)) {
				return fmt.Errorf("%w: a part of it is too short", ErrDamaged)
			}
			if err := use(r.chunk[start:end]); err != nil {
				return err
			}
			part.offset, part.length = part.offset+end-start, part.length-(end-start)
		}
	}
	return nil
}

func (r *Reader) load(blob uint64, index int64) error {
	if r.blob == blob && r.index == index {
		return nil
	}
	value, closer, err := r.store.db.Get(chunkKey(blob, index))
	if errors.Is(err, pebble.ErrNotFound) {
		return fmt.Errorf("%w: a part of it is missing", ErrDamaged)
	}
	if err != nil {
		return fmt.Errorf("read content: %w", err)
	}
	defer closer.Close()
	length := len(value) - 4
	if length < 0 || checksum(value[:length]) != binary.LittleEndian.Uint32(value[length:]) {
		return fmt.Errorf("%w: its checksum does not match", ErrDamaged)
	}
	r.blob, r.index, r.chunk = blob, index, append(r.chunk[:0], value[:length]...)
	return nil
}
