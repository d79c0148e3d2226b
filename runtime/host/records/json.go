package records

import (
	"encoding/binary"
	"errors"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/record"
)

// appendField adds the field that fill appends, without a copy.
func appendField(out answer, fill func([]byte) []byte) answer {
	out = out.Bytes(nil)
	start := len(out)
	out = fill(out)
	binary.LittleEndian.PutUint32(out[start-4:], uint32(len(out)-start))
	return out
}

func checkSize(out answer) error {
	if len(out) > answerBytes {
		return errAnswerTooLarge
	}
	return nil
}

func (r *reader) asJSON(_ arguments, out answer) (answer, error) {
	err := r.each(r.items, func(_ int, item item) error {
		out = appendField(out, record.Nested(item.Record).AppendJSON)
		return checkSize(out)
	})
	return out, err
}

// asFields gives top-level values one by one, so that a guest can decode only
// those that it uses.
func (r *reader) asFields(_ arguments, out answer) (answer, error) {
	err := r.each(r.items, func(index int, item item) error {
		out = appendField(out, func(names []byte) []byte {
			if index > 0 && sameNames(item.Record, r.items[index-1].Record) {
				return names
			}
			return appendNames(names, item.Record)
		})
		out = appendField(out, func(values []byte) []byte {
			for i := range item.Len() {
				values = appendField(values, item.At(i).AppendJSON)
			}
			return values
		})
		return checkSize(out)
	})
	return out, err
}

func sameNames(a, b *record.Record) bool {
	if a.Len() != b.Len() {
		return false
	}
	for i := range a.Len() {
		if a.Name(i) != b.Name(i) {
			return false
		}
	}
	return true
}

func appendNames(dst []byte, r *record.Record) []byte {
	dst = append(dst, '[')
	for i := range r.Len() {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = record.AppendJSONString(dst, r.Name(i))
	}
	return append(dst, ']')
}

// parseJSON reads what a guest made. Its lines are not the content's, so the
// error has none.
func parseJSON(text string, arena *record.Arena) (record.Value, error) {
	if len(text) > record.MaxBytes {
		return record.Value{}, record.ErrTooLarge
	}
	value, err := record.ParseJSON(text, arena)
	if located, ok := errors.AsType[*record.Error](err); ok {
		err = invalid("the new value %s is not JSON: %v", record.Quote(text), located.Err)
	}
	return value, err
}

// put writes new records, and changed copies of those of a batch.
func (s *session) put(in arguments, out answer) (answer, error) {
	to, err := s.writer(in.Int())
	if err != nil {
		return nil, err
	}
	var items []item
	if handle := in.Int(); handle != 0 {
		from, err := s.reader(handle)
		if err != nil {
			return nil, err
		}
		items = from.items
	}
	for in.More() {
		s.call.Checkpoint()
		index, changes, removed := in.Int(), record.View(in.Bytes()), hostabi.ReadFields(in.Bytes())
		switch {
		case in.Err() != nil:
			err = in.Err()
		case index == -1:
			err = s.putChanged(to, nil, changes, removed)
		case index < 0 || index >= int64(len(items)):
			err = errNoRecord(index)
		default:
			err = items[index].locate(s.putChanged(to, items[index].Record, changes, removed))
		}
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (s *session) putChanged(to *writer, base *record.Record, changes string, removed hostabi.FieldReader) error {
	defer s.scratch.Reset()
	changed := s.scratch.Record()
	if changes != "" {
		value, err := parseJSON(changes, &s.scratch)
		if err != nil {
			return err
		} else if changed = value.Record(); changed == nil {
			return invalid("a record must be a JSON object, not %s", record.Quote(changes))
		}
	}
	if base == nil {
		return to.write(changed)
	}
	copied := s.scratch.Record()
	for name, value := range base.All() {
		copied.Append(name, value)
	}
	for removed.More() {
		s.call.Checkpoint()
		copied.Remove(record.View(removed.Bytes()))
	}
	s.merge(copied, changed)
	return to.write(copied)
}

// merge sets each field of from in into.
func (s *session) merge(into, from *record.Record) {
	const wide = 64 // from here, each search for a name is slow
	for name, value := range from.All() {
		if into.Len() > wide {
			s.call.Checkpoint()
		}
		into.Set(name, value)
	}
}
