package rewrite

// The bits of an element segment's flags.
const (
	elementInactive    = 1
	elementNamesTable  = 2 // on an active segment
	elementExpressions = 4
)

func (m *module) scanElements(r *reader) {
	entries := 0
	for range r.count("element segments", maxSegments) {
		flags := r.u32()
		if flags > elementInactive|elementNamesTable|elementExpressions {
			r.malformed("element segments of kind %d are not supported", flags)
		}
		w := m.out[sectionElement].add()
		w.u32(flags)
		if flags&elementInactive == 0 {
			if flags&elementNamesTable != 0 {
				w.u32(r.index("table", len(m.tables)))
			}
			m.copyConstant(r, w)
		}
		if flags&(elementInactive|elementNamesTable) != 0 {
			copyElementKind(r, w, flags)
		}
		count := r.count("table elements", maxTableEntries)
		if entries += int(count); entries > maxTableEntries {
			fail("it declares %d table elements; the limit is %d", entries, maxTableEntries)
		}
		w.u32(count)
		for range count {
			if flags&elementExpressions != 0 {
				m.copyConstant(r, w)
			} else {
				w.u32(m.renumber(r.index("function", len(m.functions))))
			}
		}
		m.elements++
	}
	m.facts.Overhead += int64(entries)*elementBytes + int64(m.elements)*segmentBytes
}

func copyElementKind(r *reader, w *writer, flags uint32) {
	if flags&elementExpressions != 0 {
		w.raw(r.referenceType())
		return
	}
	if r.byte() != kindFunction {
		r.malformed("an element segment does not hold functions")
	}
	w.raw(kindFunction)
}

func (m *module) scanDataCount(r *reader) {
	count := r.u32()
	if count > maxSegments {
		fail("it declares %d data segments; the limit is %d", count, maxSegments)
	}
	m.dataSegments, m.hasDataCount = int(count), true
}

// The kinds of data segment.
const (
	dataActive = iota
	dataPassive
	dataActiveInMemory
)

type dataSegment struct {
	passive bool
	offset  int64
	content []byte
}

func (s dataSegment) end() int64 { return s.offset + int64(len(s.content)) }

func (m *module) scanData(r *reader) {
	segments := make([]dataSegment, r.count("data segments", maxSegments))
	for i := range segments {
		segments[i] = m.scanDataSegment(r)
	}
	if !m.hasDataCount { // so no instruction refers to a segment by its number
		segments = joinNeighbours(segments)
	}
	for _, segment := range segments {
		w := m.out[sectionData].add()
		if segment.passive {
			w.raw(dataPassive)
			m.facts.Overhead += int64(len(segment.content))
		} else {
			w.raw(dataActive)
			w.i32(int32(segment.offset))
			w.raw(opEnd)
		}
		w.sized(segment.content)
		m.facts.Overhead += segmentBytes
	}
}

func (m *module) scanDataSegment(r *reader) dataSegment {
	switch kind := r.u32(); kind {
	case dataPassive:
		return dataSegment{passive: true, content: r.bytes(r.u32())}
	case dataActiveInMemory:
		r.index("memory", m.memories)
	case dataActive:
	default:
		r.malformed("data segments of kind %d are not supported", kind)
	}
	code, offset := r.byte(), uint32(r.signed(32))
	if code != opI32Const || r.byte() != opEnd {
		r.malformed("the address of a data segment is not a constant")
	}
	segment := dataSegment{offset: int64(offset), content: r.bytes(r.u32())}
	if segment.end() > m.facts.InitialMemory {
		fail("a data segment ends at address %d, outside its memory of %d bytes", segment.end(), m.facts.InitialMemory)
	}
	return segment
}

// joinNeighbours fills short gaps between segments with zeros. Go's linker
// splits data at every run of zeros, into tens of thousands of segments that
// cost more to keep and to apply than the zeros do.
func joinNeighbours(segments []dataSegment) []dataSegment {
	const maxGap = 128
	var written int64 // a gap is known to hold zeros only from here on
	joined := segments[:0]
	for _, segment := range segments {
		last := len(joined) - 1
		gap := segment.offset - written
		if last >= 0 && !segment.passive && !joined[last].passive && joined[last].end() == written && gap >= 0 && gap <= maxGap {
			joined[last].content = append(append(joined[last].content, make([]byte, gap)...), segment.content...)
		} else {
			joined = append(joined, segment)
		}
		if !segment.passive {
			written = max(written, segment.end())
		}
	}
	return joined
}
