package avro

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"slices"

	"github.com/weirflow/weir/runtime/record"
)

// blockBytes is how much data a block gathers before it is packed.
const blockBytes = 64 << 10

// layout is a schema that Avro can hold, and its text.
type layout struct {
	schema *record.Schema
	// text has only names that other implementations accept.
	text string
}

func newLayout(s *record.Schema) *layout {
	s = writable(s, map[*record.Schema]*record.Schema{})
	return &layout{s, newFormatter(true).text(s)}
}

// writable copies a schema, with strings for the types that Avro lacks and for
// those that it cannot tell apart in one union, such as a date and an int.
func writable(s *record.Schema, copies map[*record.Schema]*record.Schema) *record.Schema {
	if s.Type == record.TypeDecimal && (s.Precision == 0 || s.Precision > maxDigits) {
		return &record.Schema{Type: record.TypeString}
	} else if s.Type < record.TypeRecord {
		return s
	} else if copied := copies[s]; copied != nil {
		return copied
	}
	copied := &record.Schema{
		Type: s.Type, Name: s.Name, Namespace: s.Namespace, Doc: s.Doc, Aliases: s.Aliases, Inferred: s.Inferred,
		Fields: slices.Clone(s.Fields),
	}
	copies[s] = copied
	for i := range copied.Fields {
		copied.Fields[i].Schema = writable(s.Fields[i].Schema, copies)
	}
	if s.Items != nil {
		copied.Items = writable(s.Items, copies)
	}
	for _, option := range s.Options {
		option = writable(option, copies)
		if slices.ContainsFunc(s.Options, func(other *record.Schema) bool { return other.Type != option.Type && clashes(other, option) }) {
			option = &record.Schema{Type: record.TypeString}
		}
		if !slices.ContainsFunc(copied.Options, func(earlier *record.Schema) bool { return clashes(earlier, option) }) {
			copied.Options = append(copied.Options, option)
		}
	}
	return copied
}

// clashes tells whether Avro forbids two types in one union.
func clashes(a, b *record.Schema) bool {
	switch base := baseType(a); base {
	case record.TypeRecord, record.TypeEnum, record.TypeFixed:
		return a == b
	default:
		return base == baseType(b)
	}
}

// output writes records as a container file, or bare if it has no codec name.
type output struct {
	*record.Output
	encoder   encoder
	codecName string
	layout    *layout
	marker    [syncBytes]byte
	packed    bytes.Buffer
	// pending counts the records in the encoder, and size the bytes flushed.
	pending  int
	size     int64
	mostData int
}

// begin starts a file. One that was begun must have been flushed.
func (o *output) begin(l *layout) {
	if o.layout = l; o.codecName == "" {
		return
	}
	_, _ = rand.Read(o.marker[:])
	o.Buffer = appendHeader(o.Buffer, o.marker[:], schemaKey, l.text, codecKey, o.codecName)
}

func appendHeader(out, marker []byte, keysAndValues ...string) []byte {
	header := encoder{data: append(out, magic...)}
	header.long(int64(len(keysAndValues) / 2))
	for _, text := range keysAndValues {
		header.text(text)
	}
	header.long(0)
	return append(header.data, marker...)
}

func appendBlock(out []byte, records int64, packed, marker []byte) []byte {
	out = binary.AppendVarint(binary.AppendVarint(out, records), int64(len(packed)))
	return append(append(out, packed...), marker...)
}

func (o *output) write(r *record.Record) error {
	if err := o.encoder.datum(r, o.layout.schema); err != nil {
		return err
	}
	o.Tab.Reach(&o.mostData, cap(o.encoder.data)+o.packed.Cap())
	if o.pending++; len(o.encoder.data) < blockBytes && o.pending < blockBytes {
		return nil
	}
	return o.flush()
}

func (o *output) flush() error {
	block := o.encoder.data
	if pack := codecs[o.codecName].pack; pack != nil && o.pending > 0 {
		o.packed.Reset()
		if err := pack(&o.packed, paced{block, o.encoder.checkpoint}); err != nil {
			return err
		}
		block = o.packed.Bytes()
	}
	switch {
	case max(len(block), len(o.encoder.data)) > record.MaxBytes:
		return errBlockTooLarge
	case o.codecName == "":
		o.Buffer = append(o.Buffer, block...)
	case o.pending > 0:
		o.Buffer = appendBlock(o.Buffer, int64(o.pending), block, o.marker[:])
	}
	o.encoder.data, o.pending, o.size = o.encoder.data[:0], 0, o.size+int64(len(o.Buffer))
	return o.Flush()
}
