package expr

import (
	"slices"
	"strings"
)

// sequence yields the values that the rest of an expression is applied to, until told to stop.
type sequence func(f *frame, yield func(value) bool)

func manyFunctions() map[string]function {
	named := function{parameters: takes(kindText), variadic: true, each: namedAttributes}
	matching := function{parameters: takes(kindText), variadic: true, each: matchingAttributes}
	delineated := function{parameters: takes(kindText, kindText), each: delineatedValues}
	all := func(fn function) function {
		fn.needAll = true
		return fn
	}
	return map[string]function{
		"anyAttribute": named, "allAttributes": all(named),
		"anyMatchingAttribute": matching, "allMatchingAttributes": all(matching),
		"anyDelineatedValue": delineated, "allDelineatedValues": all(delineated),
	}
}

// reducingFunctions have the builds for a single subject. compileMany does the reducing.
func reducingFunctions() map[string]function {
	return map[string]function{
		"join": {subject: kindText, parameters: takes(kindText), result: kindText, whenNull: text(""), build: unchanged},
		"count": {subject: kindAny, result: kindWhole, whenNull: whole(0), build: plain(func(_ *frame, _ *call, v value) value {
			if v == boolean(false) {
				return whole(0)
			}
			return whole(1)
		})},
	}
}

func namedAttributes(c *call) sequence {
	attributes := make([]operand, len(c.arguments))
	for i, name := range c.arguments {
		if name.isConstant() && strings.TrimSpace(name.constant.text) == "" {
			name.place.fail("an attribute's name cannot be empty")
		}
		attributes[i] = attributeNamed(name, name.place)
	}
	return func(f *frame, yield func(value) bool) {
		for i := range attributes {
			if !yield(attributes[i].get(f)) {
				return
			}
		}
	}
}

// matchingAttributes goes pattern by pattern, and by name within each.
func matchingAttributes(c *call) sequence {
	patterns := make([]*preparedRegex, len(c.arguments))
	for i := range patterns {
		patterns[i] = regexes.argument(c, i)
	}
	return func(f *frame, yield func(value) bool) {
		var attributes [][2]string
		for _, pattern := range patterns {
			re := pattern.required(f)
			attributes = attributes[:0]
			f.scope.Each(func(name, value string) bool {
				if c.matches(f, re, name) {
					attributes = append(attributes, [2]string{name, value})
				}
				return true
			})
			slices.SortFunc(attributes, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
			for _, attribute := range attributes {
				if !yield(text(attribute[1])) {
					return
				}
			}
		}
	}
}

func delineatedValues(c *call) sequence {
	delimiter := regexes.argument(c, 1)
	return func(f *frame, yield func(value) bool) {
		list := c.argument(f, 0)
		if re, present := delimiter.get(f); present && !list.isNull() {
			c.check(re.Split(list.text, f.scope, func(piece string) bool { return yield(text(piece)) }))
		}
	}
}

// compileMany compiles an expression that starts with a function of many values.
// The calls up to a join or count apply to each value, and any after it to the total.
func (c *compiler) compileMany(source *call, calls []*call) operand {
	reducer := slices.IndexFunc(calls, func(c *call) bool { return c.place.function == "join" || c.place.function == "count" })
	var after []*call
	if reducer >= 0 {
		calls, after = calls[:reducer+1], calls[reducer+1:]
	}
	chain, result := c.link(kindText, calls)
	values := source.function.each(source)
	results := func(f *frame, yield func(value) bool) {
		empty := true
		values(f, func(v value) bool {
			empty = false
			f.spend(callWork, &source.place)
			return yield(f.run(chain, v))
		})
		// With no values at all, NiFi applies the calls to null once.
		if empty {
			yield(f.run(chain, null))
		}
	}
	total := operand{place: &source.place, kind: result}
	switch needAll := source.function.needAll; {
	case reducer < 0 && result == kindBoolean:
		total.evaluate = quantify(results, needAll)
	case !needAll:
		source.fail("the expression must end in a function that gives true or false")
	case reducer < 0:
		source.fail("the expression must end in join, count or a function that gives true or false")
	case result == kindText:
		total.evaluate = join(results, calls[reducer])
	default:
		total.evaluate = count(results)
	}
	return c.compileChain(total, after)
}

func quantify(results sequence, needAll bool) func(*frame) value {
	return func(f *frame) value {
		answer := needAll
		results(f, func(v value) bool {
			answer = v.isTrue()
			return answer == needAll
		})
		return boolean(answer)
	}
}

func join(results sequence, c *call) func(*frame) value {
	return func(f *frame) value {
		var joined strings.Builder
		delimiter, before := c.argument(f, 0).text, ""
		results(f, func(v value) bool {
			c.checkSize(joined.Len() + len(before) + len(v.text))
			joined.WriteString(before)
			joined.WriteString(v.text)
			before = delimiter
			return true
		})
		return text(joined.String())
	}
}

func count(results sequence) func(*frame) value {
	return func(f *frame) value {
		total := int64(0)
		results(f, func(v value) bool {
			total += v.bits
			return true
		})
		return whole(total)
	}
}
