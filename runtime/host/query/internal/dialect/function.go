package dialect

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/runtime/expr"
)

// own is a function that the engine has.
type own struct {
	least, most int
	// name is the engine's, if it differs.
	name string
	// before and after name the caller's functions that convert each argument and the result.
	before, after string
	// aggregate is set if it combines rows, and window if it needs OVER.
	aggregate, window bool
}

const (
	many = 100
	// maxScale is the most places that a number can be rounded to.
	maxScale = 1000
)

// keepsScale has the functions whose result has as many decimal places as their arguments.
var keepsScale = setOf("SUM MIN MAX COALESCE IFNULL NVL NULLIF ABS LEAST GREATEST LAG LEAD FIRST_VALUE LAST_VALUE NTH_VALUE")

var (
	ofOneNumber  = own{least: 1, most: 1, before: "double"}
	ofTwoNumbers = own{least: 2, most: 2, before: "double"}
	joinsText    = own{least: 1, most: 2, name: "group_concat", before: "cast_text", aggregate: true}
	extreme      = own{least: 1, most: 1, before: "ranked", after: "unranked", aggregate: true}
	ranking      = own{window: true}
)

var engineFunctions = map[string]own{
	"COUNT": {least: 1, most: 1, aggregate: true},
	"SUM":   {least: 1, most: 1, name: Prefix + "sum", aggregate: true},
	"AVG":   {least: 1, most: 1, name: Prefix + "avg", aggregate: true},
	"MIN":   extreme, "MAX": extreme, "LISTAGG": joinsText, "STRING_AGG": joinsText,

	"ROW_NUMBER": ranking, "RANK": ranking, "DENSE_RANK": ranking, "PERCENT_RANK": ranking, "CUME_DIST": ranking,
	"NTILE": {least: 1, most: 1, window: true}, "NTH_VALUE": {least: 2, most: 2, window: true},
	"LAG": {least: 1, most: 3, window: true}, "LEAD": {least: 1, most: 3, window: true},
	"FIRST_VALUE": {least: 1, most: 1, window: true}, "LAST_VALUE": {least: 1, most: 1, window: true},

	"COALESCE": {least: 2, most: many}, "IFNULL": {least: 2, most: 2}, "NVL": {least: 2, most: 2, name: "ifnull"},

	"PI": {}, "POWER": ofTwoNumbers, "ATAN2": ofTwoNumbers, "SQRT": ofOneNumber, "EXP": ofOneNumber, "LN": ofOneNumber,
	"LOG10": ofOneNumber, "SIGN": ofOneNumber, "SIN": ofOneNumber, "COS": ofOneNumber, "TAN": ofOneNumber,
	"ASIN": ofOneNumber, "ACOS": ofOneNumber, "ATAN": ofOneNumber, "DEGREES": ofOneNumber, "RADIANS": ofOneNumber,
}

var (
	units = []string{"YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND"}
	// parts has the functions that are short for EXTRACT, and the part that each gives.
	parts = map[string]string{
		"YEAR": "YEAR", "QUARTER": "QUARTER", "MONTH": "MONTH", "WEEK": "WEEK", "DAYOFMONTH": "DAY", "DAYOFWEEK": "DOW",
		"DAYOFYEAR": "DOY", "HOUR": "HOUR", "MINUTE": "MINUTE", "SECOND": "SECOND",
	}
	types = map[string]string{
		"VARCHAR": "text", "CHAR": "text", "CHARACTER": "text", "BOOLEAN": "boolean", "DECIMAL": "decimal", "NUMERIC": "decimal",
		"TINYINT": "integer", "SMALLINT": "integer", "INT": "integer", "INTEGER": "integer", "BIGINT": "integer",
		"REAL": "double", "FLOAT": "double", "DOUBLE": "double", "DATE": "date", "TIME": "time", "TIMESTAMP": "timestamp",
	}
)

func (p *parser) unit() string { return p.expect(units...) }

func (p *parser) function() operand {
	at := p.take()
	name := strings.ToUpper(at.text)
	p.expect("(")
	if native, found := engineFunctions[name]; found {
		return p.engineFunction(at, native)
	}
	var result operand
	if name == "CAST" {
		result = p.cast()
	} else if result.sql = p.specialForm(name); result.sql == "" {
		result = p.providedFunction(at, name)
	}
	p.expect(")")
	return result
}

// specialForm reads arguments that are set apart by words. It gives "" for any other function.
func (p *parser) specialForm(name string) string {
	switch name {
	case "EXTRACT":
		part := p.expect(append([]string{"DOW", "DOY", "EPOCH"}, units...)...)
		p.expect("FROM")
		return p.call(name, quoteText(part), p.value())
	case "TIMESTAMPADD", "TIMESTAMPDIFF":
		unit := p.unit()
		p.expect(",")
		first := p.value()
		p.expect(",")
		return p.call(name, quoteText(unit), first, p.value())
	case "POSITION":
		sought := p.term()
		p.expect("IN", ",")
		return p.call(name, sought, p.value())
	case "SUBSTRING", "SUBSTR":
		arguments := []string{p.value()}
		p.expect("FROM", ",")
		arguments = append(arguments, p.value())
		if p.acceptAny("FOR", ",") != "" {
			arguments = append(arguments, p.value())
		}
		return p.call("substring", arguments...)
	case "TRIM":
		return p.trim()
	}
	if parts[name] != "" {
		return p.call("extract", quoteText(parts[name]), p.value())
	}
	return ""
}

func (p *parser) cast() operand {
	value := p.asValue(p.expression())
	p.expect("AS")
	kind := types[p.peek().key]
	if kind == "" {
		p.expected("a type such as VARCHAR, INTEGER, DECIMAL, DOUBLE, BOOLEAN, DATE or TIMESTAMP")
	}
	p.take()
	p.acceptAny("PRECISION", "VARYING")
	arguments, result := []string{value.sql}, operand{decimal: kind == "decimal"}
	if kind == "text" {
		arguments[0] = p.shown(value)
	}
	if p.at("(") {
		sizes := strings.Trim(p.inParentheses(func() string { return p.list(p.count) }), "()")
		if kind == "text" || kind == "decimal" {
			arguments = append(arguments, sizes)
		}
		if _, scale, found := strings.Cut(sizes, ", "); found && result.decimal {
			places, _ := strconv.Atoi(scale)
			result.scale = min(places, maxScale)
		}
	}
	result.sql = p.call("cast_"+kind, arguments...)
	return result
}

func (p *parser) trim() string {
	side := p.acceptAny("BOTH", "LEADING", "TRAILING")
	name := map[string]string{"LEADING": "l", "TRAILING": "r"}[side] + "trim"
	if p.accept("FROM") {
		return p.call(name, p.value())
	}
	first := p.value()
	if p.accept("FROM") {
		return p.call(name, p.value(), first)
	}
	return p.call(name, first)
}

func (p *parser) arguments(at token, least, most int) (arguments []operand) {
	for more := !p.at(")"); more && len(arguments) <= most; more = p.accept(",") {
		arguments = append(arguments, p.asValue(p.expression()))
	}
	switch name := strings.ToUpper(at.text); {
	case len(arguments) >= least && len(arguments) <= most:
	case least == most:
		p.failAt(at, "the number of arguments of %s must be %d", name, least)
	default:
		p.failAt(at, "the number of arguments of %s must be from %d to %d", name, least, most)
	}
	return arguments
}

func (p *parser) providedFunction(at token, name string) operand {
	signature, found := p.Functions[name]
	if !found {
		known := slices.Concat(slices.Collect(maps.Keys(p.Functions)), slices.Collect(maps.Keys(engineFunctions)),
			slices.Collect(maps.Keys(parts)), []string{"CAST", "EXTRACT", "POSITION", "SUBSTRING", "TIMESTAMPADD", "TIMESTAMPDIFF", "TRIM"})
		p.failAt(at, "unknown function %.40q%s", at.text, expr.Suggestion(name, slices.Values(known)))
	}
	var arguments []string
	scale := 0
	for i, argument := range p.arguments(at, signature.Least, signature.Most) {
		if text := argument.literal; i == 1 && signature.CheckSecond != nil && text != nil && !text.inserted {
			p.Checkpoint()
			if err := signature.CheckSecond(text.text); err != nil {
				p.failAt(*text, "in the second argument of %s: %v", name, err)
			}
		}
		if text := argument.literal; text != nil && strings.HasPrefix(name, "RPATH") && strings.Contains(text.text, "divide") {
			p.result.Divides = true
		}
		if keepsScale[name] {
			scale = max(scale, argument.scale)
		} else if name == "CONCAT" {
			argument.sql = p.shown(argument)
		}
		arguments = append(arguments, argument.sql)
	}
	return operand{sql: p.call(name, arguments...), condition: signature.Condition, scale: scale}
}

func (p *parser) engineFunction(at token, native own) operand {
	name, quantifier, scale := native.name, "", 0
	if name == "" {
		name = strings.ToLower(at.text)
	}
	ordering, mentioned := p.ordering, p.grouping.mentioned
	if native.aggregate {
		// The argument of an aggregate sees columns, not the aliases of results.
		p.ordering = false
		if p.acceptAny("DISTINCT", "ALL") == "DISTINCT" {
			quantifier = "DISTINCT "
		}
	}
	var arguments []string
	if name != "count" || !p.accept("*") {
		for _, argument := range p.arguments(at, native.least, native.most) {
			if keepsScale[strings.ToUpper(at.text)] {
				scale = max(scale, argument.scale)
			} else if native == joinsText {
				argument.sql = p.shown(argument)
			}
			if native.before != "" {
				argument.sql = p.call(native.before, argument.sql)
			}
			arguments = append(arguments, argument.sql)
		}
	}
	p.expect(")")
	sql := name + "(" + quantifier + strings.Join(arguments, ", ") + ")"
	if native.aggregate || native.window {
		sql += p.over(native)
		p.grouping.mentioned = mentioned
	}
	if p.ordering = ordering; native.after != "" {
		sql = p.call(native.after, sql)
	}
	return operand{sql: p.bounded(sql), scale: scale}
}

func (p *parser) over(native own) (sql string) {
	if native.aggregate && p.accept("FILTER", "(", "WHERE") {
		sql = " FILTER (WHERE " + p.condition() + ")"
		p.expect(")")
	}
	if !native.window && !p.at("OVER") {
		p.groups()
		return sql
	}
	p.expect("OVER")
	p.reordersRows()
	if p.at("(") {
		return sql + " OVER " + p.inParentheses(p.window)
	}
	return sql + " OVER " + QuoteName(p.name())
}

func (p *parser) window() (sql string) {
	if p.accept("PARTITION", "BY") {
		sql = "PARTITION BY " + p.values()
	}
	var keys, directions []string
	for more := p.accept("ORDER", "BY"); more; more = p.accept(",") {
		keys, directions = append(keys, p.bounded(p.value())), append(directions, p.direction())
	}
	frame, key := p.acceptAny("ROWS", "RANGE"), "order"
	for isRange := frame == "RANGE"; frame != "" && !p.at(")"); {
		if p.peek().kind == numberToken {
			frame += " " + p.count()
			if isRange { // the engine subtracts from the key
				key = "double"
			}
			continue
		}
		frame += " " + p.expect("BETWEEN", "UNBOUNDED", "PRECEDING", "FOLLOWING", "CURRENT", "ROW", "AND")
	}
	for i := range keys {
		keys[i] = p.call(key, keys[i]) + directions[i]
	}
	if keys != nil {
		sql += " ORDER BY " + strings.Join(keys, ", ")
	}
	return sql + " " + frame
}
