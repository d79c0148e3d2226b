package engine

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/store"
)

// ordering is the prioritizers that make a difference. It turns a record into
// bytes that sort as they would; the store breaks ties by arrival.
type ordering []flow.Prioritizer

func newOrdering(prioritizers []flow.Prioritizer) ordering {
	if at := slices.Index(prioritizers, flow.FirstInFirstOut); at >= 0 {
		return prioritizers[:at] // no two FlowFiles arrive at once
	}
	return prioritizers
}

// label is stored with a queue to tell how its records are ranked.
func (o ordering) label() string {
	if len(o) == 0 {
		return ""
	}
	return fmt.Sprint([]flow.Prioritizer(o))
}

func (o ordering) appendRank(rank []byte, r *store.Record) []byte {
	for _, prioritizer := range o {
		switch prioritizer {
		case flow.OldestFirst:
			rank = binary.BigEndian.AppendUint64(appendSigned(rank, r.LineageStart), r.Lineage)
		case flow.NewestFirst:
			rank = binary.BigEndian.AppendUint64(appendSigned(rank, ^r.LineageStart), ^r.Lineage)
		case flow.PriorityAttribute:
			rank = appendPriority(rank, &r.Attributes)
		case flow.FirstInFirstOut:
		}
	}
	return rank
}

func appendSigned(rank []byte, value int64) []byte {
	return binary.BigEndian.AppendUint64(rank, uint64(value)^1<<63)
}

// appendPriority puts integers first, then other values, then no value.
func appendPriority(rank []byte, attributes *store.Attributes) []byte {
	const longestCompared = 512
	priority, found := attributes.Get("priority")
	if !found {
		return append(rank, 2)
	}
	digits := strings.TrimSpace(priority)
	if number, err := strconv.ParseInt(digits, 10, 64); err == nil && digits[0] != '+' {
		rank = appendSigned(append(rank, 0), number)
	} else {
		rank = append(rank, 1)
	}
	// Text sorts by UTF-16 units, as in NiFi. Each has a marker, so that the
	// end sorts before any of them.
	for _, character := range priority[:min(len(priority), longestCompared)] {
		var units [2]uint16
		for _, unit := range utf16.AppendRune(units[:0], character) {
			rank = binary.BigEndian.AppendUint16(append(rank, 1), unit)
		}
	}
	return append(rank, 0)
}

// reorder ranks a queue's records anew if its prioritizers have changed. Both
// ends of the connection must be at rest.
func (f *Flow) reorder(c *connection) error {
	order := c.link.Load().order
	if c.queue.Label() == order.label() {
		return nil
	}
	c.queue.SetLabel("mixed") // so that a crash part-way leads to another pass
	var rank []byte
	misplaced := func(met *store.Scanned) bool {
		rank = order.appendRank(rank[:0], &met.Record)
		return string(rank) != met.Rank
	}
	for _, lane := range waitingLanes {
		_, err := f.replace(c.queue, lane, misplaced, func(txn *store.Txn, met *store.Scanned) error {
			return c.put(txn, &met.Record, met.Due, &rank)
		})
		if err != nil {
			return err
		}
	}
	c.queue.SetLabel(order.label())
	return nil
}
