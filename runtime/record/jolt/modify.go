package jolt

import (
	"math"
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

// mode says when a modify writes. Its value is the prefix that chooses it for one key.
type mode byte

const (
	overwrite   mode = '+'
	fillNull    mode = '~'
	fillMissing mode = '_'
)

func (m mode) allows(v record.Value, exists bool) bool {
	return m == overwrite || !exists || m == fillNull && v.IsNull()
}

type modifyRule struct {
	glob glob
	// index is that of a key such as [2], or else named.
	index int
	mode  mode
	// ifPresent means that the key ended with a question mark.
	ifPresent bool
	// choices are tried until one gives a value.
	choices []expression
	inner   *modifyRules
}

type modifyRules struct {
	literals, computed []*modifyRule
	// Every key but a lone * says what kind of value the rules are for.
	forObject, forArray bool
	lastIndex           int
}

// expression is a constant, a lookup or a call.
type expression struct {
	constant record.Value
	lookup   *lookup
	function function
	// arguments is nil for a call without brackets, which takes the present value.
	arguments []expression
}

func (m mode) compile(s spec) step {
	rules := m.compileRules(s)
	return func(r *Runner, v record.Value) record.Value {
		r.modify(rules, v)
		return v
	}
}

func (m mode) compileRules(s spec) *modifyRules {
	rules := &modifyRules{lastIndex: -1}
	for _, member := range s.members() {
		body := modifyRule{index: named, mode: m}
		switch {
		case member.Record() != nil && member.Record().Len() > 0:
			body.inner = m.compileRules(member)
		case member.List() != nil && member.List().Len() > 0:
			for _, choice := range member.elements() {
				body.choices = append(body.choices, compileExpression(choice))
			}
		default:
			body.choices = []expression{compileExpression(member)}
		}
		for _, key := range splitUnescaped(member.key, "|") {
			rules.add(member, key, body)
		}
	}
	slices.SortStableFunc(rules.computed, func(a, b *modifyRule) int { return bySpecificity(a.glob.String(), b.glob.String()) })
	return rules
}

func (rules *modifyRules) add(s spec, key string, rule modifyRule) {
	if key != "" && slices.Contains([]mode{overwrite, fillNull, fillMissing}, mode(key[0])) {
		rule.mode, key = mode(key[0]), key[1:]
	}
	if strings.HasSuffix(key, "?") && !strings.HasSuffix(key, `\?`) {
		rule.ifPresent, key = true, key[:len(key)-1]
	}
	if strings.HasPrefix(key, "[") && strings.HasSuffix(key, "]") && parseIndex(key[1:len(key)-1]) >= 0 {
		key = key[1 : len(key)-1]
		rule.index = parseIndex(key)
		s.checkIndex(rule.index)
	} else if at := indexUnescaped(key, "@$#&["); at >= 0 {
		s.refuse(`%c cannot stand there in a key; write \\%[1]c for the character itself`, key[at])
	}
	if rule.glob = s.escapedGlob(key); rule.glob.isLiteral() {
		rules.literals = append(rules.literals, &rule)
	} else {
		rules.computed = append(rules.computed, &rule)
	}
	rules.forObject = rules.forObject || rule.index == named && !rule.glob.takesAll()
	rules.forArray = rules.forArray || rule.index != named
	if rules.forObject && rules.forArray {
		s.refuse("names and indexes cannot be keys of one object")
	} else if !rule.ifPresent {
		rules.lastIndex = max(rules.lastIndex, rule.index)
	}
}

// nowhere is a lookup that finds nothing. It stands for ^, as NiFi's context is empty.
var nowhere = &lookup{up: math.MaxInt}

func compileExpression(s spec) expression {
	if s.Kind() != record.KindString {
		return expression{constant: constant(s.Value)}
	}
	call, isCall := strings.CutPrefix(s.Text(), "=")
	if !isCall {
		return compileOperand(s, s.Text())
	}
	name, rest, hasArguments := strings.Cut(call, "(")
	e := expression{function: functions[strings.TrimSpace(name)]}
	if e.function == nil {
		s.refuse("%s is not a function", record.Quote(name))
	} else if !hasArguments {
		return e
	}
	rest, isClosed := strings.CutSuffix(strings.TrimSpace(rest), ")")
	if !isClosed {
		s.refuse("the call of %s must end with )", name)
	}
	for _, text := range splitArguments(rest) {
		e.arguments = append(e.arguments, compileArgument(s, strings.TrimSpace(text)))
	}
	return e
}

func compileOperand(s spec, text string) expression {
	switch {
	case strings.HasPrefix(text, "@"):
		// A lookup above the root is no mistake here: it finds nothing.
		return expression{lookup: syntax{spec: s, levels: math.MaxInt}.lookup(text[1:])}
	case strings.HasPrefix(text, "^"):
		return expression{lookup: nowhere}
	}
	return expression{constant: record.String(text)}
}

func compileArgument(s spec, text string) expression {
	if len(text) >= 2 && text[0] == '\'' && text[len(text)-1] == '\'' {
		return expression{constant: record.String(text[1 : len(text)-1])}
	} else if n, isNumber := number.Of(record.String(text)); isNumber {
		return expression{constant: n}
	} else if truth, isBool := toBoolean(nil, record.String(text)); isBool {
		return expression{constant: truth}
	}
	return compileOperand(s, text)
}

// splitArguments cuts at the commas outside quotes and brackets.
func splitArguments(text string) (parts []string) {
	start, open, quoted := 0, 0, false
	for i, c := range []byte(text) {
		switch {
		case c == '\'':
			quoted = !quoted
		case quoted:
		case c == '(':
			open++
		case c == ')':
			open--
		case c == ',' && open <= 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}

func (r *Runner) modify(rules *modifyRules, v record.Value) {
	inside, isArray := children(v), v.List() != nil
	if inside == nil || isArray && rules.forObject || !isArray && rules.forArray {
		return
	}
	// Elements that are added here count as missing until they are written.
	existing := math.MaxInt
	if isArray {
		existing = inside.Len()
		r.lengthen(inside, rules.lastIndex)
	}
	for _, rule := range rules.literals {
		at := rule.index
		if !isArray {
			at = r.find(inside, rule.glob[0])
		}
		r.modifyAt(rule, level{key: rule.glob[0]}, inside, at, at >= 0 && at < existing)
	}
	held := len(r.captures)
	for at := 0; len(rules.computed) > 0 && at < inside.Len(); at++ {
		key := keyAt(v, at)
		for _, rule := range rules.computed {
			if captures, matched := r.capture(rule.glob, key); matched {
				r.modifyAt(rule, level{key: key, captures: captures}, inside, at, at < existing || !inside.At(at).IsNull())
				break
			}
		}
		r.captures = r.captures[:held]
	}
}

// modifyAt applies a rule to a member or an element. A member that is missing is at -1.
func (r *Runner) modifyAt(rule *modifyRule, own level, holder *record.Record, at int, exists bool) {
	if r.spend(1); !exists && rule.ifPresent {
		return
	} else if at >= 0 {
		own.value = holder.At(at)
	}
	set := func(v record.Value) {
		if at < 0 {
			r.add(holder, own.key, v)
		} else {
			holder.SetAt(at, v)
		}
	}
	writes := rule.mode.allows(own.value, exists)
	if inner := rule.inner; inner != nil && writes && own.value.IsNull() && (inner.forObject || inner.forArray) {
		own.value = r.container(inner.forArray)
		set(own.value)
	}
	r.enter(own)
	if rule.inner != nil {
		r.modify(rule.inner, own.value)
	}
	for i := 0; writes && i < len(rule.choices); i++ {
		if v, ok := r.evaluate(&rule.choices[i], exists); ok {
			set(r.copy(v, len(r.levels)-1))
			break
		}
	}
	r.leave()
}

func (r *Runner) evaluate(e *expression, exists bool) (record.Value, bool) {
	r.spend(1)
	switch {
	case e.lookup != nil:
		return r.look(e.lookup)
	case e.function == nil:
		return e.constant, true
	}
	r.arguments = r.arguments[:0]
	if e.arguments == nil {
		if !exists {
			return none()
		}
		r.arguments = append(r.arguments, r.up(0).value)
	}
	for i := range e.arguments {
		v, found := r.evaluate(&e.arguments[i], exists)
		if !found && len(e.arguments) == 1 {
			return none()
		}
		r.arguments = append(r.arguments, v)
	}
	return e.function(r, r.arguments)
}
