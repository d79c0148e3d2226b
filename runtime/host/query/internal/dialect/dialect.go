// Package dialect translates a SELECT in the SQL that NiFi's users write, which is Apache
// Calcite's, into SQLite's.
//
// SQLite plans and runs the query. But it has no booleans, dates or exact decimals, and it takes
// text that is no number for zero. So operators become calls of functions that the caller
// registers under Prefix. Only what this grammar knows reaches the engine: one SELECT, over one
// table, with listed functions.
package dialect

import (
	"fmt"
	"strings"

	"github.com/weirflow/weir/runtime/expr"
)

const (
	// Prefix starts the name of each function that the caller provides.
	Prefix = "weir_"
	// Table is the engine's name for the records.
	Table = "weir_records"
	// MaxBytes is the length of the longest query.
	MaxBytes = 256 << 10
	// MaxScans is how many SELECTs a query may have before its subqueries read a copy of the table.
	MaxScans = 4

	maxDepth           = 100
	maxTranslatedBytes = 16 * MaxBytes
)

// Piece is part of a query's text.
type Piece struct {
	Text string
	// Inserted marks the value of an expression, which is never read as SQL.
	Inserted bool
}

// Signature describes a function that the caller provides.
type Signature struct {
	Least, Most int
	// Condition is set if it gives 1, 0 or NULL in place of a value.
	Condition bool
	// CheckSecond, if set, checks a second argument that is written as text in the query.
	CheckSecond func(string) error
}

// Options is what a translation depends on besides the text.
type Options struct {
	// Functions has the caller's functions, by their names in capitals.
	Functions map[string]Signature
	// Fields are the table's columns, if they are known.
	Fields []string
	// Holds has what each of those columns may hold.
	Holds []Holding
	// Checkpoint is called before each costly check. It may panic.
	Checkpoint func()
}

// Holding tells the kinds of value that the engine would never take for equal.
type Holding struct{ Text, Numbers bool }

// Query is a translated SELECT.
type Query struct {
	SQL string
	// NeedsFields is set if the table must have a column for every field of the records,
	// besides Columns.
	NeedsFields bool
	// Columns are those that the translation made up names for.
	Columns []Column
	// Outputs describes the select list if each row comes from one record. Otherwise it is nil,
	// and the engine's result columns are the outputs.
	Outputs []Output
	// Scales has the Scale of each of those by its position, where -1 is the last.
	Scales map[int]int
	// Streams is set if each row is given while its record is the current one.
	Streams bool
	// Divides is set if it matters whether a whole number is an integer or a fraction.
	Divides bool
}

// Column is a hidden column of the table.
type Column struct {
	Name, Field string
	// Verbatim asks for the value as it was written, to be passed on and not computed with.
	Verbatim bool
	// Whole asks for the whole record.
	Whole bool
}

// Output is an item of the select list.
type Output struct {
	Name string
	// Result is its column in the engine's result, or -1 to take Field from the current record.
	Result int
	Field  string
	// Whole stands for all fields.
	Whole bool
	// Scale is the least number of decimal places to write.
	Scale int
}

// Translate checks and translates a query. Any error is an *expr.Error.
func Translate(pieces []Piece, options Options) (_ *Query, err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case *expr.Error:
			err = caught
		default:
			panic(caught)
		}
	}()
	source, tokens := tokenize(pieces)
	// The select list comes before the tables that give its names meaning, so a first pass learns
	// the query's shape and a second one writes it.
	survey := &parser{Options: options, source: source, tokens: tokens, shape: &shape{}}
	survey.statement()
	p := &parser{Options: options, source: source, tokens: tokens, shape: &survey.found}
	p.result.SQL = p.statement()
	p.result.NeedsFields, p.result.Streams = p.shape.needsFields(), p.shape.streams()
	return &p.result, nil
}

// shape is what must be known of a whole query to translate its parts.
type shape struct {
	// tables has the names and aliases of tables, in capitals.
	tables  map[string]bool
	selects int
	// direct is set if the outermost SELECT stands alone and reads FLOWFILE alone.
	direct bool
	// These describe the outermost SELECT.
	star, combinesRows, reordersRows, usesAlias, ordersByNumber bool
	// These hold if they do anywhere.
	joins, recursive, qualifies bool
}

func (s *shape) rowPerRecord() bool { return s.direct && !s.combinesRows }
func (s *shape) streams() bool      { return s.rowPerRecord() && s.selects == 1 && !s.reordersRows }

// subqueriesCopy holds if subqueries may run for each row, or leave too many scans unfinished.
func (s *shape) subqueriesCopy() bool { return s.qualifies || s.selects > MaxScans }

func (s *shape) needsFields() bool {
	return !s.direct || s.selects > 1 || s.usesAlias || s.star && (s.combinesRows || s.ordersByNumber)
}

// failAfter ends a translation. In the position, an inserted value counts as one character.
func failAfter(before, format string, values ...any) {
	panic(expr.ErrorAfter(before, fmt.Errorf(format, values...)))
}

var nameEscapes = strings.NewReplacer(`"`, `""`, "\x00", "\ufffd")

// QuoteName writes a name for the engine.
func QuoteName(name string) string {
	return `"` + nameEscapes.Replace(name) + `"`
}

func quoteText(text string) string {
	if strings.Contains(text, "\x00") {
		return fmt.Sprintf("CAST(x'%x' AS TEXT)", text)
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
