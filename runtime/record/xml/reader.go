package xml

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

type readerService struct {
	settings host.Settings
	access   *record.Access
}

// Access implements record.TextService.
func (s *readerService) Access() *record.Access { return s.access }

// IsTyped implements record.TextService.
func (*readerService) IsTyped() bool { return false }

func (s *readerService) layoutFor(call host.Call, file hostabi.Handle) (l layout, err error) {
	var texts [3]string
	for i, property := range [...]string{recordsAsArray, attributePrefix, contentField} {
		if texts[i], err = record.Setting(s.settings, property, call, file); err != nil {
			return l, err
		}
	}
	isArray := record.Guess(strings.TrimSpace(texts[0]))
	if isArray.Kind() != record.KindBool {
		return l, invalid("property %q must be true or false, but for this FlowFile it is %s", recordsAsArray, record.Quote(texts[0]))
	}
	return layout{isArray.Bool(), s.settings.Values[parseAttributes] != "false", texts[1], cmp.Or(texts[2], defaultContentField)}, nil
}

func (s *readerService) OpenReader(call host.Call, file hostabi.Handle, options record.ReadOptions) (record.Reader, error) {
	l, err := s.layoutFor(call, file)
	if err != nil {
		return nil, err
	}
	declared, err := s.access.Declared(call, file)
	if err != nil {
		return nil, err
	}
	open := func() *scanner { return newScanner(call, call.Content(file), l) }
	return &reader{scanner: open(), open: open, formats: s.access.Formats, declared: declared, schema: declared, fits: !options.Unchecked}, nil
}

// reader gives a scanner's text the types of a schema, or those that suit all
// of the document.
type reader struct {
	*scanner
	open             func() *scanner
	formats          record.Formats
	declared, schema *record.Schema
	fits             bool
	// root is nil until the document has been surveyed.
	root   *place
	places int
}

// place is what the elements at one path have in common.
type place struct {
	// kind is that of all their texts, as [record.Formats.Widen] gives it.
	kind     record.Kind
	repeats  bool
	children map[string]*place
}

// survey reads ahead, since 10001 must be text if a later record has 00501, and
// one element an array if a later record has two. A malformed record ends it,
// and is reported when its turn comes.
func (r *reader) survey() error {
	if r.root == nil {
		r.root = new(place)
		ahead := r.open()
		defer ahead.Close()
		for r.places <= record.MaxFields {
			next, err := ahead.next()
			if err != nil {
				break
			}
			r.observe(r.root, record.Nested(next))
		}
	}
	if r.places > record.MaxFields {
		return record.ErrTooManyFields
	}
	return nil
}

func (r *reader) observe(at *place, v record.Value) {
	switch list, fields := v.List(), v.Record(); {
	case list != nil:
		at.repeats = true
		for i := range list.Len() {
			r.observe(at, list.At(i))
		}
	case fields != nil:
		for i := 0; i < fields.Len() && r.places <= record.MaxFields; i++ {
			r.observe(r.child(at, fields.Name(i)), fields.At(i))
		}
	case !v.IsNull() && at.kind != record.KindString:
		at.kind = r.formats.Widen(at.kind, record.Guess(v.Text()))
	}
}

func (r *reader) child(parent *place, name string) *place {
	child := parent.children[name]
	if child == nil {
		if parent.children == nil {
			parent.children = map[string]*place{}
		}
		// A long name counts as several, which bounds their memory too.
		const bytesPerPlace = 256
		r.meter.tab.Add(bytesPerPlace + len(name))
		child, r.places = new(place), r.places+1+len(name)/bytesPerPlace
		parent.children[strings.Clone(name)] = child
	}
	return child
}

// typed changes what is inside v in place.
func (r *reader) typed(at *place, v record.Value) record.Value {
	switch list, fields := v.List(), v.Record(); {
	case list != nil:
		for i := range list.Len() {
			list.SetAt(i, r.typed(at, list.At(i)))
		}
	case fields != nil:
		for i := range fields.Len() {
			child, inner := r.child(at, fields.Name(i)), fields.At(i)
			if child.repeats {
				inner = asArray(inner, &r.arena)
			}
			fields.SetAt(i, r.typed(child, inner))
		}
	case v.IsNull() || at.kind == record.KindString:
	case at.kind.IsTemporal():
		v, _ = r.formats.Parse(v.Text(), at.kind)
	default:
		v = record.Guess(v.Text())
	}
	return v
}

// arranged settles, by a schema, what XML leaves open: whether one element is
// an array, and whether its attributes matter. It changes v in place.
func (r *reader) arranged(v record.Value, to *record.Schema) record.Value {
	switch to = to.NonNull(); {
	case v.IsNull() || to.Type == record.TypeUnion:
	case to.Type == record.TypeArray:
		v = asArray(v, &r.arena)
		for i := range v.List().Len() {
			v.List().SetAt(i, r.arranged(v.List().At(i), to.Items))
		}
	case v.List() != nil:
	case to.Type == record.TypeRecord || to.Type == record.TypeMap:
		v = record.Nested(r.arrangedFields(r.asRecord(v), to))
	case v.Record() != nil:
		if text, found := v.Record().Get(r.contentField); found {
			return r.arranged(text, to)
		}
	case to.Type == record.TypeBytes || to.Type == record.TypeFixed:
		if data, err := base64.StdEncoding.DecodeString(v.Text()); err == nil {
			return record.Bytes(data)
		}
	}
	return v
}

func (r *reader) arrangedFields(fields *record.Record, to *record.Schema) *record.Record {
	for i := range fields.Len() {
		if to.Type == record.TypeMap {
			fields.SetAt(i, r.arranged(fields.At(i), to.Items))
		} else if at := to.FieldIndex(fields.Name(i)); at >= 0 {
			fields.SetAt(i, r.arranged(fields.At(i), to.Fields[at].Schema))
		}
	}
	return fields
}

func (r *reader) Next() (*record.Record, error) {
	if r.declared == nil {
		if err := r.survey(); err != nil {
			return nil, err
		}
	}
	next, err := r.next()
	switch {
	case err != nil:
		return nil, err
	case r.declared == nil:
		return r.typed(r.root, record.Nested(next)).Record(), nil
	}
	if r.arrangedFields(next, r.declared); r.fits {
		next, err = record.Coercion{Formats: r.formats, Arena: &r.arena}.Record(next, r.declared)
	}
	return next, record.AtLine(r.line, err)
}

func (r *reader) Schema() (_ *record.Schema, err error) {
	if r.schema == nil {
		if err = r.survey(); err == nil {
			again := *r
			again.scanner = r.open()
			defer again.Close()
			r.schema, err = record.Infer(&r.meter.tab, again.Next)
		}
	}
	return r.schema, err
}

func (r *reader) Line() int { return r.line }
