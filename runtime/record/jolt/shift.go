package jolt

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/record"
)

// shiftRule is one key of a shift, with where its value goes or the rules inside it.
type shiftRule struct {
	// One of these says what the key matches, or which value it brings.
	glob     glob
	template *template
	lookup   *lookup
	keyOf    *reference
	constant *string

	targets []path
	inner   *shiftRules
}

type shiftRules struct {
	// always are the @, $ and # keys, which do not depend on a match.
	always, literals, computed []*shiftRule
	byName                     map[string]*shiftRule
	// overlap means that a computed key might match what a literal one does.
	// The input's order then decides, and otherwise the literals go first.
	overlap bool
}

func compileShift(s spec) step {
	rules := compileShiftRules(s)
	return func(r *Runner, v record.Value) record.Value {
		r.values, r.bytes = 0, 0 // nothing of the earlier result is kept
		out := shifter{r, r.Arena.Record()}
		out.root.Append("", record.Null())
		out.walk(rules, v)
		return out.root.At(0)
	}
}

func compileShiftRules(s spec) *shiftRules {
	rules := &shiftRules{byName: map[string]*shiftRule{}}
	for _, member := range s.members() {
		var body shiftRule
		if member.Record() != nil {
			body.inner = compileShiftRules(member)
		} else {
			body.targets = compileTargets(member)
		}
		for _, key := range splitUnescaped(member.key, "|") {
			rules.add(member, key, body)
		}
	}
	if s.Record().Len() == 0 {
		s.refuse("a shift needs at least one key in each object")
	}
	slices.SortStableFunc(rules.computed, func(a, b *shiftRule) int {
		switch {
		case a.template != nil && b.template != nil:
			return bySpecificity(a.template.String(), b.template.String())
		case a.template != nil:
			return -1
		case b.template != nil:
			return 1
		}
		return bySpecificity(a.glob.String(), b.glob.String())
	})
	rules.overlap = rules.mayOverlap()
	return rules
}

func (rules *shiftRules) mayOverlap() bool {
	const mostComparisons = 1 << 20 // past this, assuming so costs only the order
	if len(rules.computed)*len(rules.literals) > mostComparisons {
		return true
	}
	return slices.ContainsFunc(rules.computed, func(computed *shiftRule) bool {
		return computed.template != nil || slices.ContainsFunc(rules.literals, func(literal *shiftRule) bool {
			_, matched := computed.glob.match(literal.glob[0], nil)
			return matched
		})
	})
}

// rootLevels are the levels that a key at the top can see above itself.
const rootLevels = 2

func compileTargets(s spec) (targets []path) {
	all := []spec{s}
	if s.IsNull() {
		return nil
	} else if s.List() != nil {
		all = s.elements()
	}
	for _, target := range all {
		if target.Kind() != record.KindString {
			target.refuse("expected an output path in quotes, but found %s", record.Quote(string(target.AppendJSON(nil))))
		}
		targets = append(targets, syntax{spec: target, levels: s.depth + rootLevels}.path(target.Text()))
	}
	return targets
}

func (rules *shiftRules) add(s spec, key string, rule shiftRule) {
	parser := syntax{spec: s, levels: s.depth + rootLevels - 1}
	if strings.IndexAny(key, "@$#") != 0 {
		rules.addMatching(parser, key, &rule)
		return
	} else if rule.inner != nil && (key == "@" || key[0] != '@') {
		s.refuse("%c gives a value, so it needs an output path and not an object", key[0])
	}
	switch {
	case key == "@":
		rule.lookup = &lookup{}
	case key[0] == '@':
		rule.lookup = parser.lookup(key[1:])
	case key[0] == '#':
		rule.constant = new(unescape(key[1:]))
	default:
		ref, rest := parser.reference(key[1:])
		if rule.keyOf = &ref; rest != "" {
			s.refuse(`%s follows $; write \\$ for the character itself`, record.Quote(rest))
		}
	}
	rules.always = append(rules.always, &rule)
}

func (rules *shiftRules) addMatching(s syntax, key string, rule *shiftRule) {
	if at := indexUnescaped(key, "@$#["); at >= 0 {
		s.refuse(`%c cannot stand there in a key; write \\%[1]c for the character itself, or nest an object to go into an array`, key[at])
	}
	if indexUnescaped(key, "&") >= 0 {
		rule.template = new(s.template(key))
	} else if rule.glob = s.escapedGlob(key); rule.glob.isLiteral() {
		if rules.byName[rule.glob[0]] != nil {
			s.refuse("the key %s comes twice", record.Quote(key))
		}
		rules.literals, rules.byName[rule.glob[0]] = append(rules.literals, rule), rule
		return
	}
	rules.computed = append(rules.computed, rule)
}

// shifter builds an output, which is the only element of root.
type shifter struct {
	*Runner
	root *record.Record
}

func (s shifter) walk(rules *shiftRules, v record.Value) {
	for _, rule := range rules.always {
		s.bring(rule, v)
	}
	inside := children(v)
	if inside == nil {
		if !v.IsNull() { // a scalar is matched as if it were a key
			s.match(rules, scalarText(v), record.Null(), true)
		}
		return
	}
	if !rules.overlap {
		s.walkLiterals(rules, v)
	}
	for i := 0; len(rules.computed) > 0 && i < inside.Len(); i++ {
		if !s.isShadowed(v, i) {
			s.match(rules, keyAt(v, i), inside.At(i), rules.overlap)
		}
	}
}

func (s shifter) walkLiterals(rules *shiftRules, v record.Value) {
	inside := children(v)
	s.spend(len(rules.literals))
	for _, rule := range rules.literals {
		var at int
		if v.List() != nil {
			at = parseIndex(rule.glob[0])
		} else {
			at = s.find(inside, rule.glob[0])
		}
		if at >= 0 && at < inside.Len() {
			s.follow(rule, level{key: rule.glob[0], value: inside.At(at)})
		}
	}
}

func (s shifter) match(rules *shiftRules, key string, v record.Value, withLiterals bool) {
	s.spend(1)
	if rule := rules.byName[key]; withLiterals && rule != nil {
		s.follow(rule, level{key: key, value: v})
		return
	}
	held := len(s.captures)
	for _, rule := range rules.computed {
		var captures []string
		var matched bool
		if rule.template != nil {
			wanted, _ := s.spell(rule.template)
			matched = wanted == key
			s.spend(1)
		} else {
			captures, matched = s.capture(rule.glob, key)
		}
		if matched {
			s.follow(rule, level{key: key, value: v, captures: captures})
			break
		}
	}
	s.captures = s.captures[:held]
}

func (s shifter) follow(rule *shiftRule, matched level) {
	s.enter(matched)
	if rule.inner != nil {
		s.walk(rule.inner, matched.value)
	} else {
		s.put(rule.targets, matched.value)
	}
	s.leave()
	*s.counter(0)++
}

// bring applies a rule that makes a value of its own, inside v.
func (s shifter) bring(rule *shiftRule, v record.Value) {
	s.spend(1)
	own := level{value: v}
	switch {
	case rule.keyOf != nil:
		own.key = s.resolve(*rule.keyOf)
		v = record.String(own.key)
	case rule.constant != nil:
		own.key = *rule.constant
		v = record.String(own.key)
	default:
		var found bool
		if v, found = s.look(rule.lookup); !found {
			return
		}
		own.key, own.captures, own.isLookup = s.up(0).key, s.up(0).captures, true
	}
	if rule.inner != nil {
		own.value = v
		s.follow(rule, own)
		return
	}
	s.enter(own)
	s.put(rule.targets, v)
	s.leave()
}

func (s shifter) put(targets []path, v record.Value) {
	for _, target := range targets {
		s.places = s.places[:0]
		for i := range target {
			if at, ok := s.locate(&target[i]); ok {
				s.places = append(s.places, at)
			}
		}
		if len(s.places) == len(target) {
			s.store(v)
		}
	}
}

// store puts a value at s.places. Values that meet there become an array. One
// whose way is barred by a value of another kind is left out.
func (s shifter) store(v record.Value) {
	holder, slot := s.root, 0
	for _, at := range s.places {
		container, isArray := holder.At(slot), at.index != named
		if container.IsNull() {
			container = s.container(isArray)
			holder.SetAt(slot, container)
		}
		if holder = children(container); holder == nil || isArray != (container.List() != nil) {
			return
		}
		switch slot = at.index; slot {
		case named:
			if slot = s.find(holder, at.name); slot < 0 {
				slot = s.add(holder, at.name, record.Null())
			}
		case atEnd:
			slot = s.add(holder, "", record.Null())
		default:
			s.lengthen(holder, slot)
		}
	}
	switch v, old := s.copy(v, len(s.places)+1), holder.At(slot); {
	case old.IsNull():
		holder.SetAt(slot, v)
	case old.List() != nil:
		s.add(children(old), "", v)
	default:
		holder.SetAt(slot, s.list(old, v))
	}
}
