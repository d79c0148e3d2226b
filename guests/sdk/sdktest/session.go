//go:build !wasm

package sdktest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
)

// session works on copies of the rig's state, which a commit puts in place.
type session struct {
	open     map[hostabi.Handle]*file
	taken    map[*FlowFile]bool
	settled  []*file
	state    map[string]string
	counters map[string]int64
	notes    map[string]string
	// next is the place in the queue from which Get goes on.
	next int
}

type file struct {
	FlowFile
	// input is nil for a new FlowFile.
	input *FlowFile
	// written is nil until a replacement is begun.
	written *strings.Builder
	// parents are those that it was joined to, and orphan says that it may be.
	parents []map[string]string
	orphan  bool
	// commit carries its fate out.
	commit func()
}

type bin struct {
	name, note string
	created    time.Duration
	members    []member
}

type member struct {
	file  *FlowFile
	order int64
}

func (r *Rig) newSession() *session {
	s := &session{
		open: map[hostabi.Handle]*file{}, taken: map[*FlowFile]bool{},
		state: map[string]string{}, counters: map[string]int64{}, notes: map[string]string{},
	}
	maps.Copy(s.state, r.State)
	return s
}

func (r *Rig) bin(name string) *bin {
	if at := slices.IndexFunc(r.bins, func(b *bin) bool { return b.name == name }); at >= 0 {
		return r.bins[at]
	}
	return nil
}

func (h *host) work() *session {
	require(h.session != nil, "FlowFiles, bins and state can be used only in a trigger")
	return h.session
}

func (h *host) file(handle hostabi.Handle) *file {
	f := h.work().open[handle]
	require(f != nil, "FlowFile handle %d is not valid: it was transferred, removed, skipped or held, or is from an earlier session", handle)
	return f
}

func (h *host) add(f *file) hostabi.Handle {
	h.lastHandle++
	h.work().open[h.lastHandle] = f
	return h.lastHandle
}

func (h *host) take(input *FlowFile) hostabi.Handle {
	h.work().taken[input] = true
	handle := h.add(&file{input: input})
	h.Revert(handle)
	return handle
}

func (h *host) Get(batch int32) hostabi.Handle {
	s := h.work()
	for h.rig.Yield == 0 && (batch <= 0 || h.gotten < batch) && s.next < len(h.rig.queue) {
		input := h.rig.queue[s.next]
		if s.next++; input.Penalty == 0 && !h.offered[input] {
			if h.offered == nil {
				h.offered = map[*FlowFile]bool{}
			}
			h.gotten, h.offered[input] = h.gotten+1, true
			return h.take(input)
		}
	}
	return 0
}

func (h *host) TakeHeld(name []byte) hostabi.Handle {
	if b := h.rig.bin(string(name)); b != nil {
		for _, member := range b.members {
			if !h.work().taken[member.file] {
				return h.take(member.file)
			}
		}
	}
	return 0
}

func (h *host) Create(parent hostabi.Handle) hostabi.Handle {
	if parent == 0 {
		return h.add(&file{FlowFile: h.rig.newFlowFile(nil), orphan: true})
	}
	return h.add(&file{FlowFile: h.rig.newFlowFile(h.file(parent).Attributes)})
}

func (h *host) Clone(parent hostabi.Handle, offset, length int64) hostabi.Handle {
	h.Seal(parent)
	child := h.Create(parent)
	h.file(child).Content, h.file(child).Penalty = h.file(parent).slice(offset, length), h.file(parent).Penalty
	return child
}

func (h *host) Join(handle, parent hostabi.Handle, mode hostabi.JoinMode) {
	child, theirs := h.file(handle), h.file(parent).Attributes
	require(child.orphan && handle != parent, "only a FlowFile made with no parent can be joined to parents")
	child.parents = append(child.parents, maps.Clone(theirs))
	for _, key := range slices.Concat(slices.Collect(maps.Keys(child.Attributes)), slices.Collect(maps.Keys(theirs))) {
		if key == "uuid" || key == "filename" {
			continue
		}
		if value, agreed := agreement(child.parents, key, mode); agreed {
			child.Attributes[key] = value
		} else if delete(child.Attributes, key); key == "path" {
			child.Attributes[key] = "./"
		}
	}
}

func agreement(parents []map[string]string, key string, mode hostabi.JoinMode) (value string, agreed bool) {
	for _, parent := range parents {
		theirs, present := parent[key]
		if present && agreed && theirs != value || !present && mode == hostabi.JoinCommon {
			return "", false
		} else if present {
			value, agreed = theirs, true
		}
	}
	return value, agreed
}

func (h *host) Revert(handle hostabi.Handle) {
	f := h.file(handle)
	require(f.input != nil, "only an input can be reverted")
	f.Content, f.Attributes, f.written = f.input.Content, maps.Clone(f.input.Attributes), nil
}

// settle closes a handle, and says what the commit does with its file.
func (h *host) settle(handle hostabi.Handle, commit func(*file)) {
	f := h.file(handle)
	f.commit = func() { commit(f) }
	delete(h.session.open, handle)
	h.session.settled = append(h.session.settled, f)
}

func (h *host) Skip(handle hostabi.Handle) {
	input := h.file(handle).input
	require(input != nil, "only an input can be skipped")
	delete(h.session.open, handle)
	h.session.taken[input] = false
}

func (h *host) Remove(handle hostabi.Handle) { h.settle(handle, func(*file) {}) }

func (h *host) Transfer(handle hostabi.Handle, relationship []byte) {
	r, name := h.rig, string(relationship)
	h.Seal(handle)
	if name == "" {
		require(h.file(handle).input != nil, "a new FlowFile needs a relationship to be transferred to")
		h.settle(handle, func(f *file) { r.queue = append(r.queue, &f.FlowFile) })
		return
	}
	err := r.checkRelationship(name)
	require(err == nil, "%v", err)
	h.settle(handle, func(f *file) { r.outputs[name] = append(r.outputs[name], f.FlowFile) })
}

func (h *host) Hold(handle hostabi.Handle, name []byte, order int64) {
	r, f, binName := h.rig, h.file(handle), string(name)
	require(r.descriptor.Serial, "only a processor that is declared Serial can hold FlowFiles")
	require(f.input != nil && f.written == nil && f.Content == f.input.Content && maps.Equal(f.Attributes, f.input.Attributes), "only an unchanged input can be held")
	h.settle(handle, func(f *file) {
		b := r.bin(binName)
		if b == nil {
			b = &bin{name: binName, created: r.elapsed}
			r.bins = append(r.bins, b)
		}
		b.members = append(b.members, member{f.input, order})
		slices.SortStableFunc(b.members, func(a, b member) int { return cmp.Compare(a.order, b.order) })
	})
}

func (h *host) Commit() {
	r, s := h.rig, h.work()
	require(len(s.open) == 0, "at commit, %d FlowFiles had not been transferred, removed, skipped or held", len(s.open))
	r.queue = slices.DeleteFunc(r.queue, func(input *FlowFile) bool { return s.taken[input] })
	r.bins = slices.DeleteFunc(r.bins, func(b *bin) bool {
		b.members = slices.DeleteFunc(b.members, func(m member) bool { return s.taken[m.file] })
		return len(b.members) == 0
	})
	for _, f := range s.settled {
		f.commit()
		h.progressed = true
	}
	for name, note := range s.notes {
		if b := r.bin(name); b != nil {
			b.note = note
		}
	}
	for name, delta := range s.counters {
		r.Counters[name] += delta
	}
	r.State, h.session = s.state, r.newSession()
}

func (h *host) Rollback(penalize bool) {
	for _, input := range h.rig.queue {
		if penalize && h.work().taken[input] {
			input.Penalty, h.progressed = PenaltyDuration, true
		}
	}
	h.session = h.rig.newSession()
}

func (h *host) Penalize(handle hostabi.Handle) { h.file(handle).Penalty = PenaltyDuration }

func (h *host) Yield() { h.yieldFor(YieldDuration) }

func (h *host) yieldFor(rest time.Duration) {
	h.work()
	h.rig.Yield = max(h.rig.Yield, rest)
}

func (h *host) WakeAfter(millis int64, _ bool) {
	const longest = 100 * 365 * 24 * time.Hour
	h.work()
	if at := h.rig.elapsed + time.Duration(min(millis, longest.Milliseconds()))*time.Millisecond; !h.askedToWake || at < *h.rig.wakeAt {
		h.rig.wakeAt, h.askedToWake = &at, true
	}
}

func (f *file) slice(offset, length int64) string {
	size := int64(len(f.Content))
	if length == hostabi.ToEnd {
		length = size - offset
	}
	require(offset >= 0 && length >= 0 && length <= size-offset, "offset %d and length %d are outside content of %d bytes", offset, length, size)
	return f.Content[offset : offset+length]
}

func (h *host) Size(handle hostabi.Handle) int64 { return int64(len(h.file(handle).Content)) }

func (h *host) Read(handle hostabi.Handle, offset int64, into []byte) int32 {
	return int32(copy(into, h.file(handle).slice(offset, hostabi.ToEnd)))
}

func (h *host) Write(handle hostabi.Handle, data []byte) {
	f := h.file(handle)
	if f.written == nil {
		f.written = new(strings.Builder)
	}
	f.written.Write(data)
}

func (h *host) Append(handle, source hostabi.Handle, offset, length int64) {
	h.Write(handle, []byte(h.file(source).slice(offset, length)))
}

func (h *host) Seal(handle hostabi.Handle) {
	if f := h.file(handle); f.written != nil {
		f.Content, f.written = f.written.String(), nil
	}
}

func (h *host) Attribute(handle hostabi.Handle, key, into []byte) int32 {
	value, found := h.file(handle).Attributes[string(key)]
	if !found {
		return h.answer(nil, hostabi.NotFound, into)
	}
	return h.answer([]byte(value), nil, into)
}

func (h *host) Attributes(handle hostabi.Handle, into []byte) int32 {
	return h.answer(writePairs(h.file(handle).Attributes, ""), nil, into)
}

func (h *host) SetAttribute(handle hostabi.Handle, key, value []byte) {
	require(strings.TrimSpace(string(key)) != "", "an attribute's key must not be blank")
	if f := h.file(handle); string(key) != "uuid" {
		f.Attributes[string(key)] = string(value)
	}
}

func (h *host) RemoveAttribute(handle hostabi.Handle, key []byte) {
	if f := h.file(handle); !slices.Contains([]string{"uuid", "filename", "path"}, string(key)) {
		delete(f.Attributes, string(key))
	}
}
