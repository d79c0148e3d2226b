package jolt

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/record"
)

// defaultRule fills in the keys that are missing or null.
type defaultRule struct {
	// names is nil for *. Only a single name adds a key.
	names []string
	// isArray means that the key ended with [].
	isArray  bool
	isNested bool
	inner    []defaultRule
	value    record.Value
}

func compileDefault(s spec) step {
	rules := compileDefaultRules(s, false)
	return func(r *Runner, v record.Value) record.Value {
		if v.IsNull() {
			v = r.container(false)
		} else if v.List() != nil {
			for _, rule := range rules {
				if name := rule.firstNonIndex(); name != nil {
					stop(hostabi.Invalid, "the input is an array, so the default's key %s must be an index or *", record.Quote(*name))
				}
			}
		}
		if v.Kind().IsNested() {
			r.fill(rules, v, 1)
		}
		return v
	}
}

func (rule *defaultRule) firstNonIndex() *string {
	if at := slices.IndexFunc(rule.names, func(name string) bool { return parseIndex(name) < 0 }); at >= 0 {
		return &rule.names[at]
	}
	return nil
}

func compileDefaultRules(s spec, inArray bool) (rules []defaultRule) {
	for _, member := range s.members() {
		key, isArray := strings.CutSuffix(member.key, "[]")
		rule := defaultRule{isArray: isArray, isNested: member.Record() != nil}
		if key != "*" {
			if rule.names = strings.Split(key, "|"); strings.Contains(key, "*") {
				member.refuse("in a default, * must be the whole key")
			}
		}
		if name := rule.firstNonIndex(); inArray && name != nil {
			member.refuse("%s must be an index or *, as it is inside an array", record.Quote(*name))
		} else if inArray {
			member.checkIndex(parseIndex(key))
		}
		if rule.isNested {
			rule.inner = compileDefaultRules(member, isArray)
		} else {
			rule.value = constant(member.Value)
		}
		rules = append(rules, rule)
	}
	breadth := func(rule defaultRule) int { return cmp.Or(len(rule.names), math.MaxInt) }
	slices.SortStableFunc(rules, func(a, b defaultRule) int {
		if order := cmp.Compare(breadth(a), breadth(b)); order != 0 || len(a.names) == 1 {
			return order
		}
		return slices.Compare(a.names, b.names)
	})
	return rules
}

func (r *Runner) fill(rules []defaultRule, v record.Value, depth int) {
	inside := children(v)
	for i := range rules {
		rule := &rules[i]
		r.spend(1 + len(rule.names))
		for at := 0; rule.names == nil && at < inside.Len(); at++ {
			r.fillAt(rule, inside, at, depth)
		}
		for _, name := range rule.names {
			var at int
			if adds := len(rule.names) == 1; v.List() != nil {
				if at = parseIndex(name); adds {
					r.lengthen(inside, at)
				}
			} else if at = r.find(inside, name); at < 0 && adds {
				at = r.add(inside, name, record.Null())
			}
			if at >= 0 && at < inside.Len() {
				r.fillAt(rule, inside, at, depth)
			}
		}
	}
}

func (r *Runner) fillAt(rule *defaultRule, holder *record.Record, at, depth int) {
	r.spend(1)
	v := holder.At(at)
	if v.IsNull() {
		if rule.isNested {
			v = r.container(rule.isArray)
		} else {
			v = r.copy(rule.value, depth+1)
		}
		holder.SetAt(at, v)
	}
	if rule.isNested && v.Kind().IsNested() && rule.isArray == (v.List() != nil) {
		r.fill(rule.inner, v, depth+1)
	}
}
