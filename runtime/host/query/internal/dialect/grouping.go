package dialect

import (
	"slices"
	"strings"
)

// grouping is what one SELECT says about its groups. The engine would give a column that is not
// grouped the value of any one row, so that is refused here.
type grouping struct {
	// active is set by GROUP BY, HAVING or an aggregate.
	active bool
	// mentioned collects the names of columns outside aggregates.
	mentioned []string
	// keys are the names that are keys, and within are those in keys that are computed.
	keys, within []string
}

// mentions gives the names that were collected since the last time.
func (g *grouping) mentions() (names []string) {
	names, g.mentioned = g.mentioned, nil
	return names
}

func (p *parser) groupingKey() string {
	p.grouping.mentions()
	key, byPosition := p.position()
	if byPosition {
		key.sql = "coalesce(" + key.sql + ", NULL)" // a bare number would be taken for a position again
	} else {
		key = item{operand: p.asValue(p.expression()), columns: p.grouping.mentions()}
	}
	if key.field != "" {
		p.grouping.keys = append(p.grouping.keys, key.field)
	}
	p.grouping.within = append(p.grouping.within, key.columns...)
	for _, each := range p.items {
		if each.aliased && strings.EqualFold(each.name, key.field) {
			p.grouping.within = append(p.grouping.within, each.columns...)
		}
	}
	return key.sql
}

// having lets an alias hide any column but a key, since the other columns have no one value.
func (p *parser) having(at token, items []item) string {
	p.groups()
	p.grouping.mentions()
	keys := foldedSet(p.grouping.keys)
	p.items = slices.DeleteFunc(slices.Clone(items), func(each item) bool { return keys[strings.ToUpper(each.name)] })
	p.ordering = true
	sql := p.condition()
	p.items, p.ordering = items, false
	p.checkMentions(at)
	return sql
}

// checksGroups leaves alone a subquery, whose columns may be those of the query around it.
func (p *parser) checksGroups() bool {
	return p.grouping.active && p.inExpression == 0 && p.shape.tables != nil
}

const ungrouped = "the column %.100q must be in GROUP BY, or inside an aggregate such as MAX"

// checkMentions checks the clause that was read last.
func (p *parser) checkMentions(at token) {
	within := foldedSet(slices.Concat(p.grouping.keys, p.grouping.within))
	for _, name := range p.grouping.mentions() {
		if p.checksGroups() && !within[strings.ToUpper(name)] {
			p.failAt(at, ungrouped, name)
		}
	}
}

func (p *parser) checkGrouping(items []item) {
	if !p.checksGroups() {
		return
	}
	keys, within := foldedSet(p.grouping.keys), foldedSet(slices.Concat(p.grouping.keys, p.grouping.within))
	for _, each := range items {
		if each.star {
			p.failAt(each.at, "* cannot stand beside GROUP BY or an aggregate; name the columns")
		}
		allowed := within
		if each.field != "" {
			allowed = keys
		}
		for _, name := range each.columns {
			if !allowed[strings.ToUpper(name)] && (!each.aliased || !keys[strings.ToUpper(each.name)]) {
				p.failAt(each.at, ungrouped, name)
			}
		}
	}
}

func foldedSet(names []string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[strings.ToUpper(name)] = true
	}
	return set
}
