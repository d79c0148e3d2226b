package engine

import (
	"context"
	"io"
	"strings"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/store"
)

// receiptUUIDs is the most uuids that a receipt lists.
const receiptUUIDs = 1000

// Receipt acknowledges FlowFiles that are on disk.
type Receipt struct {
	UUIDs []string
	Count int
	// Bytes is the size of the content, unless Repeated.
	Bytes int64
	// Repeated means that an earlier request with the same key sent them.
	Repeated bool
}

// Intake gathers the FlowFiles of one Send. It is valid until fill returns.
type Intake struct {
	flow   *Flow
	port   *node
	wiring *wiring
	ctx    context.Context
	txn    *store.Txn
	writer store.Writer
	record store.Record
	ids    []uint64
	total  Traffic
	rank   []byte
	buffer []byte
	// attributes backs those of the record.
	attributes [attributeBuffer]byte
}

// endpoint finds a root port that is in service.
func (f *Flow) endpoint(kind flow.NodeKind, name string) (*node, *wiring, error) {
	n := f.graph.Load().rootPorts[rootPort{kind, name}]
	if n == nil {
		noun := map[flow.NodeKind]string{flow.InputPort: "input", flow.OutputPort: "output"}[kind]
		return nil, nil, errorf(ErrNotFound, "flow %q has no %s port %q", f.name, noun, name)
	}
	if f.tenant.paused() {
		return nil, nil, errPaused
	}
	w := n.wiring.Load()
	if !f.wishes.Load().runs(w) {
		return nil, nil, errorf(ErrConflict, "port %q is stopped or disabled", name)
	}
	return n, w, nil
}

// Send gives a root input port the FlowFiles that fill adds, all or none, and
// returns once they are on disk. If the key is not "" and was used in the last
// 24 hours, it returns that receipt instead and does not call fill.
func (f *Flow) Send(ctx context.Context, port, idempotencyKey string, fill func(*Intake) error) (Receipt, error) {
	n, w, err := f.endpoint(flow.InputPort, port)
	if err != nil {
		return Receipt{}, err
	}
	f.tenant.account.CPU().Expect()
	in, _ := w.intakes.Get().(*Intake)
	if in == nil {
		in = &Intake{flow: f, port: n, wiring: w, txn: f.tenant.disk.NewTxn(f.name, n.id)}
	}
	in.ctx, in.ids, in.total = ctx, in.ids[:0], Traffic{}
	committed := false
	defer func() {
		if !committed {
			in.txn.Rollback()
		}
		in.ctx = nil
		w.intakes.Put(in)
	}()

	if idempotencyKey != "" {
		release, err := f.idempotency.claim(ctx, n.id, idempotencyKey)
		if err != nil {
			return Receipt{}, err
		}
		defer release()
		if repeated, err := in.recall(idempotencyKey); repeated || err != nil {
			return in.receipt(true), err
		}
	}
	if err := in.admit(); err != nil {
		return Receipt{}, err
	}
	if err := fill(in); err != nil {
		return Receipt{}, err
	}
	if err := in.commit(idempotencyKey); err != nil {
		return Receipt{}, err
	}
	committed = true
	f.store.Sync()
	// Waking the consumers only now gives them all that shared the fsync as one batch.
	for _, c := range w.outputs {
		c.in.add(in.total.Count, in.total.Bytes)
		c.announceArrival()
	}
	n.count(&uncommitted{in: in.total, out: in.total})
	return in.receipt(false), nil
}

func (in *Intake) admit() error {
	if len(in.wiring.outputs) == 0 {
		return errorf(ErrConflict, "port %q has no outgoing connection", in.wiring.plan.Path)
	}
	if full := firstFull(in.wiring.outputs); full != nil {
		return errorf(ErrBackPressure, "connection %q is full", full.name())
	}
	return in.flow.tenant.outside.admit()
}

func (in *Intake) commit(idempotencyKey string) error {
	f := in.flow
	f.edits.RLock()
	defer f.edits.RUnlock()
	if f.closed {
		return ErrClosed
	}
	if now := in.port.wiring.Load(); f.graph.Load().nodeByID[in.port.id] != in.port || now != in.wiring && now.signature != in.wiring.signature {
		return errorf(ErrBackPressure, "the port's connections were changed during the upload; send it again")
	}
	if idempotencyKey != "" {
		if err := in.remember(idempotencyKey); err != nil {
			return err
		}
	}
	in.txn.Commit()
	f.noteActivity()
	return nil
}

func (in *Intake) receipt(repeated bool) Receipt {
	receipt := Receipt{UUIDs: make([]string, len(in.ids)), Count: int(in.total.Count), Bytes: in.total.Bytes, Repeated: repeated}
	for i, id := range in.ids {
		receipt.UUIDs[i] = in.flow.store.UUID(id).String()
	}
	return receipt
}

// Add streams one FlowFile in. It gets a uuid of its own, whatever the attributes say.
func (in *Intake) Add(attributes map[string]string, content io.Reader) error {
	if err := in.begin(attributes); err != nil {
		return err
	}
	if in.buffer == nil {
		in.buffer = make([]byte, 32<<10)
	}
	// Hiding the reader's other methods keeps the copy to this one buffer.
	if _, err := io.CopyBuffer(&in.writer, struct{ io.Reader }{content}, in.buffer); err != nil {
		return err
	}
	return in.end()
}

// AddBytes is Add for content that is in memory.
func (in *Intake) AddBytes(attributes map[string]string, content []byte) error {
	if err := in.begin(attributes); err != nil {
		return err
	}
	if _, err := in.writer.Write(content); err != nil {
		return err
	}
	return in.end()
}

func (in *Intake) begin(attributes map[string]string) error {
	limits := &in.flow.tenant.config.Limits
	if in.total.Count >= int64(limits.SessionFlowFiles) {
		return errorf(ErrTooLarge, "one request can carry at most %d FlowFiles", limits.SessionFlowFiles)
	}
	if in.total.Count > 0 && in.ctx.Err() != nil {
		return in.ctx.Err()
	}
	id, now := in.txn.NewID(), in.flow.clock.Now().UnixMilli()
	in.record = store.Record{ID: id, Lineage: id, Entered: now, LineageStart: now, Queued: now, Attributes: rootPath}
	own := &in.record.Attributes
	own.Use(in.attributes[:])
	for key, value := range attributes {
		if strings.TrimSpace(key) == "" {
			return errorf(ErrInvalid, "an attribute's key must not be blank")
		}
		if key != attributeUUID {
			own.Add(key, value)
		}
	}
	if _, named := attributes[attributeFilename]; !named {
		own.Add(attributeFilename, in.flow.store.UUID(id).String())
	}
	if own.Size() > limits.AttributeBytes {
		return errorf(ErrTooLarge, "%s", limits.attributesTooLarge())
	}
	in.writer.Reset(in.txn)
	return nil
}

func (in *Intake) end() (err error) {
	r := &in.record
	if r.Content, err = in.writer.Finish(); err != nil {
		return err
	}
	original := r.ID
	in.txn.Trace(store.Claim{}, r)
	in.txn.Event(store.EventReceive, original, 0, "")
	if len(in.ids) < receiptUUIDs {
		in.ids = append(in.ids, original)
	}
	in.total = Traffic{in.total.Count + 1, in.total.Bytes + r.Content.Size()}
	for i, c := range in.wiring.outputs {
		if i > 0 {
			r.ID = in.txn.NewID()
			in.txn.Trace(store.Claim{}, r)
			in.txn.Event(store.EventClone, r.ID, original, "")
		}
		if err := c.put(in.txn, r, 0, &in.rank); err != nil {
			return err
		}
	}
	return nil
}
