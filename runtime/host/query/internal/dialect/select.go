package dialect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	flowFile = "FLOWFILE"
	// copyOfTable is read where the records would otherwise be parsed again for each row.
	copyOfTable = Prefix + "copy"
)

// item is an entry of a select list.
type item struct {
	operand
	star, aliased bool
	at            token
	// columns are those that it names outside aggregates.
	columns []string
}

func (p *parser) statement() string {
	p.found.tables = map[string]bool{flowFile: true}
	if !p.atQuery() && !p.at("(") {
		p.expected("SELECT, the only statement that is allowed")
	}
	sql, items := p.queryAndItems()
	p.noteScales(items)
	if p.accept(";") && p.peek().kind != endToken {
		p.failAt(p.peek(), "only one statement is allowed")
	}
	if p.peek().kind != endToken {
		p.expected("the end of the query")
	}
	return sql
}

// noteScales counts from the end after a star, whose width only the engine knows.
func (p *parser) noteScales(items []item) {
	p.result.Scales = map[int]int{}
	for i := 0; i < len(items) && !items[i].star; i++ {
		p.result.Scales[i] = items[i].scale
	}
	for i := len(items) - 1; i >= 0 && !items[i].star; i-- {
		p.result.Scales[i-len(items)] = items[i].scale
	}
}

func (p *parser) atQuery() bool { return p.at("SELECT", "WITH", "VALUES") }

func (p *parser) query() string {
	sql, _ := p.queryAndItems()
	return sql
}

func (p *parser) queryAndItems() (string, []item) {
	defer p.descend()()
	outerItems, outerOrdering, outerGrouping := p.items, p.ordering, p.grouping
	p.level, p.items, p.ordering = p.level+1, nil, false
	defer func() { p.level, p.items, p.ordering, p.grouping = p.level-1, outerItems, outerOrdering, outerGrouping }()

	with := p.with()
	combined := !p.at("SELECT")
	sql, items := p.intersection(&combined)
	for p.at("UNION", "EXCEPT") {
		operator := p.take().key
		if operator == "UNION" && p.accept("ALL") {
			operator += " ALL"
		}
		p.accept("DISTINCT")
		// The engine gives INTERSECT no precedence.
		intersects := false
		right, _ := p.intersection(&intersects)
		if intersects {
			right = "SELECT * FROM (" + right + ")"
		}
		sql, combined = p.bounded(sql+" "+operator+" "+right), true
	}
	if combined && p.level == 1 {
		p.found.direct = false
	}
	if combined && p.at("ORDER", "LIMIT", "OFFSET", "FETCH") {
		sql = "SELECT * FROM (" + sql + ")"
		for i := range items {
			items[i].operand = operand{sql: QuoteName(items[i].name), name: items[i].name, scale: items[i].scale}
		}
	}
	p.items = items
	p.grouping.mentions()
	at, order := p.peek(), p.orderBy()
	if !combined {
		p.checkMentions(at)
	}
	return p.bounded(with + sql + order + p.limit()), items
}

func (p *parser) with() string {
	var tables []string
	if p.level == 1 && p.shape.needsFields() {
		tables = append(tables, copyOfTable+" AS MATERIALIZED (SELECT * FROM "+Table+")")
	}
	if p.accept("WITH") {
		p.found.recursive = p.accept("RECURSIVE") || p.found.recursive
		tables = append(tables, p.list(p.namedTable))
	}
	if tables == nil {
		return ""
	}
	return "WITH " + strings.Join(tables, ", ") + " "
}

func (p *parser) namedTable() string {
	at, name := p.peek(), p.name()
	if strings.EqualFold(name, flowFile) {
		p.failAt(at, "the name %s is taken", flowFile)
	}
	p.named = append(p.named, strings.ToUpper(name))
	// The prefix keeps a name that is out of scope from meaning one of the engine's own tables.
	sql := QuoteName("with " + name)
	if p.at("(") {
		sql += p.names()
	}
	p.expect("AS")
	return sql + " AS " + p.inParentheses(p.query)
}

func (p *parser) intersection(combined *bool) (string, []item) {
	sql, items := p.queryTerm()
	for p.accept("INTERSECT") {
		p.accept("DISTINCT")
		right, _ := p.queryTerm()
		sql, *combined = p.bounded(sql+" INTERSECT "+right), true
	}
	return sql, items
}

func (p *parser) queryTerm() (string, []item) {
	p.found.selects++
	switch p.expect("SELECT", "VALUES", "(") {
	case "VALUES":
		return "VALUES " + p.list(func() string {
			if p.at("(") {
				return p.inParentheses(p.values)
			}
			return "(" + p.value() + ")"
		}), nil
	case "(":
		sql, items := p.queryAndItems()
		p.expect(")")
		return "SELECT * FROM (" + sql + ")", items
	}
	return p.selection()
}

func (p *parser) selection() (string, []item) {
	p.grouping = grouping{}
	sql := "SELECT "
	if p.acceptAny("DISTINCT", "ALL") == "DISTINCT" {
		sql += "DISTINCT "
		p.combinesRows()
	}
	p.items = nil
	items := []item{p.item(0)}
	for size := 0; p.accept(","); {
		items = append(items, p.item(len(items)))
		size += len(items[len(items)-1].sql)
		p.checkSize(size)
	}
	sql += p.selectList(items)
	if p.accept("FROM") {
		sql += " FROM " + p.tables()
	}
	if p.accept("WHERE") {
		sql += " WHERE " + p.condition()
	}
	p.items = items
	if p.accept("GROUP", "BY") {
		sql += " GROUP BY " + p.list(p.groupingKey)
		p.groups()
	}
	if at := p.peek(); p.accept("HAVING") {
		sql += " HAVING " + p.having(at, items)
	}
	p.checkGrouping(items)
	if p.accept("WINDOW") {
		sql += " WINDOW " + p.list(func() string {
			name := QuoteName(p.name())
			p.expect("AS")
			return name + " AS " + p.inParentheses(p.window)
		})
	}
	return p.bounded(sql), items
}

func (p *parser) groups() {
	p.grouping.active = true
	p.combinesRows()
}

func (p *parser) combinesRows() { p.found.combinesRows = p.found.combinesRows || p.level == 1 }
func (p *parser) reordersRows() { p.found.reordersRows = p.found.reordersRows || p.level == 1 }

func (p *parser) item(position int) item {
	at, table := p.peek(), ""
	if isName(p.peek()) && p.ahead(1).key == "." && p.ahead(2).key == "*" {
		if p.shape.tables != nil && !p.shape.tables[strings.ToUpper(p.peek().text)] {
			p.failAt(p.peek(), "there is no table %.40q", p.peek().text)
		}
		table = QuoteName(p.name()) + p.take().key
	}
	if p.accept("*") {
		p.found.star = p.found.star || p.level == 1
		return item{operand: operand{sql: table + "*"}, star: true, at: at}
	}
	value := p.asValue(p.expression())
	alias := p.alias()
	value.name = cmp.Or(alias, value.name, "EXPR$"+strconv.Itoa(position))
	return item{operand: value, aliased: alias != "", at: at, columns: p.grouping.mentions()}
}

// selectList keeps what is only passed on out of the engine, as far as the query's shape allows.
func (p *parser) selectList(items []item) string {
	passesOn := p.level == 1 && p.shape.rowPerRecord()
	var results []string
	for _, each := range items {
		output, sql := Output{Name: each.name, Result: len(results), Field: each.field, Whole: each.star, Scale: each.scale}, each.sql
		switch {
		case !passesOn && each.star:
		case !passesOn:
			sql += " AS " + QuoteName(each.name)
		case !each.star && each.field == "":
		case p.shape.streams():
			output.Result = -1
		default:
			sql = p.hiddenColumn(Column{Field: each.field, Verbatim: true, Whole: each.star})
		}
		if output.Result >= 0 {
			results = append(results, sql)
		}
		if passesOn {
			p.result.Outputs = append(p.result.Outputs, output)
		}
	}
	return p.bounded(cmp.Or(strings.Join(results, ", "), "NULL"))
}

func (p *parser) tables() string {
	sql, isFlowFile := p.table()
	for {
		var words []string
		for p.at("NATURAL", "LEFT", "RIGHT", "FULL", "OUTER", "INNER", "CROSS") {
			words = append(words, p.take().key)
		}
		if words == nil && !p.at("JOIN", ",") {
			break
		}
		words = append(words, p.expect("JOIN", ","))
		right, _ := p.table()
		sql += " " + strings.Join(words, " ") + " " + right
		if p.accept("ON") {
			sql += " ON " + p.condition()
		} else if p.accept("USING") {
			sql += " USING " + p.names()
		}
		sql, p.found.joins, isFlowFile = p.bounded(sql), true, false
	}
	if p.level == 1 {
		p.found.direct = isFlowFile
	}
	return sql
}

func (p *parser) table() (sql string, isFlowFile bool) {
	at, name := p.peek(), ""
	if p.at("(") {
		sql = p.inParentheses(p.query)
	} else {
		name = p.name()
		switch isFlowFile = strings.EqualFold(name, flowFile); {
		case isFlowFile && (p.shape.joins || p.shape.recursive || p.inExpression > 0 && p.shape.subqueriesCopy()):
			sql = copyOfTable
			if p.level == 1 && p.shape.direct {
				sql = Table
			}
		case isFlowFile:
			sql = Table
		case slices.Contains(p.named, strings.ToUpper(name)):
			sql = QuoteName("with " + name)
		default:
			p.failAt(at, "there is no table %.40q; the records are in %s", name, flowFile)
		}
	}
	if name = cmp.Or(p.alias(), name); name == "" {
		return sql, false
	}
	p.found.tables[strings.ToUpper(name)] = true
	if p.at("(") {
		sql, isFlowFile = "(WITH "+Prefix+"renamed"+p.names()+" AS (SELECT * FROM "+sql+") SELECT * FROM "+Prefix+"renamed)", false
	}
	return sql + " AS " + QuoteName(name), isFlowFile
}

// position reads a number that stands for an item of the select list.
func (p *parser) position() (_ item, found bool) {
	at, after := p.peek(), p.ahead(1)
	if at.kind != numberToken || after.kind == symbolToken && !slices.Contains([]string{",", ")", ";"}, after.key) {
		return item{}, false
	}
	p.take()
	p.found.ordersByNumber = true
	var all []item
	for _, each := range p.items {
		switch {
		case !each.star:
			all = append(all, each)
		case p.shape.tables == nil || p.Fields == nil:
			return item{operand: operand{sql: "NULL"}}, true // to be translated again when the fields are known
		case p.level == 1 && p.shape.direct:
			for _, field := range p.Fields {
				all = append(all, item{operand: operand{sql: QuoteName(field)}})
			}
		default:
			p.failAt(at, "name the column; a position cannot be used with this *")
		}
	}
	number, err := strconv.Atoi(at.text)
	if err != nil || number < 1 || number > len(all) {
		p.failAt(at, "the select list has no column %.20s", at.text)
	}
	return all[number-1], true
}

func (p *parser) orderBy() string {
	if !p.accept("ORDER", "BY") {
		return ""
	}
	p.reordersRows()
	p.ordering = true
	return " ORDER BY " + p.list(func() string {
		key, found := p.position()
		if !found {
			key.sql = p.value()
		}
		return p.call("order", key.sql) + p.direction()
	})
}

// direction puts nulls above every value, as Calcite does.
func (p *parser) direction() string {
	direction, nulls := "ASC", "LAST"
	if p.acceptAny("ASC", "DESC") == "DESC" {
		direction, nulls = "DESC", "FIRST"
	}
	if p.accept("NULLS") {
		nulls = p.expect("FIRST", "LAST")
	}
	return " " + direction + " NULLS " + nulls
}

func (p *parser) limit() string {
	count, offset := "", ""
	if p.accept("LIMIT") {
		if count = "-1"; !p.accept("ALL") {
			count = p.count()
		}
		if p.accept(",") {
			offset, count = count, p.count()
		}
	}
	if offset == "" && p.accept("OFFSET") {
		offset = p.count()
		p.acceptAny("ROW", "ROWS")
	}
	if count == "" && p.accept("FETCH") {
		p.expect("FIRST", "NEXT")
		if count = "1"; !p.at("ROW", "ROWS") {
			count = p.count()
		}
		p.expect("ROW", "ROWS")
		p.expect("ONLY")
	}
	if count == "" && offset == "" {
		return ""
	}
	return " LIMIT " + cmp.Or(count, "-1") + " OFFSET " + cmp.Or(offset, "0")
}

func (p *parser) count() string {
	if _, err := strconv.ParseUint(p.peek().text, 10, 63); err != nil || p.peek().kind != numberToken {
		p.expected("a whole number")
	}
	return p.take().text
}
