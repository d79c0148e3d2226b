package rewrite

import (
	"encoding/binary"
	"fmt"
)

// fault is the panic by which a scan gives up. Only [catch] recovers it.
type fault struct{ error }

func fail(format string, arguments ...any) { panic(fault{fmt.Errorf(format, arguments...)}) }

func catch(work func()) (err error) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case fault:
			err = recovered.error
		default:
			panic(recovered)
		}
	}()
	work()
	return nil
}

// reader decodes one part of a module and never reads outside it.
type reader struct {
	rest []byte
	end  int // the offset in the file just past rest
}

func (r *reader) offset() int { return r.end - len(r.rest) }

func (r *reader) malformed(format string, arguments ...any) {
	fail("it is malformed at byte %d: %s", r.offset(), fmt.Sprintf(format, arguments...))
}

func (r *reader) bytes(length uint32) []byte {
	if uint64(length) > uint64(len(r.rest)) {
		r.malformed("%d more bytes are needed, but its section or function has %d left", length, len(r.rest))
	}
	taken := r.rest[:length:length]
	r.rest = r.rest[length:]
	return taken
}

func (r *reader) byte() byte { return r.bytes(1)[0] }

// sized reads a length and returns a reader for that many bytes.
func (r *reader) sized() *reader {
	content := r.bytes(r.u32())
	return &reader{content, r.offset()}
}

func (r *reader) name() string { return string(r.bytes(r.count("bytes in a name", maxNameBytes))) }

func (r *reader) finish() {
	if len(r.rest) > 0 {
		r.malformed("%d bytes are left over", len(r.rest))
	}
}

func (r *reader) u32() uint32 {
	value, length := binary.Uvarint(r.rest)
	if length <= 0 || length > 5 || value > 1<<32-1 {
		r.malformed("a number is cut short or too large")
	}
	r.rest = r.rest[length:]
	return uint32(value)
}

// signed reads a signed LEB128 number that must fit the given width.
func (r *reader) signed(bits int) int64 {
	var value int64
	for shift := 0; shift < bits; shift += 7 {
		b := r.byte()
		value |= int64(b&0x7f) << shift
		if b&0x80 != 0 {
			continue
		}
		if unused := 64 - shift - 7; unused > 0 {
			value = value << unused >> unused
		} else if b != 0 && b != 0x7f {
			break
		}
		if value<<(64-bits)>>(64-bits) == value {
			return value
		}
		break
	}
	r.malformed("a number is too large")
	return 0
}

// count reads the length of a vector. No element is shorter than a byte, so
// what a caller allocates for it is bounded by the size of the file.
func (r *reader) count(what string, limit int) uint32 {
	count := r.u32()
	if uint64(count) > uint64(limit) {
		fail("it declares %d %s; the limit is %d", count, what, limit)
	}
	if int(count) > len(r.rest) {
		r.malformed("%d %s cannot fit in the %d bytes left", count, what, len(r.rest))
	}
	return count
}

// index reads a reference to one of the things that the module declared. This
// check keeps a module from naming what the rewrite adds after them.
func (r *reader) index(what string, declared int) uint32 {
	index := r.u32()
	if uint64(index) >= uint64(declared) {
		fail("at byte %d it refers to %s %d, which it does not declare", r.offset(), what, index)
	}
	return index
}

func (r *reader) valueType() byte {
	t := r.byte()
	if typeName(t) == "" {
		r.malformed("the value type %#x is not supported", t)
	}
	return t
}

func (r *reader) referenceType() byte {
	t := r.byte()
	if t != typeFuncref && t != typeExternref {
		r.malformed("the reference type %#x is not supported", t)
	}
	return t
}

// writer encodes a module. Everything is written anew in its shortest form, so
// that the compiler cannot read an odd encoding differently from the scanner.
type writer []byte

func (w *writer) raw(bytes ...byte) { *w = append(*w, bytes...) }
func (w *writer) u32(value uint32)  { *w = binary.AppendUvarint(*w, uint64(value)) }
func (w *writer) count(count int)   { w.u32(uint32(count)) }

func (w *writer) signed(value int64) {
	for value < -64 || value > 63 {
		w.raw(byte(value) | 0x80)
		value >>= 7
	}
	w.raw(byte(value) & 0x7f)
}

func (w *writer) sized(content []byte) {
	w.count(len(content))
	w.raw(content...)
}

func (w *writer) name(name string) { w.sized([]byte(name)) }

// op writes an instruction that has one index.
func (w *writer) op(code byte, index uint32) {
	w.raw(code)
	w.u32(index)
}

func (w *writer) i32(value int32) {
	w.raw(opI32Const)
	w.signed(int64(value))
}

// vector is a section's entries, counted as they are added.
type vector struct {
	writer
	length int
}

// add counts an entry and returns where to write it.
func (v *vector) add() *writer {
	v.length++
	return &v.writer
}

func (w *writer) section(id byte, entries vector) {
	if entries.length == 0 {
		return
	}
	var length writer
	length.count(entries.length)
	w.raw(id)
	w.count(len(length) + len(entries.writer))
	w.raw(length...)
	w.raw(entries.writer...)
}
