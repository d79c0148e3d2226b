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
	return key.sql
}

// checkGrouping leaves alone a subquery, whose columns may be those of the query around it.
func (p *parser) checkGrouping(items []item) {
	if !p.grouping.active || p.inExpression > 0 || p.shape.tables == nil {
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
				p.failAt(each.at, "the column %.100q must be in GROUP BY, or inside an aggregate such as MAX", name)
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
