package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/runtime/host/query/internal/dialect"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
)

// output is an item of the select list, with its value in the current row.
type output struct {
	dialect.Output
	finder
	value record.Value
	// written is the name that it had in the rows so far.
	written string
}

func (e *engine) outputs() (outputs []output) {
	for _, each := range e.query.Outputs {
		outputs = append(outputs, output{Output: each, finder: finder{name: each.Field}})
	}
	for i := 0; e.query.Outputs == nil && i < e.statement.ColumnCount(); i++ {
		if name := e.statement.ColumnName(i); name != dialect.Prefix+"nothing" {
			scale := max(e.query.Scales[i], e.query.Scales[i-e.statement.ColumnCount()])
			outputs = append(outputs, output{Output: dialect.Output{Name: name, Result: i, Scale: scale}})
		}
	}
	return outputs
}

// rows runs the query. Each record that it yields is stale afterwards.
func (e *engine) rows(yield func(*record.Record) error) error {
	for i := range e.columns {
		e.columns[i].seen = false
	}
	outputs := e.outputs()
	e.selected = outputs
	arena := record.Arena{Tab: &tab.Tab{Payer: e.job.call}}
	defer arena.Tab.Close()
	for e.statement.Step() {
		arena.Reset()
		for i := range outputs {
			switch o := &outputs[i]; {
			case o.Result >= 0:
				o.value = e.withScale(valueOf(e.statement.ColumnValue(o.Result), &arena), int64(o.Scale))
			case o.Whole:
				o.value = record.Nested(e.cursors[0].current)
			default:
				o.value = o.in(e.cursors[0].current)
			}
		}
		row, err := assemble(outputs, &arena)
		if err == nil {
			err = yield(row)
		}
		if err != nil {
			return e.located(err)
		}
	}
	if err := e.explain(e.statement.Err()); err != nil {
		return err
	}
	if err := e.explain(e.statement.Reset()); err != nil {
		return err
	}
	return e.checkNames(outputs)
}

// located adds the line of the record that is being read, if that is the one at fault.
func (e *engine) located(err error) error {
	if !e.query.Streams || len(e.cursors) == 0 || e.cursors[0].current == nil || e.cursors[0].reader.Line() == 0 {
		return err
	}
	return record.AtLine(e.cursors[0].reader.Line(), err)
}

// assemble adds to the reader's own record if it can, so that its fields are not even copied.
func assemble(outputs []output, arena *record.Arena) (*record.Record, error) {
	var row *record.Record
	if len(outputs) > 0 && outputs[0].Whole && !slices.ContainsFunc(outputs[1:], func(o output) bool { return o.Whole }) {
		row, outputs = outputs[0].value.Record(), outputs[1:]
	} else {
		row = arena.Record()
	}
	taken := func(name string) bool { return row.Index(name) >= 0 }
	for i := range outputs {
		o := &outputs[i]
		if !o.Whole {
			name := unique(o.Name, taken)
			if o.written != "" && o.written != name {
				return nil, fmt.Errorf("only some records have a field %.100q, so the column of that name would be mixed with it; give it another with AS", o.Name)
			}
			o.written = name
			row.Append(name, o.value)
			continue
		}
		for name, v := range o.value.Record().All() {
			row.Append(unique(name, taken), v)
		}
	}
	return row, nil
}

// unique numbers a name that is repeated, as Calcite does: id, id0, id1.
func unique(name string, taken func(string) bool) string {
	candidate := name
	for number := 0; taken(candidate); number++ {
		candidate = name + strconv.Itoa(number)
	}
	return candidate
}

// meetNames looks for the query's names in the first record, which usually has them all.
func (e *engine) meetNames(first *record.Record) {
	for i := range e.columns {
		e.columns[i].in(first)
	}
	for i := range e.selected {
		e.selected[i].in(first)
	}
}

// checkNames refuses a name that no record has, which is most likely misspelt. Only when the
// query did not meet a name is the input read again for its schema.
func (e *engine) checkNames(outputs []output) error {
	var unseen []string
	for _, c := range e.columns {
		if c.Name != "" && !c.Whole && !c.seen {
			unseen = append(unseen, c.Field)
		}
	}
	for _, o := range outputs {
		if o.Result < 0 && !o.Whole && !o.seen {
			unseen = append(unseen, o.Field)
		}
	}
	if len(unseen) == 0 || e.job.read == 0 {
		return nil
	}
	schema, err := e.job.inputSchema()
	if err != nil {
		return err
	}
	for _, name := range unseen {
		if fieldNamed(schema, name) == nil {
			var known []string
			for _, field := range schema.Fields {
				known = append(known, field.Name)
			}
			return unknownColumn(name, slices.Values(known))
		}
	}
	return nil
}

func fieldNamed(schema *record.Schema, name string) *record.Field {
	i := slices.IndexFunc(schema.Fields, func(f record.Field) bool { return f.Name == name })
	if i < 0 {
		i = slices.IndexFunc(schema.Fields, func(f record.Field) bool { return strings.EqualFold(f.Name, name) })
	}
	if i < 0 {
		return nil
	}
	return &schema.Fields[i]
}

// outputSchema is for writers that need one. What is passed on keeps its type. SQLite's values have
// no types until they are computed, so for any others the query is run once more.
func (j *job) outputSchema() (schema *record.Schema, err error) {
	err = j.withEngine(func(e *engine) error {
		outputs, input, found := e.outputs(), &record.Schema{}, &record.Schema{}
		if slices.ContainsFunc(outputs, func(o output) bool { return o.Whole || o.Field != "" }) {
			if input, err = j.inputSchema(); err != nil {
				return err
			}
		}
		if len(outputs) == 1 && outputs[0].Whole {
			schema = input
			return nil
		}
		if slices.ContainsFunc(outputs, func(o output) bool { return !o.Whole && o.Field == "" }) {
			inference := record.Inference{Tab: &tab.Tab{Payer: j.call}}
			defer inference.Tab.Close()
			if err := e.rows(inference.Add); err != nil {
				return err
			}
			found = inference.Schema()
		}
		schema = describe(outputs, input, found)
		return nil
	})
	return schema, err
}

func describe(outputs []output, input, found *record.Schema) *record.Schema {
	schema := &record.Schema{Type: record.TypeRecord, Name: "nifiRecord", Inferred: true}
	taken := map[string]bool{}
	add := func(name string, passedOn *record.Field) {
		field := record.Field{Name: unique(name, func(name string) bool { return taken[name] })}
		if passedOn == nil {
			passedOn = fieldNamed(found, field.Name)
		}
		if field.Schema = record.Optional(&record.Schema{Type: record.TypeString}); passedOn != nil {
			field.Schema = passedOn.Schema
		}
		taken[field.Name], schema.Fields = true, append(schema.Fields, field)
	}
	for _, o := range outputs {
		switch {
		case o.Whole:
			for i := range input.Fields {
				add(input.Fields[i].Name, &input.Fields[i])
			}
		case o.Field != "":
			add(o.Name, fieldNamed(input, o.Field))
		default:
			add(o.Name, nil)
		}
	}
	return schema
}
