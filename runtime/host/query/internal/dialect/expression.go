package dialect

import (
	"strconv"
	"strings"
)

// operand is a translated expression.
type operand struct {
	sql string
	// condition is set if the SQL gives the engine's 1 or 0, which is not yet a boolean value.
	condition bool
	// name is the default name of its output, and field is set if it is no more than a column.
	name, field string
	// qualified is set for a column with its table's name.
	qualified bool
	// decimal is set for a cast to DECIMAL, whose value may be spelt as an integer.
	decimal bool
	// scale is how many decimal places a cast has given the value. The engine's doubles do not keep them.
	scale int
	// literal is the token of a constant text.
	literal *token
	// unit is set for an interval, whose SQL gives the count.
	unit string
}

func test(sql string) operand { return operand{sql: sql, condition: true} }

// call uses one of the caller's functions.
func (p *parser) call(name string, arguments ...string) string {
	return p.bounded(Prefix + strings.ToLower(name) + "(" + strings.Join(arguments, ", ") + ")")
}

func (p *parser) asValue(o operand) operand {
	if o.unit != "" {
		p.failAt(p.peek(), "an interval can only be added to a time or taken from it")
	}
	if o.condition {
		return operand{sql: p.call("boolean", o.sql)}
	}
	return o
}

// shown is asValue for what may become text, so that a decimal has all its places.
func (p *parser) shown(o operand) string {
	if o.scale > 0 {
		return p.call("shown", o.sql, strconv.Itoa(o.scale))
	}
	return p.asValue(o).sql
}

func (p *parser) asCondition(o operand) string {
	if o.condition {
		return o.sql
	}
	return p.call("truth", p.asValue(o).sql)
}

func (p *parser) value() string     { return p.asValue(p.expression()).sql }
func (p *parser) values() string    { return p.list(p.value) }
func (p *parser) condition() string { return p.asCondition(p.expression()) }

// term is a value that holds no comparison.
func (p *parser) term() string { return p.asValue(p.sum()).sql }

func (p *parser) expression() operand {
	defer p.descend()()
	return p.chain("OR", func() operand { return p.chain("AND", p.negation) })
}

func (p *parser) chain(operator string, next func() operand) operand {
	first := next()
	if !p.at(operator) {
		return first
	}
	conditions := []string{p.asCondition(first)}
	for p.accept(operator) {
		conditions = append(conditions, p.bounded(p.asCondition(next())))
	}
	return test(p.bounded("(" + strings.Join(conditions, " "+operator+" ") + ")"))
}

func (p *parser) negation() operand {
	if !p.accept("NOT") {
		return p.comparison()
	}
	defer p.descend()()
	return negated(true, p.asCondition(p.negation()))
}

func negated(negate bool, condition string) operand {
	if negate {
		return test("(NOT " + condition + ")")
	}
	return test(condition)
}

func (p *parser) comparison() operand {
	left := p.sum()
	for {
		if operator := p.acceptAny("=", "<>", "!=", "<", "<=", ">", ">="); operator != "" {
			left = test(p.compare(left, operator, p.sum()))
			continue
		}
		if p.accept("IS") {
			left = negated(p.accept("NOT"), p.is(left))
			continue
		}
		negate := p.accept("NOT")
		if !negate && !p.at("IN", "BETWEEN", "LIKE", "ILIKE") {
			return left
		}
		subject := p.asValue(left)
		switch operator := p.expect("IN", "BETWEEN", "LIKE", "ILIKE"); operator {
		case "IN":
			left = negated(negate, p.in(subject))
		case "BETWEEN":
			low := p.compare(subject, ">=", p.sum())
			p.expect("AND")
			left = negated(negate, "("+low+" AND "+p.compare(subject, "<=", p.sum())+")")
		default:
			pattern, escape := p.term(), "''"
			if p.accept("ESCAPE") {
				escape = p.term()
			}
			left = negated(negate, p.call(operator, subject.sql, pattern, escape))
		}
	}
}

// onlyText reports whether an operand is text that no number, boolean or time can equal.
func onlyText(o operand) bool {
	if o.literal == nil {
		return false
	}
	text := strings.ToLower(strings.TrimSpace(o.literal.text))
	return text == "" || text[0] >= 'a' && text != "true" && text != "false"
}

// mixes reports whether two operands are columns in which text may meet a number.
func (p *parser) mixes(a, b operand) bool {
	var x, y Holding
	for i, field := range p.Fields {
		if strings.EqualFold(field, a.field) {
			x = p.Holds[i]
		}
		if strings.EqualFold(field, b.field) {
			y = p.Holds[i]
		}
	}
	return x.Text && y.Numbers || x.Numbers && y.Text
}

// compare leaves equality to the engine where no conversion can matter, and in joins, for which
// it can then build an index.
func (p *parser) compare(left operand, operator string, right operand) string {
	left, right = p.asValue(left), p.asValue(right)
	switch {
	case operator != "=" && operator != "<>" && operator != "!=":
		return "(" + p.call("compare", left.sql, right.sql) + " " + operator + " 0)"
	case onlyText(left) || onlyText(right) || left.qualified && right.qualified && !p.mixes(left, right):
		return p.bounded("(" + left.sql + " " + operator + " " + right.sql + ")")
	default:
		return negated(operator != "=", p.call("among", left.sql, right.sql)).sql
	}
}

func (p *parser) is(subject operand) string {
	if p.accept("DISTINCT", "FROM") {
		return p.call("distinct", p.asValue(subject).sql, p.term())
	}
	what := p.expect("NULL", "UNKNOWN", "TRUE", "FALSE")
	if what == "TRUE" || what == "FALSE" {
		return p.bounded("(" + p.asCondition(subject) + " IS " + map[string]string{"TRUE": "1", "FALSE": "0"}[what] + ")")
	}
	return p.bounded("(" + p.asValue(subject).sql + " IS NULL)")
}

func (p *parser) in(subject operand) string {
	p.expect("(")
	if p.atQuery() {
		sql, items := p.subquery()
		if len(items) == 1 && p.mixes(subject, items[0].operand) {
			const name = Prefix + "choices"
			subject.sql = p.call("numeric", subject.sql)
			sql = "(WITH " + name + "(v) AS " + sql + " SELECT " + p.call("numeric", "v") + " FROM " + name + ")"
		}
		return "(" + subject.sql + " IN " + sql + ")"
	}
	var texts, others []string
	for more := true; more; more = p.accept(",") {
		if each := p.asValue(p.expression()); onlyText(each) {
			texts = append(texts, each.sql)
		} else {
			others = append(others, p.bounded(each.sql))
		}
	}
	p.expect(")")
	tests := []string{subject.sql + " IN (" + strings.Join(texts, ", ") + ")"}
	for len(others) > 0 {
		const mostArguments = 100
		count := min(len(others), mostArguments)
		tests, others = append(tests, p.call("among", subject.sql, strings.Join(others[:count], ", "))), others[count:]
	}
	return p.bounded("(" + strings.Join(tests, " OR ") + ")")
}

// subquery is called after its opening parenthesis.
func (p *parser) subquery() (string, []item) {
	p.inExpression++
	sql, items := p.queryAndItems()
	p.inExpression--
	p.expect(")")
	return "(" + sql + ")", items
}

// scalar is a subquery that stands for a value. The engine alone would take the first of several rows.
func (p *parser) scalar() operand {
	const name = Prefix + "subquery"
	at := p.peek()
	sql, items := p.subquery()
	if len(items) > 1 {
		p.failAt(at, "a subquery that stands for a value must have one column")
	}
	result := operand{sql: p.bounded("(WITH " + name + "(v) AS " + sql + " SELECT CASE WHEN " + p.call("single", "count(*)") +
		" THEN v END FROM (SELECT v FROM " + name + " LIMIT 2))")}
	if len(items) == 1 {
		result.scale = items[0].scale
	}
	return result
}

var arithmetic = map[string]string{"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "mod", "||": "concat"}

func (p *parser) sum() operand {
	left := p.product()
	for p.at("+", "-", "||") {
		operator := p.take().key
		right := p.product()
		if operator == "+" && left.unit != "" {
			left, right = right, left
		}
		if operator == "||" {
			left = operand{sql: p.call(arithmetic[operator], p.shown(left), p.shown(right))}
			continue
		} else if right.unit == "" {
			left = operand{sql: p.call(arithmetic[operator], p.asValue(left).sql, p.asValue(right).sql), scale: max(left.scale, right.scale)}
			continue
		}
		count := p.call(arithmetic[operator], "0", right.sql)
		left = operand{sql: p.call("timestampadd", quoteText(right.unit), count, p.asValue(left).sql)}
	}
	return left
}

func (p *parser) product() operand {
	left := p.signed()
	for p.at("*", "/", "%") {
		operator := p.take().key
		a, b := p.asValue(left), p.asValue(p.signed())
		if operator == "/" {
			p.result.Divides = true
			if a.decimal || b.decimal {
				a.sql = p.call("cast_decimal", a.sql)
			}
		}
		left = operand{sql: p.call(arithmetic[operator], a.sql, b.sql)}
		if operator == "*" {
			left.scale = min(a.scale+b.scale, maxScale)
		}
	}
	return left
}

func (p *parser) signed() operand {
	if sign := p.acceptAny("-", "+"); sign != "" {
		defer p.descend()()
		value := p.asValue(p.signed())
		return operand{sql: p.call(arithmetic[sign], "0", value.sql), scale: value.scale}
	}
	whole := p.primary()
	for {
		switch {
		case p.accept("."):
			name := p.name()
			whole = operand{sql: p.call("item", p.asValue(whole).sql, quoteText(name)), name: name}
		case p.accept("["):
			whole = operand{sql: p.call("item", p.asValue(whole).sql, p.value())}
			p.expect("]")
		default:
			return whole
		}
	}
}

func (p *parser) primary() operand {
	first, second := p.peek(), p.ahead(1)
	switch {
	case first.kind == textToken:
		p.take()
		return operand{sql: quoteText(first.text), literal: &first}
	case first.kind == numberToken:
		p.take()
		if whole, err := strconv.ParseInt(first.text, 10, 64); err == nil {
			return operand{sql: "(" + strconv.FormatInt(whole, 10) + ")"}
		}
		return operand{sql: p.call("number", quoteText(first.text))}
	case p.accept("NULL"):
		return operand{sql: "NULL"}
	case p.accept("TRUE"):
		return test("1")
	case p.accept("FALSE"):
		return test("0")
	case p.accept("EXISTS", "("):
		sql, _ := p.subquery()
		return test("EXISTS " + sql)
	case p.accept("CASE"):
		return p.choice()
	case p.accept("("):
		if p.atQuery() {
			return p.scalar()
		}
		inner := p.expression()
		p.expect(")")
		return inner
	case p.at("DATE", "TIME", "TIMESTAMP") && second.kind == textToken:
		p.next += 2
		return operand{sql: p.call("cast_"+first.key, quoteText(second.text))}
	case p.at("INTERVAL") && (second.kind == textToken || second.kind == numberToken):
		p.next += 2
		return operand{sql: quoteText(second.text), unit: p.unit()}
	case p.at("CURRENT_TIMESTAMP", "LOCALTIMESTAMP", "CURRENT_DATE", "CURRENT_TIME", "LOCALTIME"):
		p.take()
		p.accept("(", ")")
		kind := strings.TrimPrefix(strings.TrimPrefix(first.key, "CURRENT_"), "LOCAL")
		return operand{sql: p.call("cast_"+kind, p.call("now")), name: first.key}
	case second.key == "(" && (isName(first) || p.at("LEFT", "RIGHT")):
		return p.function()
	case isName(first):
		return p.column()
	}
	p.expected("a value (put a name that is also a keyword in double quotes)")
	return operand{}
}

func (p *parser) column() operand {
	table, name := "", p.name()
	if p.at(".") && isName(p.ahead(1)) && p.shape.tables[strings.ToUpper(name)] {
		table, name = QuoteName(name)+p.take().key, p.name()
	}
	p.found.qualifies = p.found.qualifies || p.at(".")
	for _, each := range p.items {
		if table != "" || each.star || !strings.EqualFold(each.name, name) {
			continue
		}
		if p.ordering {
			return operand{sql: each.sql}
		}
		// In GROUP BY a column hides an alias, and only the records tell if there is one.
		p.found.usesAlias = p.found.usesAlias || each.aliased
	}
	p.grouping.mentioned = append(p.grouping.mentioned, name)
	sql := table + QuoteName(name)
	if !p.shape.needsFields() {
		sql = p.hiddenColumn(Column{Field: name})
	}
	return operand{sql: sql, name: name, field: name, qualified: table != "" && p.shape.needsFields()}
}

func (p *parser) choice() operand {
	var subject *operand
	if !p.at("WHEN") {
		given := p.expression()
		subject = &given
	}
	sql, scale := "CASE", 0
	branch := func() string {
		value := p.asValue(p.expression())
		scale = max(scale, value.scale)
		return value.sql
	}
	for p.expect("WHEN"); ; {
		var when string
		if subject == nil {
			when = p.condition()
		} else {
			for more := true; more; more = p.accept(",") {
				when = p.bounded(when + p.compare(*subject, "=", p.expression()) + " OR ")
			}
			when += "0"
		}
		p.expect("THEN")
		sql = p.bounded(sql + " WHEN " + when + " THEN " + branch())
		if !p.accept("WHEN") {
			break
		}
	}
	if p.accept("ELSE") {
		sql += " ELSE " + branch()
	}
	p.expect("END")
	return operand{sql: sql + " END", scale: scale}
}
