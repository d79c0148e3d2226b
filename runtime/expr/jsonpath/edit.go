package jsonpath

import "github.com/weirflow/weir/runtime/internal/tab"

// Delete removes what the path selects. Afterwards the document is fit only for AppendJSON.
func (p *Path) Delete(document *Value, pacer Pacer) error {
	return p.edit(document, pacer, func(_ *work, target *Value) bool {
		target.removed = true
		return target != document
	})
}

// Set replaces what the path selects.
func (p *Path) Set(document, value *Value, pacer Pacer) error {
	return p.edit(document, pacer, func(_ *work, target *Value) bool {
		*target = *value.named(target.key)
		return target != document
	})
}

// Add appends a value to each array that the path selects.
func (p *Path) Add(document, value *Value, pacer Pacer) error {
	return p.edit(document, pacer, func(w *work, target *Value) bool {
		if target.kind == kindArray {
			target.children = append(w.open(target), value)
		}
		return target.kind == kindArray || target.IsNull()
	})
}

// Put sets a key in each object that the path selects.
func (p *Path) Put(document *Value, key string, value *Value, pacer Pacer) error {
	return p.edit(document, pacer, func(w *work, target *Value) bool {
		if member := w.member(target, key); member != nil {
			*member = *value.named(key)
		} else if target.kind == kindObject {
			target.children = append(target.children, value.named(key))
		}
		return target.kind == kindObject || target.IsNull()
	})
}

func (v *Value) named(key string) *Value {
	member := *v
	member.key = key
	return &member
}

func (p *Path) edit(document *Value, pacer Pacer, change func(w *work, target *Value) (applies bool)) (err error) {
	defer catch(&err)
	s := selection{work: &work{root: document, pacer: pacer, tab: tab.For(pacer)}}
	defer s.tab.Close()
	if p.function != nil {
		return ErrWrongType
	}
	if !s.collect(p, document) || len(s.matches) == 0 {
		return ErrNotFound
	}
	for _, target := range s.matches {
		if !change(s.work, target) {
			return ErrWrongType
		}
	}
	return nil
}
