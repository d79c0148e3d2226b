package query

import (
	"slices"

	"github.com/ncruces/go-sqlite3"

	"github.com/weirflow/weir/runtime/record"
)

// sieve passes the records in which a column is one of some texts. That is the commonest filter,
// and what it drops is never copied into the engine.
type sieve struct {
	// column is nil if all records pass.
	column *column
	texts  []string
}

// The scans that BestIndex offers. The number of one also holds the column.
const (
	scanAll = iota
	scanEqual
	scanAmong
	scanKinds
)

// BestIndex takes over one = or IN. In a query with one table and no subquery, the translation
// leaves those to the engine only for constant text.
func (t table) BestIndex(plan *sqlite3.IndexInfo) error {
	for i, constraint := range plan.Constraint {
		if constraint.Usable && constraint.Op == sqlite3.INDEX_CONSTRAINT_EQ && !t.engine.query.NeedsFields {
			plan.ConstraintUsage[i] = sqlite3.IndexConstraintUsage{ArgvIndex: 1, Omit: true}
			if plan.IdxNum = constraint.Column*scanKinds + scanEqual; plan.In(i, 1) {
				plan.IdxNum = constraint.Column*scanKinds + scanAmong
			}
			break
		}
	}
	return nil
}

func (e *engine) newSieve(scan int, given []sqlite3.Value) (s sieve) {
	switch scan % scanKinds {
	case scanAll:
		return s
	case scanEqual:
		s.texts = []string{given[0].Text()}
	case scanAmong:
		for v, err := given[0].InFirst(); err == nil; v, err = given[0].InNext() {
			s.texts = append(s.texts, v.Text())
		}
		slices.Sort(s.texts)
	}
	s.column = &e.columns[scan/scanKinds]
	return s
}

func (s *sieve) passes(r *record.Record) bool {
	if s.column == nil {
		return true
	}
	v := s.column.in(r)
	if v.Kind() != record.KindString {
		return false
	}
	_, found := slices.BinarySearch(s.texts, v.Text())
	return found
}
