package recordpath

import "github.com/weirflow/weir/runtime/record"

func collectionFunctions() map[string]function {
	return map[string]function{
		"anchored": {least: 2, most: 2, build: anchored},
		"arrayOf":  {most: many, build: arrayOf},
		"mapOf":    {most: many, build: func(c *call) evaluation { return fromPairs(c, true) }},
		"recordOf": {most: many, build: func(c *call) evaluation { return fromPairs(c, false) }},
		"coalesce": {most: many, build: coalesce},
		"count": {least: 1, most: 1, build: func(c *call) evaluation {
			return func(e *Evaluator, at position) {
				base := len(e.stack)
				count := len(e.all(&c.arguments[0], at))
				e.stack = e.stack[:base]
				e.pushValue(c.function, record.Int(int64(count)))
			}
		}},
		"replaceNull": {least: 2, most: 2, build: func(c *call) evaluation {
			return c.eachField(func(e *Evaluator, at position, f *Field) record.Value {
				if f.Value.IsNull() {
					return c.value(e, at, 1)
				}
				return f.Value
			})
		}},
	}
}

func coalesce(c *call) evaluation {
	return func(e *Evaluator, at position) {
		for i := range c.arguments {
			if f := e.first(&c.arguments[i], at); f != nil && !f.Value.IsNull() {
				e.push(e.field(*f))
				return
			}
		}
	}
}

func anchored(c *call) evaluation {
	within := func(e *Evaluator, anchor *Field, v record.Value) {
		if e.spend(1); v.Kind() == record.KindRecord {
			root := e.field(Field{Value: v, Name: "root", anchor: anchor})
			c.arguments[1].push(e, position{root, root})
		}
	}
	return func(e *Evaluator, at position) {
		base := len(e.stack)
		anchors := e.all(&c.arguments[0], at)
		for _, anchor := range anchors {
			within(e, anchor, anchor.Value)
			for i, list := 0, anchor.Value.List(); list != nil && i < list.Len(); i++ {
				within(e, anchor, list.At(i))
			}
		}
		e.replace(base, base+len(anchors))
	}
}

func arrayOf(c *call) evaluation {
	return func(e *Evaluator, at position) {
		base, list := len(e.stack), record.NewList()
		for i := range c.arguments {
			for _, f := range e.all(&c.arguments[i], at) {
				e.reserveCopy(f.Value, 1)
				list.Append(f.Value)
			}
			e.stack = e.stack[:base]
		}
		if list.Len() > 0 {
			e.pushValue(c.function, record.Array(list))
		}
	}
}

// fromPairs makes a record, or a map of text.
func fromPairs(c *call, isMap bool) evaluation {
	if len(c.arguments)%2 != 0 {
		c.fail("the arguments must be pairs of a name and a value")
	}
	return func(e *Evaluator, at position) {
		fields := &record.Record{}
		for i := 0; i < len(c.arguments); i += 2 {
			name, v := e.shown(c.required(e, at, i).Value), c.required(e, at, i+1).Value
			if isMap {
				v = record.String(e.shown(v))
			}
			e.reserve(int64(len(name)))
			e.reserveCopy(v, 1)
			fields.Set(name, v)
		}
		if isMap {
			e.pushValue(c.function, record.Map(fields))
		} else {
			e.pushValue(c.function, record.Nested(fields))
		}
	}
}
