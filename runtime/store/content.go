package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"
)

// ErrDamaged means that stored content is missing or is not what was written.
var ErrDamaged = errors.New("the stored content is damaged")

// inlineLimit is the most content that travels inside its record.
const inlineLimit = 8 << 10

// Content is a FlowFile's bytes: either the bytes themselves, or ranges of
// blobs, which any number of FlowFiles may share. It never changes.
type Content struct {
	data []byte // the bytes, or the encoded extents
	size int64
	// sum is the stored checksum of inline bytes that are still unchecked.
	sum       uint32
	unchecked bool
	inBlobs   bool
}

// extent is a range of a blob. It is encoded as three u64s: the blob, the
// offset in it, and where in the content the range ends.
type extent struct {
	blob           uint64
	offset, length int64
}

const extentSize = 24

// Size is the length in bytes.
func (c *Content) Size() int64 { return c.size }

// Footprint is the memory that the value itself keeps alive.
func (c *Content) Footprint() int { return len(c.data) }

// References returns as much of the content as Txn.Remove and Store.Pin need,
// in a form that does not keep the record's page in memory.
func (c *Content) References() Content {
	if !c.inBlobs {
		return Content{}
	}
	return Content{data: slices.Clone(c.data), size: c.size, inBlobs: true}
}

func (c *Content) encode(dst []byte) []byte {
	if c.inBlobs {
		return appendBytes(append(dst, 1), c.data)
	}
	sum := c.sum
	if !c.unchecked {
		sum = checksum(c.data)
	}
	return binary.LittleEndian.AppendUint32(appendBytes(append(dst, 0), c.data), sum)
}

func (c *Content) decode(d *decoder) {
	*c = Content{inBlobs: d.uint() == 1, data: d.bytes()}
	switch {
	case !c.inBlobs:
		c.size, c.sum, c.unchecked = int64(len(c.data)), d.fixed32(), true
	case len(c.data) == 0 || len(c.data)%extentSize != 0:
		d.fail()
	default:
		c.size = c.extentEnd(len(c.data)/extentSize - 1)
	}
}

// check verifies inline bytes, once. Blobs are verified as they are read.
func (c *Content) check() error {
	if c.unchecked && checksum(c.data) != c.sum {
		return fmt.Errorf("%w: its checksum does not match", ErrDamaged)
	}
	c.unchecked = false
	return nil
}

func (c *Content) extentEnd(index int) int64 {
	if index < 0 {
		return 0
	}
	return int64(binary.LittleEndian.Uint64(c.data[index*extentSize+16:]))
}

// extents yields the ranges of blobs that make up a range of the content.
func (c *Content) extents(offset, length int64) iter.Seq[extent] {
	return func(yield func(extent) bool) {
		if !c.inBlobs {
			return
		}
		count, index := len(c.data)/extentSize, 0
		if count > 1 {
			index = sort.Search(count, func(i int) bool { return c.extentEnd(i) > offset })
		}
		for ; length > 0 && index < count; index++ {
			encoded := c.data[index*extentSize:]
			part := extent{
				blob:   binary.LittleEndian.Uint64(encoded),
				offset: int64(binary.LittleEndian.Uint64(encoded[8:])) + offset - c.extentEnd(index-1),
				length: min(length, c.extentEnd(index)-offset),
			}
			if !yield(part) {
				return
			}
			offset, length = offset+part.length, length-part.length
		}
	}
}

// extend adds a range to content that is being built from blobs.
func (c *Content) extend(part extent) {
	c.inBlobs = true
	if last := len(c.data)/extentSize - 1; last >= 0 {
		encoded := c.data[last*extentSize:]
		end := int64(binary.LittleEndian.Uint64(encoded[8:])) + c.size - c.extentEnd(last-1)
		if binary.LittleEndian.Uint64(encoded) == part.blob && end == part.offset {
			c.size += part.length
			binary.LittleEndian.PutUint64(encoded[16:], uint64(c.size))
			return
		}
	}
	c.size += part.length
	var encoded [extentSize]byte
	binary.LittleEndian.PutUint64(encoded[:], part.blob)
	binary.LittleEndian.PutUint64(encoded[8:], uint64(part.offset))
	binary.LittleEndian.PutUint64(encoded[16:], uint64(c.size))
	c.data = append(c.data, encoded[:]...)
}

// Slice shares a range, which must lie inside the content.
func (c *Content) Slice(offset, length int64) (Content, error) {
	if offset == 0 && length == c.size {
		return *c, nil
	}
	if !c.inBlobs {
		err := c.check()
		return Content{data: c.data[offset : offset+length], size: length}, err
	}
	var slice Content
	for part := range c.extents(offset, length) {
		slice.extend(part)
	}
	return slice, nil
}
