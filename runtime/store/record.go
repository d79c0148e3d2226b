package store

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// Record is a stored FlowFile.
type Record struct {
	// ID is unique in the store, and gives the FlowFile's uuid.
	ID uint64
	// Lineage is the ID of the ancestor that LineageStart comes from.
	Lineage uint64
	// These are in Unix milliseconds. Queued is when it joined its queue.
	Entered, LineageStart, Queued int64
	// Traps counts the failures that the FlowFile has caused in its queue.
	Traps      int
	Attributes Attributes
	Content    Content
}

// A page holds records and shared attribute blocks, then each record's offset
// and the number of records, as u32s. These limits close it.
const (
	pageRecords = 512
	pageBytes   = 64 << 10
)

// pageEncoder packs records into a page. Neighbours usually have most of their
// attributes in common, and it stores those once.
type pageEncoder struct {
	data    []byte
	offsets []byte
	bytes   int64 // of content
	oldest  int64 // the earliest entry date
	queued  int64 // the earliest queue date

	// The last block stands for the attributes in source plus those in common.
	block          span
	source, common []byte
	lastOwn        span
}

type span struct{ start, end int }

func (e *pageEncoder) count() int { return len(e.offsets) / 4 }

func (e *pageEncoder) full() bool { return e.count() == pageRecords || len(e.data) >= pageBytes }

func (e *pageEncoder) add(r *Record) {
	if e.count() == 0 || r.Entered < e.oldest {
		e.oldest = r.Entered
	}
	if e.count() == 0 || r.Queued < e.queued {
		e.queued = r.Queued
	}
	own := e.share(&r.Attributes)
	e.offsets = binary.LittleEndian.AppendUint32(e.offsets, uint32(len(e.data)))
	e.bytes += r.Content.size

	data := binary.LittleEndian.AppendUint64(e.data, r.ID)
	data = appendInts(data, int64(r.ID-r.Lineage), r.Entered, r.Entered-r.LineageStart, r.Queued-r.Entered, int64(r.Traps))
	data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(e.block.start)), uint64(e.block.end))
	data = appendBytes(data, own)
	e.lastOwn = span{len(data) - len(own), len(data)}
	e.data = r.Content.encode(data)
}

// share makes the last block fit a, and returns the entries that it leaves out.
func (e *pageEncoder) share(a *Attributes) []byte {
	const worthABlock = 24
	if e.count() == 0 || !bytes.Equal(a.shared, e.source) || !bytes.HasPrefix(a.own, e.common) {
		e.source, e.common = a.shared, e.common[:0]
		e.addBlock(append(e.data, a.shared...))
		return a.own
	}
	if len(e.common) == 0 {
		if n := commonEntries(a.own, e.data[e.lastOwn.start:e.lastOwn.end]); n >= worthABlock {
			e.common = append(e.common, a.own[:n]...)
			e.addBlock((&Attributes{shared: a.shared, own: e.common}).appendFlat(e.data))
		}
	}
	return a.own[len(e.common):]
}

func (e *pageEncoder) addBlock(extended []byte) {
	e.block, e.data = span{len(e.data), len(extended)}, extended
}

// finish returns the page and makes the encoder ready for another.
func (e *pageEncoder) finish() []byte {
	var count [4]byte
	binary.LittleEndian.PutUint32(count[:], uint32(e.count()))
	page := slices.Concat(e.data, e.offsets, count[:])
	e.reset()
	return page
}

func (e *pageEncoder) reset() {
	*e = pageEncoder{data: e.data[:0], offsets: e.offsets[:0], common: e.common[:0]}
}

// recordCount is 0 for bytes that are not a page.
func recordCount(page []byte) int {
	if len(page) < 4 {
		return 0
	}
	count := binary.LittleEndian.Uint32(page[len(page)-4:])
	if count > pageRecords || int(count)*4+4 > len(page) {
		return 0
	}
	return int(count)
}

// decodeRecord fills r with views of the page. What cannot be decoded becomes a
// record with damaged content, so that it is set aside like any other.
func decodeRecord(page []byte, index int, r *Record) {
	d := decoder{rest: page}
	if count := recordCount(page); index < count {
		d.take(uint64(binary.LittleEndian.Uint32(page[len(page)-4*(count-index+1):])))
	} else {
		d.fail()
	}
	r.ID = d.fixed64()
	r.Lineage = r.ID - uint64(d.int())
	r.Entered = d.int()
	r.LineageStart = r.Entered - d.int()
	r.Queued = r.Entered + d.int()
	r.Traps = int(d.int())
	r.Attributes = Attributes{}
	if start, end := d.uint(), d.uint(); start <= end && end <= uint64(len(page)) {
		r.Attributes.shared = page[start:end:end]
	} else {
		d.fail()
	}
	r.Attributes.own = d.bytes()
	r.Content.decode(&d)
	if d.failed {
		r.Content = Content{unchecked: true, sum: ^checksum(nil)}
	}
}
