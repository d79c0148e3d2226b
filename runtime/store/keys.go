package store

import "encoding/binary"

// The first byte of a key says what it holds. docs/architecture.md gives the
// layout of each; changing one needs a new formatVersion and a migration.
const (
	spaceChunk      = 'b' // blob, chunk index
	spaceContent    = 'c' // tenant, time, block
	spaceDocument   = 'd' // name, 0, part index
	spaceGarbage    = 'g' // blob that nothing refers to
	spaceMeta       = 'm' // name
	spaceQueueInfo  = 'n' // tenant, flow, connection
	spaceEventIndex = 'o' // tenant, range of FlowFile IDs, time, block
	spaceProvenance = 'p' // tenant, time, block
	spacePage       = 'q' // queue, lane, [deadline], rank, order, part, kind
	spaceReferences = 'r' // blob
	spaceState      = 's' // tenant, flow, component, key
	spaceTenant     = 't' // name
	spaceUnfinished = 'x' // order, the key of a page that is not published
)

// key builds a key whose parts sort as their values do.
type key []byte

func newKey(space byte) key { return append(make(key, 0, 48), space) }

func (k key) number(n uint64) key { return binary.BigEndian.AppendUint64(k, n) }

func (k key) index(n uint32) key { return binary.BigEndian.AppendUint32(k, n) }

// name adds text that more parts follow.
func (k key) name(text string) key { return k.index(uint32(len(text))).text(text) }

func (k key) text(text string) key { return append(k, text...) }

// end is the least key above every key that starts with k.
func (k key) end() key {
	end := append(key(nil), k...)
	for end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return end
}

// cutName splits what key.name wrote from the rest of a key.
func cutName(stored []byte) (name string, rest []byte) {
	end := 4 + binary.BigEndian.Uint32(stored)
	return string(stored[4:end]), stored[end:]
}
