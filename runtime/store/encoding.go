package store

import (
	"encoding/binary"
	"hash/crc32"
	"unsafe"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// appendBytes adds data after its length.
func appendBytes[T string | []byte](dst []byte, data T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

func appendInts(dst []byte, values ...int64) []byte {
	for _, value := range values {
		dst = binary.AppendVarint(dst, value)
	}
	return dst
}

// asText views bytes that are never changed as a string.
func asText(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// decoder reads stored bytes without trusting them. After a bad read it gives
// zero values and sets failed.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) fail() { d.rest, d.failed = nil, true }

func (d *decoder) uint() uint64 {
	if len(d.rest) > 0 && d.rest[0] < 0x80 {
		value := d.rest[0]
		d.rest = d.rest[1:]
		return uint64(value)
	}
	value, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return value
}

func (d *decoder) int() int64 {
	zigzag := d.uint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

func (d *decoder) take(length uint64) []byte {
	if length > uint64(len(d.rest)) {
		d.fail()
		return nil
	}
	data := d.rest[:length:length]
	d.rest = d.rest[length:]
	return data
}

func (d *decoder) bytes() []byte { return d.take(d.uint()) }

func (d *decoder) fixed32() uint32 {
	if data := d.take(4); data != nil {
		return binary.LittleEndian.Uint32(data)
	}
	return 0
}

func (d *decoder) fixed64() uint64 {
	if data := d.take(8); data != nil {
		return binary.LittleEndian.Uint64(data)
	}
	return 0
}
