package jolt

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/record"
)

// removeRule removes what it matches, unless it has rules for the inside.
type removeRule struct {
	glob    glob
	index   int
	removes bool
	inner   []removeRule
}

func compileRemove(s spec) step {
	rules := compileRemoveRules(s)
	return func(r *Runner, v record.Value) record.Value {
		r.remove(rules, v)
		return v
	}
}

func compileRemoveRules(s spec) (rules []removeRule) {
	for _, member := range s.members() {
		rule := removeRule{removes: member.Record() == nil}
		if !rule.removes {
			rule.inner = compileRemoveRules(member)
		} else if member.Kind() != record.KindString || strings.TrimSpace(member.Text()) != "" {
			member.refuse(`expected "" or an object, but found %s`, record.Quote(string(member.AppendJSON(nil))))
		}
		for key := range strings.SplitSeq(member.key, "|") {
			rule.glob, rule.index = member.glob(strings.Split(key, "*")), parseIndex(key)
			rules = append(rules, rule)
		}
	}
	return rules
}

func (r *Runner) remove(rules []removeRule, v record.Value) {
	inside := children(v)
	if inside == nil {
		return
	}
	r.retain(inside, func(at int) bool {
		r.spend(len(rules))
		for i := range rules {
			rule := &rules[i]
			matched := rule.glob.takesAll() || v.List() != nil && rule.index == at || v.List() == nil && r.matches(rule.glob, inside.Name(at))
			if matched && rule.removes {
				return false
			} else if matched {
				r.remove(rule.inner, inside.At(at))
			}
		}
		return true
	})
}

// cardinality makes a value one or many, and then those inside it.
type cardinality struct {
	glob glob
	// wanted is "ONE", "MANY" or empty.
	wanted string
	inner  []cardinality
}

func compileCardinality(s spec) step {
	s.object()
	return new(readCardinality(s)).apply
}

func readCardinality(s spec) (c cardinality) {
	if s.Record() == nil {
		if c.wanted = s.Text(); c.wanted != "ONE" && c.wanted != "MANY" {
			s.refuse(`expected "ONE" or "MANY", but found %s`, record.Quote(c.wanted))
		}
		return c
	}
	for _, member := range s.members() {
		rule := readCardinality(member)
		if member.key != "@" {
			rule.glob = member.glob(strings.Split(member.key, "*"))
			c.inner = append(c.inner, rule)
		} else if c.wanted = rule.wanted; member.Record() != nil {
			member.refuse(`@ needs "ONE" or "MANY", not an object`)
		}
	}
	slices.SortStableFunc(c.inner, func(a, b cardinality) int {
		if order := min(len(a.glob), 2) - min(len(b.glob), 2); order != 0 { // literals first
			return order
		}
		return bySpecificity(a.glob.String(), b.glob.String())
	})
	return c
}

func (c *cardinality) apply(r *Runner, v record.Value) record.Value {
	switch list := v.List(); {
	case c.wanted == "MANY" && v.IsNull():
		v = r.list()
	case c.wanted == "MANY" && list == nil:
		v = r.list(v)
	case c.wanted == "ONE" && list != nil:
		if v = record.Null(); list.Len() > 0 {
			v = list.At(0)
		}
	}
	inside := children(v)
	if inside == nil || len(c.inner) == 0 {
		return v
	}
	// As in Jolt, a member that is wrapped in an array moves to the end.
	moved := r.Arena.Record()
	r.retain(inside, func(at int) bool {
		key, old := keyAt(v, at), inside.At(at)
		i := slices.IndexFunc(c.inner, func(rule cardinality) bool { return r.matches(rule.glob, key) })
		if i < 0 {
			return true
		}
		changed := c.inner[i].apply(r, old)
		if v.List() == nil && !old.IsNull() && old.List() == nil && changed.List() != nil {
			moved.Append(key, changed)
			return false
		}
		inside.SetAt(at, changed)
		return true
	})
	for name, value := range moved.All() {
		inside.Append(name, value)
	}
	return v
}

// sortKeys orders every object's keys, with those that start with ~ first.
func sortKeys(r *Runner, v record.Value) record.Value {
	inside := children(v)
	if inside == nil {
		return v
	}
	type member struct {
		name  string
		value record.Value
	}
	r.spend(1 + inside.Len())
	for i := range inside.Len() {
		sortKeys(r, inside.At(i))
	}
	if v.List() != nil {
		return v
	}
	members := make([]member, 0, inside.Len())
	for name, value := range inside.All() {
		members = append(members, member{name, value})
	}
	slices.SortStableFunc(members, func(a, b member) int {
		r.spend(1)
		if first := strings.HasPrefix(a.name, "~"); first == strings.HasPrefix(b.name, "~") {
			return strings.Compare(a.name, b.name)
		} else if first {
			return -1
		}
		return 1
	})
	for i, m := range members {
		inside.Rename(i, m.name)
		inside.SetAt(i, m.value)
	}
	delete(r.indexes, inside)
	return v
}
