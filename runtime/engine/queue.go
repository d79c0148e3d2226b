package engine

import (
	"encoding/base64"
	"encoding/binary"
	"io"
	"strings"
	"time"

	"github.com/weirflow/weir/runtime/store"
)

// waitingLanes hold what is queued, as opposed to quarantined. Records move
// from the first to the second, so a pass in this order misses none.
var waitingLanes = []store.Lane{store.Penalized, store.Ready}

// FlowFile describes a stored FlowFile.
type FlowFile struct {
	UUID             string            `json:"uuid"`
	Size             int64             `json:"size"`
	Attributes       map[string]string `json:"attributes"`
	EntryDate        time.Time         `json:"entryDate"`
	LineageStartDate time.Time         `json:"lineageStartDate"`
	LastQueueDate    time.Time         `json:"lastQueueDate"`
	PenaltyExpiresAt time.Time         `json:"penaltyExpiresAt,omitzero"`
	Quarantine       *Quarantine       `json:"quarantine,omitempty"`
}

func (f *Flow) describe(r *store.Record, lane store.Lane, due int64) FlowFile {
	file := FlowFile{
		UUID: f.store.UUID(r.ID).String(), Size: r.Content.Size(), Attributes: map[string]string{},
		EntryDate: time.UnixMilli(r.Entered), LineageStartDate: time.UnixMilli(r.LineageStart), LastQueueDate: time.UnixMilli(r.Queued),
	}
	attributes := r.Attributes
	if lane == store.Quarantined {
		file.Quarantine = takeQuarantine(&attributes)
	}
	for key, value := range attributes.All() {
		file.Attributes[strings.Clone(key)] = strings.Clone(value)
	}
	file.Attributes[attributeUUID] = file.UUID
	if due != 0 {
		file.PenaltyExpiresAt = time.Unix(0, due)
	}
	return file
}

// Queue is a connection's queue or its quarantine, for inspection. FlowFiles
// that a processor is working on, holds in a bin or that are leased are not in it.
type Queue struct {
	flow       *Flow
	connection *connection
	lanes      []store.Lane
}

// Queue finds a connection by its ID or by an unambiguous name.
func (f *Flow) Queue(connection string, quarantine bool) (*Queue, error) {
	c, err := f.graph.Load().findConnection(connection)
	if err != nil {
		return nil, err
	}
	if quarantine {
		return f.quarantineOf(c), nil
	}
	return &Queue{f, c, []store.Lane{store.Ready, store.Penalized}}, c.promote(f.clock.Now().UnixNano())
}

func (f *Flow) quarantineOf(c *connection) *Queue {
	return &Queue{f, c, []store.Lane{store.Quarantined}}
}

// List returns up to most FlowFiles in the order they will leave, and a cursor
// for the rest, which is "" at the end.
func (q *Queue) List(after string, most int) (files []FlowFile, next string, err error) {
	const mostBytes = 16 << 20
	lane, at, ok := decodeCursor(after)
	if !ok {
		return nil, "", errorf(ErrInvalid, "%q is not a cursor from an earlier listing", after)
	}
	size, halted := 0, false
	for ; lane < len(q.lanes); lane, at = lane+1, (store.Cursor{}) {
		for more := true; more; {
			_, more, err = q.connection.queue.Scan(q.lanes[lane], &at, func(met *store.Scanned) store.Verdict {
				if halted = len(files) >= most || size >= mostBytes; halted {
					return store.Halt
				}
				files, size = append(files, q.flow.describe(&met.Record, q.lanes[lane], met.Due)), size+met.Attributes.Size()
				return store.Pass
			})
			if err != nil || halted {
				return files, encodeCursor(lane, at), err
			}
		}
	}
	return files, "", nil
}

func encodeCursor(lane int, at store.Cursor) string {
	return base64.RawURLEncoding.EncodeToString(append(binary.BigEndian.AppendUint16([]byte{byte(lane)}, uint16(at.Index)), at.Page...))
}

func decodeCursor(text string) (lane int, at store.Cursor, ok bool) {
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(data) < 3 {
		return 0, at, text == ""
	}
	return int(data[0]), store.Cursor{Index: int(binary.BigEndian.Uint16(data[1:])), Page: string(data[3:])}, true
}

// View passes one FlowFile and its content to use, leaving it in the queue.
func (q *Queue) View(uuid string, use func(FlowFile, io.Reader) error) error {
	id, known := q.flow.store.ID(uuid)
	for _, lane := range q.lanes {
		var at store.Cursor
		for more := known; more; {
			var (
				found store.Scanned
				unpin func()
				err   error
			)
			_, more, err = q.connection.queue.Scan(lane, &at, func(met *store.Scanned) store.Verdict {
				if met.ID != id {
					return store.Pass
				}
				found, unpin = *met, q.flow.store.Pin(&met.Content)
				return store.Halt
			})
			if err != nil {
				return err
			}
			if unpin != nil {
				defer unpin()
				return use(q.flow.describe(&found.Record, lane, found.Due), q.flow.store.NewReader().Open(&found.Content))
			}
		}
	}
	return q.missing(uuid)
}

func (q *Queue) missing(uuid string) error {
	return errorf(ErrNotFound, "FlowFile %q is not waiting on connection %q", uuid, q.connection.name())
}

// Drop removes one FlowFile for good, or all of them if uuid is "".
func (q *Queue) Drop(uuid string) (int64, error) {
	lanes := q.lanes
	if len(lanes) > 1 {
		lanes = waitingLanes
	}
	return q.change(lanes, uuid, recordEvent(store.EventDrop, "dropped on request"))
}

// Requeue puts one FlowFile, or all if uuid is "", at the back of the queue,
// ready to be taken: out of the quarantine, or with its penalty lifted.
func (q *Queue) Requeue(uuid string) (int64, error) {
	var rank []byte
	lane := q.lanes[len(q.lanes)-1]
	return q.change([]store.Lane{lane}, uuid, func(txn *store.Txn, met *store.Scanned) error {
		if lane == store.Quarantined {
			takeQuarantine(&met.Attributes)
			met.Traps = 0
		}
		txn.Trace(met.Claim, &met.Record)
		txn.Event(store.EventRequeue, met.ID, 0, "")
		return q.connection.put(txn, &met.Record, 0, &rank)
	})
}

func (q *Queue) change(lanes []store.Lane, uuid string, instead func(*store.Txn, *store.Scanned) error) (total int64, err error) {
	f, c := q.flow, q.connection
	f.edits.RLock()
	defer f.edits.RUnlock()
	if f.closed || f.graph.Load().connectionByID[c.link.Load().ID] != c {
		return 0, errorf(ErrNotFound, "connection %q is gone", c.name())
	}
	id, known := f.store.ID(uuid)
	for _, lane := range lanes {
		// Only what is there now counts, or a busy source could keep this going.
		left := c.queue.Stats().Total()
		wanted := func(met *store.Scanned) bool {
			left--
			return uuid == "" && left >= 0 || known && met.ID == id
		}
		var count int64
		if count, err = f.replace(c.queue, lane, wanted, instead); err != nil {
			break
		}
		total += count
	}
	f.store.Sync()
	c.announceRoom()
	c.announceArrival()
	f.noteActivity()
	if err == nil && uuid != "" && total == 0 {
		err = q.missing(uuid)
	}
	return total, err
}

// replace removes the wanted records of a lane, in steps that each commit along
// with what instead does for them.
func (f *Flow) replace(queue *store.Queue, lane store.Lane, wanted func(*store.Scanned) bool, instead func(*store.Txn, *store.Scanned) error) (count int64, err error) {
	txn := f.tenant.disk.NewTxn(f.name, queue.Name())
	judge := func(met *store.Scanned) store.Verdict {
		if wanted(met) {
			return store.Seize
		}
		return store.Pass
	}
	var at store.Cursor
	for more := true; more; {
		var seized []store.Scanned
		seized, more, err = queue.Scan(lane, &at, judge)
		for i := 0; i < len(seized) && err == nil; i++ {
			txn.Remove(seized[i].Claim, &seized[i].Content)
			err = instead(txn, &seized[i])
		}
		if err != nil {
			txn.Rollback()
			for i := range seized {
				seized[i].Claim.Release()
			}
			return count, err
		}
		txn.Commit()
		count += int64(len(seized))
	}
	return count, nil
}

func recordEvent(kind store.EventType, details string) func(*store.Txn, *store.Scanned) error {
	return func(txn *store.Txn, met *store.Scanned) error {
		txn.Trace(met.Claim, &met.Record)
		txn.Event(kind, met.ID, 0, details)
		return nil
	}
}
