package lookup

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"runtime"
)

const (
	chunkBits  = 16
	chunkBytes = 1 << chunkBits
	// mostGarbage is far below Go's own measure, which is as much as is in use.
	mostGarbage = 4 << 20
)

// rows maps keys to rows in half the memory of a Go map, and without the
// pointers that each collection would have to follow.
type rows struct {
	// chunks has entries, each a key and a row with their lengths before them.
	chunks [][]byte
	// slots is a hash table of places: a chunk's number from 1, and an offset.
	slots []uint32
	seed  maphash.Seed
	count int
	// garbage estimates what has been allocated and dropped since the last collection.
	garbage int
}

func newRows() rows { return rows{slots: make([]uint32, 16), seed: maphash.MakeSeed()} }

func (r *rows) get(key string) (row []byte, found bool) {
	if place := *r.slotOf([]byte(key)); place != 0 {
		_, row = r.entry(place)
		return row, true
	}
	return nil, false
}

// put reports whether it replaced a row.
func (r *rows) put(key, row []byte) bool {
	size, last := len(key)+len(row)+2*binary.MaxVarintLen32, len(r.chunks)-1
	if last < 0 || len(r.chunks[last])+size > chunkBytes {
		r.chunks, last = append(r.chunks, make([]byte, 0, max(size, chunkBytes))), last+1
	}
	chunk, slot := r.chunks[last], r.slotOf(key)
	replaced := *slot != 0
	*slot = uint32((last+1)<<chunkBits | len(chunk))
	chunk = append(binary.AppendUvarint(chunk, uint64(len(key))), key...)
	r.chunks[last] = append(binary.AppendUvarint(chunk, uint64(len(row))), row...)
	if !replaced {
		if r.count++; r.count > len(r.slots)/2 {
			r.grow()
		}
	}
	return replaced
}

func (r *rows) grow() {
	old := r.slots
	r.slots = make([]uint32, 2*len(old))
	for _, place := range old {
		if place != 0 {
			key, _ := r.entry(place)
			*r.slotOf(key) = place
		}
	}
	r.discard(4 * len(old))
}

// slotOf finds a key's slot, or the empty one that it would take.
func (r *rows) slotOf(key []byte) *uint32 {
	for at := maphash.Bytes(r.seed, key); ; at++ {
		slot := &r.slots[at&uint64(len(r.slots)-1)]
		if *slot == 0 {
			return slot
		} else if held, _ := r.entry(*slot); bytes.Equal(held, key) {
			return slot
		}
	}
}

func (r *rows) entry(place uint32) (key, row []byte) {
	key, rest := cutCounted(r.chunks[place>>chunkBits-1][place%chunkBytes:])
	row, _ = cutCounted(rest)
	return key, row
}

func cutCounted(data []byte) (part, rest []byte) {
	length, width := binary.Uvarint(data)
	return data[width:][:length], data[width:][length:]
}

// discard notes garbage, and collects it before a large table's heap doubles
// past the instance's limit.
func (r *rows) discard(size int) {
	if r.garbage += size; r.garbage > mostGarbage && len(r.chunks)*chunkBytes > 2*mostGarbage {
		r.garbage = 0
		runtime.GC()
	}
}
