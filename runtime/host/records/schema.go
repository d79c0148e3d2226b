package records

import (
	"hash/maphash"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

func (r *reader) schema() (*record.Schema, error) {
	if r.declared != nil {
		return r.declared, nil
	}
	return r.stream.Schema()
}

// infer finds the schema of the records as they are in the content.
func (r *reader) infer() (*record.Schema, error) {
	if r.inferred != nil {
		return r.inferred, nil
	}
	stream, err := r.service.OpenReader(r.source.call, r.source.file, record.ReadOptions{Unchecked: true})
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	r.inferred, err = record.Infer(&r.schemaTab, stream.Next)
	return r.inferred, err
}

func (r *reader) schemaText(_ arguments, out answer) (answer, error) {
	schema, err := r.schema()
	if err != nil {
		return nil, err
	}
	out = out.Text(r.session.syntax.Format(schema))
	return out, checkSize(out)
}

func (r *reader) declare(in arguments, out answer) (answer, error) {
	registry, text := in.Text(), in.Text()
	r.schemaTab.Add(record.SchemaWeight(text))
	schema, err := r.session.findSchema(registry, text)
	if err != nil {
		return nil, err
	}
	r.declared = schema
	return out, nil
}

func (s *session) findSchema(registryProperty, text string) (*record.Schema, error) {
	if registryProperty != "" {
		registry, err := serviceOf[record.Registry](s, registryProperty, "schema registry")
		if err != nil {
			return nil, err
		}
		return registry.Schema(text)
	}
	if s.parsed == nil || s.parsedText != text {
		schema, err := s.parseSchema(text)
		if err != nil {
			return nil, err
		}
		s.parsed, s.parsedText = schema, text
	}
	return s.parsed, nil
}

func (l *library) parseSchema(text string) (*record.Schema, error) {
	schema, err := l.syntax.Parse(text)
	if err == nil && schema.Type != record.TypeRecord {
		return nil, invalid("the schema must describe a record, not the type %s", schema.Type)
	}
	return schema, err
}

func (l *library) checkSchema(call host.Call, in arguments, out answer) (answer, error) {
	text := in.Text()
	call.Use(record.SchemaWeight(text))
	defer call.Use(-record.SchemaWeight(text))
	_, err := l.parseSchema(text)
	return out, err
}

// survey counts the records after the batch, and gives a fingerprint that sets
// of the same kind share.
func (r *reader) survey(_ arguments, out answer) (answer, error) {
	schema, err := r.statedSchema()
	if err != nil {
		return nil, err
	}
	count, names := int64(0), &r.session.names
	names.reset()
	for ; r.peek(); count++ {
		if next := r.take(); schema == nil {
			if err := names.add(next.Record); err != nil {
				return nil, next.locate(err)
			}
		}
	}
	if schema == nil {
		return out.Int(count).Int(int64(names.sum)), r.fault()
	} else if s := r.session; s.hashed != schema {
		s.hashed, s.hash = schema, hashOf(s.syntax.Format(schema))
	}
	return out.Int(count).Int(int64(r.session.hash)), r.fault()
}

// statedSchema is nil where the schema would be found from the records.
func (r *reader) statedSchema() (*record.Schema, error) {
	if text, ok := r.service.(record.TextService); ok && r.declared == nil {
		return text.Access().Declared(r.source.call, r.source.file)
	}
	return r.schema()
}

// seed may differ between runs, since no fingerprint is stored.
var seed = maphash.MakeSeed()

func hashOf(text string) uint64 { return maphash.String(seed, text) }

// nameSet sums the hashes of the different top-level names of some records.
type nameSet struct {
	seen map[uint64]bool
	sum  uint64
}

func (n *nameSet) reset() {
	const worthKeeping = 64
	if n.seen == nil || len(n.seen) > worthKeeping {
		n.seen = map[uint64]bool{}
	}
	clear(n.seen)
	n.sum = 0
}

func (n *nameSet) add(r *record.Record) error {
	for i := range r.Len() {
		if hash := hashOf(r.Name(i)); !n.seen[hash] {
			if len(n.seen) == record.MaxFields {
				return record.ErrTooManyFields
			}
			n.seen[hash], n.sum = true, n.sum+hash
		}
	}
	return nil
}
