package dialect

import (
	"slices"
	"strconv"
	"strings"
)

// parser reads tokens and returns the engine's SQL for them.
type parser struct {
	Options
	source string
	tokens []token
	next   int
	depth  int
	copied int

	// shape is what an earlier pass found, and found is what this one has so far.
	shape  *shape
	found  shape
	result Query

	// level is 1 in the outermost SELECT and more in those inside it.
	level int
	// inExpression counts the subqueries that may run once for each row.
	inExpression int
	// named has the tables that WITH defines.
	named []string
	// items is the select list while ORDER BY, GROUP BY or HAVING may refer to it.
	items []item
	// ordering is set within ORDER BY, where an alias hides a column.
	ordering bool
	grouping grouping
	columns  map[Column]string
}

// reserved words end an expression, so they are no alias or name unless they are quoted.
var reserved = setOf(`ALL AND AS ASC BETWEEN BY CASE CROSS DESC DISTINCT ELSE END ESCAPE EXCEPT FETCH FROM FULL GROUP HAVING
	IN INNER INTERSECT INTO IS JOIN LEFT LIKE LIMIT NATURAL NOT OFFSET ON OR ORDER RIGHT SELECT THEN UNION USING WHEN WHERE WINDOW`)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func (p *parser) ahead(distance int) token { return p.tokens[min(p.next+distance, len(p.tokens)-1)] }
func (p *parser) peek() token              { return p.ahead(0) }
func (p *parser) at(keys ...string) bool   { return slices.Contains(keys, p.peek().key) }

func (p *parser) take() token {
	taken := p.peek()
	p.next++
	return taken
}

// accept takes a run of words or symbols if all of it is next.
func (p *parser) accept(keys ...string) bool {
	for i, key := range keys {
		if p.ahead(i).key != key {
			return false
		}
	}
	p.next += len(keys)
	return true
}

// acceptAny takes one of the words or symbols and returns it, or returns "".
func (p *parser) acceptAny(keys ...string) string {
	if p.at(keys...) {
		return p.take().key
	}
	return ""
}

func (p *parser) expect(keys ...string) string {
	if !p.at(keys...) {
		p.expected(strings.Join(keys, " or "))
	}
	return p.take().key
}

func (p *parser) failAt(at token, format string, values ...any) {
	failAfter(p.source[:at.offset], format, values...)
}

func (p *parser) expected(what string) {
	if p.peek().kind == endToken {
		p.failAt(p.peek(), "expected %s, but the query ends", what)
	}
	p.failAt(p.peek(), "expected %s, not %.40q", what, p.peek().text)
}

func isName(t token) bool {
	return t.kind == quotedNameToken || t.kind == wordToken && !reserved[t.key]
}

func (p *parser) name() string {
	if !isName(p.peek()) {
		p.expected("a name")
	}
	return p.take().text
}

// alias gives "" if there is none.
func (p *parser) alias() string {
	if p.accept("AS") || isName(p.peek()) {
		return p.name()
	}
	return ""
}

func (p *parser) list(element func() string) string {
	elements := []string{element()}
	for size := 0; p.accept(","); {
		elements = append(elements, element())
		size += len(elements[len(elements)-1])
		p.checkSize(size)
	}
	return strings.Join(elements, ", ")
}

func (p *parser) inParentheses(inner func() string) string {
	p.expect("(")
	sql := inner()
	p.expect(")")
	return "(" + sql + ")"
}

func (p *parser) names() string {
	return p.inParentheses(func() string { return p.list(func() string { return QuoteName(p.name()) }) })
}

func (p *parser) descend() (ascend func()) {
	if p.depth++; p.depth > maxDepth {
		p.failAt(p.peek(), "the query is nested more than %d levels deep", maxDepth)
	}
	return func() { p.depth-- }
}

// checkSize guards against the growth that comes of writing an operand or an alias more than once.
func (p *parser) checkSize(size int) {
	if size > maxTranslatedBytes {
		p.failAt(p.peek(), "the query is too complex")
	}
}

// bounded also counts what was copied, since a long chain of operators copies its start many times.
func (p *parser) bounded(sql string) string {
	p.copied += len(sql)
	p.checkSize(max(len(sql), p.copied/32))
	return sql
}

// hiddenColumn names a column by number, since the engine cannot tell "id" from "ID".
func (p *parser) hiddenColumn(column Column) string {
	if p.columns == nil {
		p.columns = map[Column]string{}
	}
	if p.columns[column] == "" {
		name := Prefix + strconv.Itoa(len(p.columns))
		p.columns[column] = name
		column.Name = name
		p.result.Columns = append(p.result.Columns, column)
		return name
	}
	return p.columns[column]
}
