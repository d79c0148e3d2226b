package store

import (
	"encoding/binary"
	"math/bits"
)

// The last byte of a page's key tells its records from the list of those that
// have since been removed.
const (
	kindRecords = 0
	kindRemoved = 1
)

// pageOverhead stands for the memory that a page takes besides its records.
const pageOverhead = 384

// page is the in-memory state of a stored page. Its queue's lock guards it.
type page struct {
	queue *Queue
	lane  Lane
	// key lacks the kind.
	key string
	// data is nil while it is only on disk.
	data []byte
	size int
	// committed is no earlier than the commit that published the page.
	committed Moment
	// live counts the records not removed, and free those of them not claimed.
	count, live, free int
	removed           bitmap
	// busy marks the records that are claimed or removed.
	busy bitmap

	// written is whether a flush has taken the page, and marked whether one has
	// taken its removals.
	written, marked bool
	changed         bool
	// warmAt is one more than the page's place in its queue's warm list, or 0.
	warmAt int
}

func (p *page) storedKey(kind byte) key { return append(key(p.key), kind) }

// order is the part of a page's key that tells which transaction made it.
func pageOrder(pageKey string) uint64 {
	return binary.BigEndian.Uint64([]byte(pageKey[len(pageKey)-12:][:8]))
}

// deadline is when a page of the penalized lane falls due, in Unix nanoseconds.
func (p *page) deadline() int64 {
	if p.lane != Penalized {
		return 0
	}
	return int64(binary.BigEndian.Uint64([]byte(p.key[lanePrefixSize:][:8])))
}

func (p *page) footprint() int64 { return int64(p.size) + pageOverhead }

// bitmap has a bit for each record of a page.
type bitmap [pageRecords / 64]uint64

func (b *bitmap) has(index int) bool { return b[index/64]&(1<<(index%64)) != 0 }
func (b *bitmap) set(index int)      { b[index/64] |= 1 << (index % 64) }
func (b *bitmap) clear(index int)    { b[index/64] &^= 1 << (index % 64) }

func (b *bitmap) firstClear() int {
	for i, word := range b {
		if word != ^uint64(0) {
			return i*64 + bits.TrailingZeros64(^word)
		}
	}
	return pageRecords
}

func (b *bitmap) encode(count int) []byte {
	var data []byte
	for _, word := range b[:(count+63)/64] {
		data = binary.LittleEndian.AppendUint64(data, word)
	}
	return data
}

// applyRemovals restores the removals that encode stored.
func (p *page) applyRemovals(data []byte) {
	p.marked = true
	for index := range min(p.count, len(data)*8) {
		if data[index/8]&(1<<(index%8)) != 0 {
			p.removed.set(index)
			p.live--
		}
	}
	p.busy, p.free = p.removed, p.live
}
