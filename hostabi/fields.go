package hostabi

import "encoding/binary"

const lengthSize = 4

// Fields is an encoded field list: each field is a little-endian u32 length
// and that many bytes. Its methods append, as the built-in append does.
type Fields []byte

// Bytes appends a field, which may itself be a field list.
func (f Fields) Bytes(value []byte) Fields {
	return append(binary.LittleEndian.AppendUint32(f, uint32(len(value))), value...)
}

// Text appends a string field.
func (f Fields) Text(value string) Fields {
	return append(binary.LittleEndian.AppendUint32(f, uint32(len(value))), value...)
}

// Int appends a little-endian i64 field.
func (f Fields) Int(value int64) Fields {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(f, 8), uint64(value))
}

// Bool appends the integer 1 or 0.
func (f Fields) Bool(value bool) Fields {
	if value {
		return f.Int(1)
	}
	return f.Int(0)
}

// FieldReader reads a field list. After a missing or malformed field every
// read gives a zero value and Err reports it, so one check at the end is enough.
type FieldReader struct {
	rest      []byte
	malformed bool
}

// ReadFields starts reading an encoded field list.
func ReadFields(encoded []byte) FieldReader { return FieldReader{rest: encoded} }

// More reports whether another field follows.
func (r *FieldReader) More() bool { return len(r.rest) > 0 }

// Bytes returns the next field as a view of the encoded list.
func (r *FieldReader) Bytes() []byte {
	if len(r.rest) >= lengthSize {
		body := r.rest[lengthSize:]
		if length := binary.LittleEndian.Uint32(r.rest); uint64(length) <= uint64(len(body)) {
			r.rest = body[length:]
			return body[:length:length]
		}
	}
	r.rest, r.malformed = nil, true
	return nil
}

// Text returns a copy of the next field.
func (r *FieldReader) Text() string { return string(r.Bytes()) }

// Int returns the next field as an integer.
func (r *FieldReader) Int() int64 {
	field := r.Bytes()
	if len(field) != 8 {
		r.rest, r.malformed = nil, true
		return 0
	}
	return int64(binary.LittleEndian.Uint64(field))
}

// Bool returns whether the next field is a non-zero integer.
func (r *FieldReader) Bool() bool { return r.Int() != 0 }

// Handle returns the next field as a FlowFile handle.
func (r *FieldReader) Handle() Handle { return Handle(r.Int()) }

// Err reports whether any read so far met a missing or malformed field.
func (r *FieldReader) Err() error {
	if r.malformed {
		return &Error{Invalid, "a field is missing or malformed"}
	}
	return nil
}
