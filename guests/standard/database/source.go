package database

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

const (
	returnedColumns = "Columns to Return"
	maxColumns      = "Maximum-value Columns"
	whereClause     = "Additional WHERE Clause"
	customQuery     = "Custom Query"
	initialPrefix   = "initial.maxvalue."
)

// source is a table or a query to select from.
type source struct {
	pool
	name, from string
	columns    []column
}

func (p pool) table(name string) (source, error) {
	answer, err := sdk.Call("sql.table", p.arguments().Text("").Text("").Text(name))
	t := source{pool: p, name: name, from: answer.Text()}
	t.columns = readColumns(&answer)
	return t, err
}

// find takes a list of names with commas between.
func (t *source) find(list string) (found []column, err error) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.Trim(strings.TrimSpace(name), "\"`"); name == "" {
			continue
		}
		i := slices.IndexFunc(t.columns, func(c column) bool { return c.name == name })
		if i < 0 {
			i = slices.IndexFunc(t.columns, func(c column) bool { return strings.EqualFold(c.name, name) })
		}
		if i < 0 {
			return nil, errors.New(strconv.Quote(name) + " is not a column of " + strconv.Quote(t.name))
		}
		found = append(found, t.columns[i])
	}
	return found, nil
}

func (t *source) list(columns []column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = t.quote(c.name)
	}
	return strings.Join(names, ", ")
}

// selection gives the columns that a property lists. Only a constant may hold other SQL.
func (t *source) selection(property string, file sdk.FlowFile) (_ string, err error) {
	text := textOf(file, property, &err)
	if err != nil || strings.TrimSpace(text) == "*" {
		return "*", err
	}
	columns, err := t.find(text)
	if err != nil && (sdk.Context{}).IsConstant(property) {
		return text, nil
	}
	return cmp.Or(t.list(columns), "*"), err
}

// firstRow runs a SELECT that has at most one row, and gives it as the database spells it.
func (p pool) firstRow(st statement) ([]sdk.Field, error) {
	_, columns, err := p.query(hostabi.SQLOnlyReads|hostabi.SQLDecimals, st)
	if err != nil {
		return nil, err
	}
	reader, err := p.rows()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	if _, err := reader.Next(2); err != nil {
		return nil, err
	}
	// The path leaves nulls out, so the columns need names of their own.
	fields, err := reader.Select(nil, "/*")
	row := make([]sdk.Field, len(columns))
	for _, field := range fields {
		if i := slices.IndexFunc(columns, func(c column) bool { return c.name == field.Name }); i >= 0 {
			row[i] = field
		}
	}
	return row, err
}

func incrementProperties() []sdk.Property {
	return []sdk.Property{
		poolProperty(poolingService),
		required(perFile(tableName, "The table, perhaps after its schema and a dot.")),
		perFile(returnedColumns, "The columns, with commas between. Unset, it is all."),
		perFile(maxColumns, "Columns whose largest values are remembered. A row is new if the first is larger, and the others are no smaller. Unset, every run takes all rows."),
		perFile(whereClause, "A condition that rows must meet.", "db-fetch-where-clause"),
		waitProperty(), typeProperty("db-fetch-db-type"),
	}
}

func initialValues() *sdk.Dynamic {
	return &sdk.Dynamic{Description: "initial.maxvalue.COLUMN, the largest value to assume until one is remembered.", Expressions: hostabi.ScopeFlowFile}
}

// increment is the rows of a source that have come since the last run.
type increment struct {
	source
	selected   string
	tracked    []column
	conditions []string
	values     []value
	// count and largest are known once it is measured.
	count   int64
	largest []sdk.Field
}

func (p pool) increment(s sdk.Session, file sdk.FlowFile, query string) (n *increment, err error) {
	n = &increment{source: source{pool: p, name: textOf(file, tableName, &err)}}
	tracked := textOf(file, maxColumns, &err)
	condition, unfit := p.text(whereClause, file)
	if err = cmp.Or(err, unfit, p.limitTime(file)); err != nil {
		return nil, err
	} else if strings.TrimSpace(condition) != "" {
		n.conditions = []string{"(" + condition + "\n)"}
	}
	if query == "" {
		n.source, err = p.table(n.name)
	} else {
		// The name is an alias, which PostgreSQL would take in lower case without the quotes.
		n.from = "(" + strings.TrimRight(query, "; \t\r\n") + "\n) AS " + p.quote(strings.ToLower(n.name))
		_, n.columns, err = p.query(hostabi.SQLOnlyReads, statement{text: "SELECT * FROM " + n.from + " WHERE 1 = 0"})
	}
	if err == nil {
		n.selected, err = n.selection(returnedColumns, file)
	}
	if err == nil {
		n.tracked, err = n.find(tracked)
	}
	for i := 0; i < len(n.tracked) && err == nil; i++ {
		err = n.passSeen(s, file, i)
	}
	return n, err
}

// stateKey is NiFi's.
func (n *increment) stateKey(c column) string { return strings.ToLower(n.name + "@!@" + c.name) }

func (n *increment) remembered(s sdk.Session, file sdk.FlowFile, c column) (text string, found bool, err error) {
	if text, found = s.State(n.stateKey(c)); found {
		return text, true, nil
	}
	for _, name := range s.DynamicProperties() {
		if strings.EqualFold(name, initialPrefix+c.name) {
			text = textOf(file, name, &err)
			return text, true, err
		}
	}
	return "", false, nil
}

// passSeen leaves out the rows that tracked column i shows to be old.
func (n *increment) passSeen(s sdk.Session, file sdk.FlowFile, i int) error {
	c, sign := n.tracked[i], " >= ?"
	text, found, err := n.remembered(s, file, c)
	if err != nil || !found {
		return err
	} else if i == 0 {
		sign = " > ?"
	}
	// In SQLite only a value tells whether a column holds numbers, and they are below any text.
	sample, err := n.firstRow(statement{text: "SELECT " + n.quote(c.name) + " FROM " + n.from + " WHERE " + n.quote(c.name) + " IS NOT NULL LIMIT 1"})
	if err != nil {
		return err
	}
	like := sdk.Field{Text: text}
	if len(sample) > 0 {
		like.Kind = sample[0].Kind
	}
	n.conditions, n.values = append(n.conditions, n.quote(c.name)+sign), append(n.values, boundValue(like))
	return nil
}

func boundValue(field sdk.Field) value {
	if field.Kind == sdk.FieldInteger || field.Kind == sdk.FieldFloat || field.Kind == sdk.FieldDecimal {
		return value{jdbcType: jdbcDecimal, isSet: true, text: field.Text}
	}
	return value{jdbcType: jdbcVarchar, isSet: true, text: field.Text}
}

func (n *increment) where() string { return cmp.Or(strings.Join(n.conditions, " AND "), "1 = 1") }

func (n *increment) selecting(columns string) statement {
	return statement{"SELECT " + columns + " FROM " + n.from + " WHERE " + n.where(), n.values}
}

// measure counts the rows, and leaves those that come later for the next run.
func (n *increment) measure() error {
	aggregates := []string{"COUNT(*)"}
	for i, c := range n.tracked {
		aggregates = append(aggregates, "MAX("+n.quote(c.name)+") AS largest"+strconv.Itoa(i))
	}
	row, err := n.firstRow(n.selecting(strings.Join(aggregates, ", ")))
	if err != nil || len(row) != len(aggregates) {
		return cmp.Or(err, errors.New("the database has not counted the rows"))
	}
	n.count, _ = strconv.ParseInt(row[0].Text, 10, 64)
	if n.largest = row[1:]; len(n.tracked) == 0 {
		return nil
	}
	switch name := n.quote(n.tracked[0].name); n.largest[0].Kind { //nolint:exhaustive // the others can be compared
	case sdk.FieldBytes:
		return errors.New("the binary column " + name + " cannot be one of the " + maxColumns)
	case sdk.FieldNull:
		n.conditions = append(n.conditions, name+" IS NULL")
	default:
		condition := name + " <= ?"
		if len(n.values) == 0 {
			condition = "(" + condition + " OR " + name + " IS NULL)"
		}
		n.conditions, n.values = append(n.conditions, condition), append(n.values, boundValue(n.largest[0]))
	}
	return nil
}

// remember commits with the FlowFiles.
func (n *increment) remember(s sdk.Session) error {
	for i, field := range n.largest {
		if field.Kind != sdk.FieldNull {
			if err := s.SetState(n.stateKey(n.tracked[i]), field.Text); err != nil {
				return err
			}
		}
	}
	return nil
}
