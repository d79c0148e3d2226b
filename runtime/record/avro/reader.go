package avro

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
)

const (
	magic     = "Obj\x01"
	schemaKey = "avro.schema"
	codecKey  = "avro.codec"
	syncBytes = 16
)

// source gives the records of binary data, each stale after the next.
type source interface {
	next() (record.Value, error)
	close()
}

func isContainer(content io.ReaderAt) bool {
	var start [len(magic)]byte
	n, _ := content.ReadAt(start[:], 0)
	return string(start[:n]) == magic
}

// container reads a file of blocks that begins with its schema.
type container struct {
	decoder
	schema     *record.Schema
	schemaText string
	codecName  string
	// metadata has the header's other keys and values in turn.
	metadata []string
	content  *io.SectionReader
	from     *bufio.Reader
	codec    codec
	marker   string
	packed   []byte
	unpacked inflation
	// left counts the records of the block that are still to be read.
	left       int64
	tab        tab.Tab
	mostPacked int
}

// openContainer reads the header. The caller sets the schema.
func openContainer(call host.Call, content *io.SectionReader) (*container, error) {
	c := &container{content: content, from: bufio.NewReader(content), tab: tab.Tab{Payer: call}}
	c.arena.Tab, c.unpacked.tab = &c.tab, &c.tab
	c.checkpoint, c.unpacked.checkpoint = call.Checkpoint, call.Checkpoint
	err := c.readHeader()
	var known bool
	switch c.codec, known = codecs[c.codecName]; {
	case err != nil:
		err = fmt.Errorf("the Avro header: %w", err)
	case !known:
		err = invalid("the Avro codec %s is not known", record.Quote(c.codecName))
	case c.schemaText == "":
		err = invalid("the Avro header has no schema")
	default:
		return c, nil
	}
	c.close()
	return nil, err
}

func (c *container) readHeader() error {
	c.codecName = noCodec
	_, _ = c.from.Discard(len(magic))
	for {
		count, err := c.readLong()
		if count < 0 { // The run's size in bytes follows.
			count = -count
			_, err = c.readLong()
		}
		if err != nil {
			return err
		} else if count == 0 {
			break
		}
		for range count {
			key, err := c.readText()
			if err != nil {
				return err
			}
			value, err := c.readText()
			switch {
			case err != nil:
				return err
			case key == schemaKey:
				c.schemaText = value
			case key == codecKey:
				c.codecName = value
			default:
				const pairBytes = 64
				c.tab.Add(pairBytes + len(key) + len(value))
				c.metadata = append(c.metadata, key, value)
			}
		}
	}
	err := c.readPacked(syncBytes)
	c.marker = string(c.packed)
	return err
}

func (c *container) readLong() (int64, error) {
	if c.steps++; c.steps%stepsPerCheckpoint == 0 {
		c.checkpoint()
	}
	ahead, _ := c.from.Peek(binary.MaxVarintLen64 + 1)
	number := decoder{data: ahead}
	n, err := number.long()
	_, _ = c.from.Discard(number.at)
	return n, err
}

func (c *container) readText() (string, error) {
	size, err := c.readLong()
	if err == nil {
		err = c.readPacked(size)
	}
	return string(c.packed), err
}

// readPacked checks a declared size before it makes room for it.
func (c *container) readPacked(size int64) error {
	offset, _ := c.content.Seek(0, io.SeekCurrent)
	switch {
	case size < 0:
		return errNegative
	case size > c.content.Size()-offset+int64(c.from.Buffered()):
		return errShort
	case size > record.MaxBytes+syncBytes:
		return errBlockTooLarge
	}
	c.tab.Reach(&c.mostPacked, int(size))
	c.packed = slices.Grow(c.packed[:0], int(size))[:size]
	_, err := io.ReadFull(c.from, c.packed)
	return err
}

func (c *container) readBlock() error {
	if err := c.readPackedBlock(); err != nil {
		return err
	}
	return c.unpackBlock()
}

// readPackedBlock leaves the next block in packed, and the number of its records in left.
func (c *container) readPackedBlock() (err error) {
	c.checkpoint()
	if c.at < len(c.data) {
		return invalid("a block has more data than its records")
	} else if _, err := c.from.Peek(1); err != nil {
		return err
	} else if c.left, err = c.readLong(); err != nil {
		return err
	}
	size, err := c.readLong()
	if err != nil {
		return err
	} else if size < 0 || c.left < 0 {
		return errNegative
	} else if err := c.readPacked(size + syncBytes); err != nil {
		return err
	} else if string(c.packed[size:]) != c.marker {
		return invalid("a block does not end with the file's marker")
	}
	c.packed, c.data, c.at = c.packed[:size], nil, 0
	return nil
}

func (c *container) unpackBlock() error {
	if c.data = c.packed; c.codec.unpack != nil {
		c.unpacked.data.Reset()
		if err := c.codec.unpack(&c.unpacked, c.data); errors.Is(err, errBlockTooLarge) {
			return err
		} else if err != nil {
			return invalid("a compressed block is damaged: %v", err)
		}
		c.data = c.unpacked.data.Bytes()
	}
	// Only records without any value take no bytes.
	if c.left > max(int64(len(c.data)), record.MaxValues) {
		return invalid("a block of %d bytes cannot hold %d records", len(c.data), c.left)
	}
	return nil
}

func (c *container) next() (record.Value, error) {
	for c.left == 0 {
		if err := c.readBlock(); err != nil {
			return record.Null(), err
		}
	}
	c.left--
	return c.datum(c.schema)
}

func (c *container) close() { c.tab.Close() }

// bare reads records that follow one another, with no header.
type bare struct {
	decoder
	schema *record.Schema
	input  *record.Input
	// isCounted means that the caller knows where the records end, so they may
	// take no bytes.
	isCounted bool
}

func openBare(call host.Call, content io.Reader, schema *record.Schema, isCounted bool) *bare {
	b := &bare{decoder{checkpoint: call.Checkpoint}, schema, record.NewInput(call, content), isCounted}
	b.arena.Tab = &b.input.Tab
	return b
}

func (b *bare) next() (record.Value, error) {
	for {
		b.data, b.at = record.String(b.input.Rest()).Bytes(), 0
		v, err := b.datum(b.schema)
		switch isShort := errors.Is(err, errShort) || len(b.data) == 0; {
		case isShort && !b.input.Ended():
			if fault, failed := errors.AsType[*record.Error](b.input.More()); failed {
				return v, fault.Err // Binary data has no lines.
			}
			continue
		case b.isCounted:
		case len(b.data) == 0:
			return v, io.EOF
		case err == nil && b.at == 0:
			return v, invalid("the schema describes no data, but there is some")
		}
		b.input.Pass(b.at)
		return v, err
	}
}

func (b *bare) close() { b.input.Close() }

// valueField names the one field of a record made of data that is not a record.
const valueField = "value"

type reader struct {
	source
	schema *record.Schema
	// wraps is true if the data's own type is not a record.
	wraps bool
	// fits is true if schema is not the one that the data was written with.
	fits  bool
	arena record.Arena
	count int
}

func (r *reader) Next() (*record.Record, error) {
	v, err := r.next()
	if err == io.EOF {
		return nil, err
	}
	r.count++
	r.arena.Reset()
	next := v.Record()
	if r.wraps {
		next = r.arena.Record()
		next.Append(valueField, v)
	}
	if err == nil && r.fits {
		next, err = record.Coercion{Arena: &r.arena}.Record(next, r.schema)
	}
	if err != nil {
		return nil, atRecord(r.count, err)
	}
	return next, nil
}

func atRecord(number int, err error) error { return fmt.Errorf("record %d: %w", number, err) }

func (r *reader) Schema() (*record.Schema, error) { return r.schema, nil }

func (*reader) Line() int { return 0 }

func (r *reader) Close() { r.close() }
