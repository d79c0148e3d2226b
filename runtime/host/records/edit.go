package records

import (
	"cmp"
	"unicode/utf8"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath"
)

// grownBytes is as large as changes may make a batch.
const grownBytes = 2 * record.MaxBytes

// grow counts a value that is about to be added to the batch.
func (r *reader) grow(v record.Value) error {
	bytes := valueBytes + weight(v)
	r.values, r.added = r.values+bytes/valueBytes, r.added+bytes
	if r.batchTab.Reach(&r.mostAdded, r.added); r.size() > grownBytes {
		return host.Errorf(hostabi.Limit, "the changes make a batch of records larger than the limit of %d MiB", grownBytes>>20)
	}
	return nil
}

// weight is about the memory that a value refers to.
func weight(v record.Value) (bytes int) {
	switch fields, list := v.Record(), v.List(); {
	case fields != nil:
		for name, inner := range fields.All() {
			bytes += valueBytes + len(name) + weight(inner)
		}
	case list != nil:
		for i := range list.Len() {
			bytes += valueBytes + weight(list.At(i))
		}
	case v.Kind() == record.KindString || v.Kind() == record.KindBytes:
		return len(v.Text())
	}
	return bytes
}

func (r *reader) store(field *recordpath.Field, v record.Value) error {
	if err := r.grow(v); err != nil {
		return err
	}
	return r.session.evaluator.Set(field, v)
}

// The modes of records.set, besides 0, which stores a value as it is.
const (
	mergeFields = 1
	keepType    = 2
)

// every stands for all records, or all of a record's selected fields.
const every = -1

// edit is a guest's new value.
type edit struct {
	mode, place int64
	value       record.Value
}

func (r *reader) set(in arguments, out answer) (answer, error) {
	text, mode := in.Bytes(), in.Int()
	path, err := r.session.compile(text)
	var fields []*recordpath.Field
	for selected := int64(every); err == nil && in.More(); {
		index, e := in.Int(), edit{mode: mode, place: in.Int()}
		if e.value, err = r.readValue(in); err != nil {
			break
		}
		switch {
		case index == every:
			selected = every
			err = r.eachSelected(r.focus, text, func(_ int, fields []*recordpath.Field) error { return r.apply(e, fields) })
		case index < 0 || index >= int64(len(r.focus)):
			err = errNoRecord(index)
		default:
			if index != selected {
				selected = index
				fields, err = r.selectIn(path, r.focus[index])
			}
			if err == nil {
				err = r.apply(e, fields)
			}
			err = r.focus[index].locate(err)
		}
	}
	return out, err
}

func (r *reader) readValue(in arguments) (record.Value, error) {
	kind, text := hostabi.ValueKind(in.Int()), record.View(in.Bytes())
	if in.Err() != nil || kind != hostabi.ValueText && kind != hostabi.ValueJSON {
		return record.Null(), invalid("a new value must be text or JSON")
	} else if len(text) > grownBytes-r.size() {
		return record.Null(), record.ErrTooLarge
	}
	if text = r.arena.Keep(text); kind == hostabi.ValueJSON {
		return parseJSON(text, &r.arena)
	} else if !utf8.ValidString(text) {
		return record.Null(), invalid("the new value %s is not UTF-8", record.Quote(text))
	}
	return record.String(text), nil
}

func (r *reader) apply(e edit, fields []*recordpath.Field) error {
	if e.place != every {
		if e.place < 0 || e.place >= int64(len(fields)) {
			return invalid("the path selects no field %d", e.place)
		}
		fields = fields[e.place : e.place+1]
	}
	for _, field := range fields {
		var err error
		switch old := field.Value; {
		case e.mode == mergeFields && old.Record() != nil && e.value.Record() != nil:
			if err = cmp.Or(checkDepth(field), r.grow(e.value)); err == nil {
				r.session.merge(old.Record(), e.value.Record().Clone(&r.arena))
			}
		case e.mode == keepType && e.value.Kind() == record.KindString:
			err = r.store(field, like(old, e.value))
		default:
			err = r.store(field, e.value)
		}
		if r.work++; r.work%checkpointRecords == 0 {
			r.session.call.Checkpoint()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// like gives text as a number or a boolean, if it is spelt so and replaces one.
func like(old, text record.Value) record.Value {
	if kind := old.Kind(); kind.IsNumber() || kind == record.KindBool {
		if typed := record.Guess(text.Text()); typed.Kind() == kind || typed.Kind().IsNumber() && kind.IsNumber() {
			return typed
		}
	}
	return text
}

func (r *reader) assign(in arguments, out answer) (answer, error) {
	targets := in.Bytes()
	source, err := r.session.compile(in.Bytes())
	if err != nil {
		return nil, err
	}
	return out, r.eachSelected(r.focus, targets, func(_ int, fields []*recordpath.Field) error {
		var value record.Value
		for i, field := range fields {
			// An absolute path is evaluated once, before the changes can affect it.
			if i == 0 || !source.IsAbsolute() {
				found, err := r.session.evaluator.SelectFrom(source, field)
				if err != nil {
					return err
				}
				value = r.combine(found, field)
			}
			if err := r.store(field, value); err != nil {
				return err
			}
		}
		return nil
	})
}

// combine makes one value for a target. Several fields become a record, as does
// one that is to replace a whole record and is not one itself. If their names
// repeat, they become an array.
func (r *reader) combine(found []*recordpath.Field, target *recordpath.Field) record.Value {
	isRoot := target.Parent == nil
	switch {
	case len(found) == 0 && isRoot:
		return target.Value
	case len(found) == 0:
		return record.Null()
	case len(found) == 1 && found[0].Value.IsMissing() && !isRoot:
		return record.Null()
	case len(found) == 1 && (!isRoot || found[0].Value.Record() != nil):
		return found[0].Value
	}
	named, combined := &record.Record{}, &record.Record{}
	for _, field := range found {
		named.Append(field.Name, field.Value)
	}
	if r.session.merge(combined, named); combined.Len() == len(found) {
		return record.Nested(combined)
	}
	list := r.arena.List()
	for _, field := range found {
		list.Append(field.Value)
	}
	return record.Array(list)
}
