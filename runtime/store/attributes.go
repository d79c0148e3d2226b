package store

import (
	"encoding/binary"
	"iter"
	"slices"
)

// Attributes are a FlowFile's keys and values, kept in their stored form so
// that passing a FlowFile on decodes nothing. Bytes are only ever appended, so
// the strings that methods return stay valid; clone one that is kept for long,
// since it pins its page.
//
// An entry is a key and a value, each after its length. The value's length is
// one too high, and zero marks a removal.
type Attributes struct {
	shared []byte // common to many FlowFiles; holds no removals
	own    []byte // hides entries of shared
}

type attribute struct {
	key, value string
	removed    bool
}

func nextAttribute(d *decoder) attribute {
	key := d.bytes()
	length := d.uint()
	if length == 0 {
		return attribute{key: asText(key), removed: true}
	}
	return attribute{key: asText(key), value: asText(d.take(length - 1))}
}

func appendAttribute(block []byte, key, value string) []byte {
	return append(binary.AppendUvarint(appendBytes(block, key), uint64(len(value))+1), value...)
}

// findAttribute gives the entry with a key and its bounds; end is 0 if there is none.
func findAttribute(block []byte, key string) (entry attribute, start, end int) {
	for d := (decoder{rest: block}); len(d.rest) > 0; {
		start = len(block) - len(d.rest)
		if entry = nextAttribute(&d); entry.key == key {
			return entry, start, len(block) - len(d.rest)
		}
	}
	return attribute{}, 0, 0
}

// Get returns the value of a key.
func (a *Attributes) Get(key string) (string, bool) {
	entry, _, end := findAttribute(a.own, key)
	if end == 0 {
		entry, _, end = findAttribute(a.shared, key)
	}
	return entry.value, end > 0 && !entry.removed
}

// Set adds or replaces an attribute, copying both strings.
func (a *Attributes) Set(key, value string) {
	a.forget(key)
	a.own = appendAttribute(a.own, key, value)
}

// Add is Set for a key that has not been set or removed since a was empty.
func (a *Attributes) Add(key, value string) { a.own = appendAttribute(a.own, key, value) }

// Remove deletes an attribute.
func (a *Attributes) Remove(key string) {
	a.forget(key)
	if _, _, end := findAttribute(a.shared, key); end > 0 {
		a.own = append(appendBytes(a.own, key), 0)
	}
}

func (a *Attributes) forget(key string) {
	if _, start, end := findAttribute(a.own, key); end > 0 {
		a.own = slices.Concat(a.own[:start], a.own[end:])
	}
}

// Size is the encoded length, which may count replaced entries.
func (a *Attributes) Size() int { return len(a.shared) + len(a.own) }

// OwnSize is the part of Size that is not shared with other FlowFiles.
func (a *Attributes) OwnSize() int { return len(a.own) }

// All yields each attribute once.
func (a *Attributes) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		hidden := a.ownKeys()
		for d := (decoder{rest: a.shared}); len(d.rest) > 0; {
			entry := nextAttribute(&d)
			if !a.hides(hidden, entry.key) && !yield(entry.key, entry.value) {
				return
			}
		}
		for d := (decoder{rest: a.own}); len(d.rest) > 0; {
			if entry := nextAttribute(&d); !entry.removed && !yield(entry.key, entry.value) {
				return
			}
		}
	}
}

// Differences reports whether a has the keys of b, in the same stored order,
// which is far cheaper to find out than whether the two are alike. Until it
// finds otherwise, it passes the keys whose values differ to differs.
func (a *Attributes) Differences(b *Attributes, differs func(key string)) bool {
	if asText(a.shared) != asText(b.shared) {
		return false
	}
	these, those := decoder{rest: a.own}, decoder{rest: b.own}
	for len(these.rest) > 0 && len(those.rest) > 0 {
		this, that := nextAttribute(&these), nextAttribute(&those)
		if this.key != that.key || this.removed != that.removed {
			return false
		}
		if this.value != that.value {
			differs(this.key)
		}
	}
	return len(these.rest)+len(those.rest) == 0
}

// CopyTo makes other equal to a. It reuses other's memory, so other's earlier
// strings become invalid.
func (a *Attributes) CopyTo(other *Attributes) {
	other.shared, other.own = a.shared, append(other.own[:0], a.own...)
}

// ownKeys indexes own when searching it for each shared key would be slow.
func (a *Attributes) ownKeys() map[string]bool {
	const worthIndexing = 2048
	if len(a.own) < worthIndexing {
		return nil
	}
	keys := map[string]bool{}
	for d := (decoder{rest: a.own}); len(d.rest) > 0; {
		keys[nextAttribute(&d).key] = true
	}
	return keys
}

func (a *Attributes) hides(index map[string]bool, key string) bool {
	if index != nil {
		return index[key]
	}
	_, _, end := findAttribute(a.own, key)
	return end > 0
}

// Share returns the same attributes in a form that any number of FlowFiles can
// start from, and that does not depend on the buffer given to Use.
func (a *Attributes) Share() Attributes {
	if len(a.own) == 0 {
		return Attributes{shared: a.shared}
	}
	return Attributes{shared: a.appendFlat(make([]byte, 0, a.Size()))}
}

func (a *Attributes) appendFlat(block []byte) []byte {
	for key, value := range a.All() {
		block = appendAttribute(block, key, value)
	}
	return block
}

// Use makes further changes go to buffer, which spares an allocation. The
// attributes and their strings are then valid until the buffer is used again.
func (a *Attributes) Use(buffer []byte) { a.own = append(buffer[:0], a.own...) }

// commonEntries is the length of the whole entries that start both blocks.
func commonEntries(a, b []byte) int {
	common := 0
	for d := (decoder{rest: a}); len(d.rest) > 0; {
		nextAttribute(&d)
		end := len(a) - len(d.rest)
		if end > len(b) || asText(a[common:end]) != asText(b[common:end]) {
			break
		}
		common = end
	}
	return common
}
