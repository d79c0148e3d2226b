// Package flowfilev3 reads and writes NiFi's FlowFile v3 packages, which carry
// attributes and content of any size. A stream is packages laid end to end.
package flowfilev3

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/weirflow/weir/hostabi/units"
)

// MediaType is the Content-Type of a stream.
const MediaType = "application/flowfile-v3"

const (
	magic = "NiFiFF3"
	// longLength in a two-byte length says that four more bytes hold the real one.
	longLength = math.MaxUint16
)

// What a Reader's errors match, unless they come from its source.
var (
	ErrMalformed = errors.New("not a valid FlowFile v3 stream")
	ErrTooLarge  = errors.New("attributes too large")
)

// Write writes one package. Content must hold size bytes.
func Write(w io.Writer, attributes map[string]string, size int64, content io.Reader) error {
	header := appendLength(append(make([]byte, 0, 256), magic...), len(attributes))
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		header = appendText(appendText(header, name), attributes[name])
	}
	if _, err := w.Write(binary.BigEndian.AppendUint64(header, uint64(size))); err != nil {
		return err
	}
	written, err := io.CopyN(w, content, size)
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("the content ended after %d of %d bytes", written, size)
	}
	return err
}

func appendText(out []byte, text string) []byte {
	return append(appendLength(out, len(text)), text...)
}

func appendLength(out []byte, length int) []byte {
	if length < longLength {
		return binary.BigEndian.AppendUint16(out, uint16(length))
	}
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(out, longLength), uint32(length))
}

// Reader walks a stream. After Next, it reads that package's content.
type Reader struct {
	// Version2 reads the format before, which differs only in having no magic.
	Version2 bool

	source         *bufio.Reader
	attributeLimit int64
	number         int   // of the current package, from 1
	unread         int64 // of its content
}

// NewReader reads a stream whose packages each have at most attributeLimit
// bytes of attribute names and values.
func NewReader(source io.Reader, attributeLimit int) *Reader {
	return &Reader{source: bufio.NewReader(source), attributeLimit: int64(attributeLimit)}
}

// Next moves to the next package. It returns io.EOF only between packages.
func (r *Reader) Next() (attributes map[string]string, size int64, err error) {
	if r.unread > 0 {
		if _, err := io.Copy(io.Discard, r); err != nil {
			return nil, 0, err
		}
	}
	if _, err := r.source.Peek(1); err != nil {
		return nil, 0, err
	}
	r.number++
	if !r.Version2 {
		if start, _ := r.source.Peek(len(magic)); string(start) != magic[:len(start)] {
			return nil, 0, r.malformed("does not begin with " + magic)
		}
		if _, err := r.take(len(magic)); err != nil {
			return nil, 0, err
		}
	}
	if attributes, err = r.attributes(); err != nil {
		return nil, 0, err
	}
	field, err := r.take(8)
	if err != nil {
		return nil, 0, err
	}
	if size = int64(binary.BigEndian.Uint64(field)); size < 0 {
		return nil, 0, r.malformed("has a negative size")
	}
	r.unread = size
	return attributes, size, nil
}

// Locate passes over the current package's content without reading it, and
// says where it starts. It takes the source that the Reader was made with.
func (r *Reader) Locate(source *io.SectionReader) (offset int64, err error) {
	ahead, _ := source.Seek(0, io.SeekCurrent)
	offset, size := ahead-int64(r.source.Buffered()), r.unread
	if r.unread = 0; size > source.Size()-offset {
		return 0, r.malformed("is cut short")
	} else if offset+size <= ahead {
		_, err = r.source.Discard(int(size))
		return offset, err
	}
	_, err = source.Seek(offset+size, io.SeekStart)
	r.source.Reset(source)
	return offset, err
}

// Read reads the current package's content, and fails if the stream ends inside it.
func (r *Reader) Read(p []byte) (int, error) {
	if r.unread == 0 {
		return 0, io.EOF
	}
	n, err := r.source.Read(p[:min(int64(len(p)), r.unread)])
	r.unread -= int64(n)
	if r.unread == 0 && errors.Is(err, io.EOF) {
		return n, nil
	}
	return n, r.explain(err)
}

func (r *Reader) attributes() (map[string]string, error) {
	count, err := r.length()
	if err != nil {
		return nil, err
	}
	attributes, room := make(map[string]string, min(count, 16)), r.attributeLimit
	for range count {
		name, err := r.text(&room)
		if err != nil {
			return nil, err
		}
		if name == "" {
			return nil, r.malformed("has an attribute without a name")
		}
		if attributes[name], err = r.text(&room); err != nil {
			return nil, err
		}
	}
	return attributes, nil
}

// text reads a name or a value, and takes its length from room.
func (r *Reader) text(room *int64) (string, error) {
	length, err := r.length()
	if err != nil {
		return "", err
	}
	if *room -= length; *room < 0 {
		return "", fmt.Errorf("%w: FlowFile %d has more than the limit of %s", ErrTooLarge, r.number, units.FormatSize(r.attributeLimit))
	}
	text, err := r.take(int(length))
	if err == nil && !utf8.Valid(text) {
		err = r.malformed("has an attribute that is not UTF-8")
	}
	return string(text), err
}

func (r *Reader) length() (int64, error) {
	field, err := r.take(2)
	if err != nil {
		return 0, err
	}
	if length := binary.BigEndian.Uint16(field); length != longLength {
		return int64(length), nil
	}
	if field, err = r.take(4); err != nil {
		return 0, err
	}
	return int64(binary.BigEndian.Uint32(field)), nil
}

// take returns the next n bytes, which are valid until the next read.
func (r *Reader) take(n int) ([]byte, error) {
	if n > r.source.Size() {
		field := make([]byte, n)
		_, err := io.ReadFull(r.source, field)
		return field, r.explain(err)
	}
	field, err := r.source.Peek(n)
	if err == nil {
		_, err = r.source.Discard(n)
	}
	return field, r.explain(err)
}

// explain words an end of the source that came inside a package.
func (r *Reader) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return r.malformed("is cut short")
	}
	return err
}

func (r *Reader) malformed(fault string) error {
	if r.Version2 {
		return fmt.Errorf("not a valid FlowFile v2 stream: FlowFile %d %s", r.number, fault)
	}
	return fmt.Errorf("%w: FlowFile %d %s", ErrMalformed, r.number, fault)
}
