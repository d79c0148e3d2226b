package jolt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/internal/javatext"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

type (
	// function gets at least one argument, and changes none. It gives no value
	// for those that it cannot use, and the key then stays as it is.
	function func(*Runner, []record.Value) (record.Value, bool)
	// conversion is a function of one value.
	conversion func(*Runner, record.Value) (record.Value, bool)
)

var functions = map[string]function{
	"toLower":   each(onText(javatext.ToLower)),
	"toUpper":   each(onText(javatext.ToUpper)),
	"trim":      each(onText(javatext.Trim)),
	"concat":    several(concat),
	"join":      join,
	"split":     split,
	"substring": several(substring),
	"leftPad":   several(pad(true)),
	"rightPad":  several(pad(false)),

	"min":            extreme(-1),
	"max":            extreme(1),
	"abs":            each(absolute),
	"avg":            several(average),
	"intSum":         several(sum(toWhole)),
	"longSum":        several(sum(toWhole)),
	"doubleSum":      several(sum(toDouble)),
	"intSubtract":    several(subtract(number.IsWhole, toWhole)),
	"longSubtract":   several(subtract(number.IsWhole, toWhole)),
	"doubleSubtract": several(subtract(isNumber, toDouble)),
	"divide":         several(divide),
	"divideAndRound": several(divideAndRound),

	"toInteger": each(toWhole),
	"toLong":    each(toWhole),
	"toDouble":  each(toDouble),
	"toBoolean": each(toBoolean),
	"toString":  each(toString),

	"size":                   size,
	"firstElement":           several(func(_ *Runner, all []record.Value) (record.Value, bool) { return all[0], true }),
	"lastElement":            several(func(_ *Runner, all []record.Value) (record.Value, bool) { return all[len(all)-1], true }),
	"elementAt":              elementAt,
	"toList":                 toList,
	"sort":                   orAlone(several(sortValues)),
	"squashNulls":            squashNulls(1),
	"recursivelySquashNulls": squashNulls(2 * record.MaxDepth),
	"squashDuplicates":       orAlone(several(squashDuplicates)),

	"isPresent": func(_ *Runner, all []record.Value) (record.Value, bool) { return all[0], true },
	"notNull":   func(_ *Runner, all []record.Value) (record.Value, bool) { return all[0], !all[0].IsNull() },
	"isNull":    func(_ *Runner, all []record.Value) (record.Value, bool) { return all[0], all[0].IsNull() },
	"noop":      func(*Runner, []record.Value) (record.Value, bool) { return none() },
}

func none() (record.Value, bool) { return record.Null(), false }

// spread gives the elements of a lone array, or else several arguments as they
// are. A lone value of another kind is no list.
func (r *Runner) spread(arguments []record.Value) (all []record.Value, isList bool) {
	list := arguments[0].List()
	if len(arguments) > 1 || list == nil {
		return arguments, len(arguments) > 1
	}
	r.spend(list.Len())
	all = make([]record.Value, list.Len())
	for i := range all {
		all[i] = list.At(i)
	}
	return all, true
}

// several lets a function take an array in place of its arguments.
func several(apply function) function {
	return func(r *Runner, arguments []record.Value) (record.Value, bool) {
		if all, isList := r.spread(arguments); isList && len(all) > 0 {
			return apply(r, all)
		}
		return none()
	}
}

// orAlone passes on a lone value that is no array.
func orAlone(apply function) function {
	return func(r *Runner, arguments []record.Value) (record.Value, bool) {
		if v := arguments[0]; len(arguments) == 1 && v.List() == nil {
			return v, !v.IsNull()
		}
		return apply(r, arguments)
	}
}

// each converts a value, or those of a list that can be converted.
func each(convert conversion) function {
	return func(r *Runner, arguments []record.Value) (record.Value, bool) {
		all, isList := r.spread(arguments)
		if len(all) == 0 || !isList && all[0].IsNull() {
			return none()
		} else if !isList {
			return convert(r, all[0])
		}
		for i, v := range all {
			if converted, ok := convert(r, v); ok {
				all[i] = converted
			}
		}
		return r.list(all...), true
	}
}

// write adds to r.text.
func (r *Runner) write(text string) {
	if len(r.text)+len(text) > record.MaxBytes {
		stop(hostabi.Limit, "a text is longer than the limit of %d MiB", record.MaxBytes>>20)
	}
	r.spend(1 + len(text)/bytesPerStep)
	r.text = append(r.text, text...)
}

func (r *Runner) written() (record.Value, bool) {
	return record.String(r.Arena.Keep(record.View(r.text))), true
}

func scalarText(v record.Value) string {
	switch {
	case v.IsNull():
		return "null"
	case v.Kind() == record.KindFloat && v.Spelling() == 0:
		return string(Style.Append(nil, v, 0))
	}
	return v.Text()
}

// Style writes results as Java does, where a computed number may have an exponent.
var Style = record.JSONStyle{Scientific: true}

// writeValue spells objects and arrays as Java's collections do: {a=[1, b]}.
func (r *Runner) writeValue(v record.Value) {
	inside, brackets := children(v), "{}"
	if inside == nil {
		r.write(scalarText(v))
		return
	} else if v.List() != nil {
		brackets = "[]"
	}
	r.write(brackets[:1])
	for i := range inside.Len() {
		if i > 0 {
			r.write(", ")
		}
		if v.List() == nil {
			r.write(inside.Name(i) + "=")
		}
		r.writeValue(inside.At(i))
	}
	r.write(brackets[1:])
}

func toString(r *Runner, v record.Value) (record.Value, bool) {
	r.text = r.text[:0]
	r.writeValue(v)
	return r.written()
}

func toBoolean(_ *Runner, v record.Value) (record.Value, bool) {
	if !isText(v) {
		return v, v.Kind() == record.KindBool
	}
	truth := strings.EqualFold(v.Text(), "true")
	return record.Bool(truth), truth || strings.EqualFold(v.Text(), "false")
}

func isText(v record.Value) bool { return v.Kind() == record.KindString }

func onText(change func(string) string) conversion {
	return func(r *Runner, v record.Value) (record.Value, bool) {
		if !isText(v) {
			return none()
		}
		r.spend(v.Spelling())
		return record.String(r.Arena.Keep(change(v.Text()))), true
	}
}

func concat(r *Runner, all []record.Value) (record.Value, bool) { return r.joined("", all) }

// joined leaves out what is null or empty. As in Jolt, a separator stays before such a last item.
func (r *Runner) joined(separator string, all []record.Value) (record.Value, bool) {
	r.text = r.text[:0]
	for i, v := range all {
		before := len(r.text)
		if !v.IsNull() {
			r.writeValue(v)
		}
		if len(r.text) > before && i < len(all)-1 {
			r.write(separator)
		}
	}
	return r.written()
}

// cutFirst takes apart the arguments of a function whose first is a setting.
func (r *Runner) cutFirst(arguments []record.Value) (first record.Value, rest []record.Value, isList bool) {
	if arguments, _ = r.spread(arguments); len(arguments) < 2 {
		return record.Null(), nil, false
	}
	rest, isList = r.spread(arguments[1:])
	return arguments[0], rest, isList
}

func join(r *Runner, arguments []record.Value) (record.Value, bool) {
	separator, all, isList := r.cutFirst(arguments)
	if !isText(separator) || !isList {
		return none()
	}
	return r.joined(separator.Text(), all)
}

func split(r *Runner, arguments []record.Value) (record.Value, bool) {
	separator, all, isList := r.cutFirst(arguments)
	if !isText(separator) {
		return none()
	}
	pattern, err := javaregex.Cached(separator.Text())
	if err != nil {
		stop(hostabi.Invalid, "the separator of split, %s, is not a regular expression: %v", record.Quote(separator.Text()), err)
	}
	cut := func(r *Runner, v record.Value) (record.Value, bool) {
		if !isText(v) {
			return none()
		}
		pieces := r.list()
		r.spend(v.Spelling())
		if err := pattern.Split(v.Text(), r.Pacer, func(piece string) bool {
			return r.add(children(pieces), "", record.String(piece)) >= 0
		}); err != nil {
			stop(hostabi.Limit, "split: %v", err)
		}
		return pieces, true
	}
	if isList {
		all = []record.Value{r.list(all...)}
	}
	return each(cut)(r, all)
}

func isInt(v record.Value) bool { return v.Kind() == record.KindInt }

func (r *Runner) length(text string) int64 {
	r.spend(len(text) / bytesPerStep)
	return int64(javatext.Length(text))
}

func substring(r *Runner, all []record.Value) (record.Value, bool) {
	if len(all) != 3 || !isText(all[0]) || !isInt(all[1]) || !isInt(all[2]) {
		return none()
	}
	text, start, end := all[0].Text(), all[1].Int(), all[2].Int()
	if start < 0 || start >= end || end > r.length(text) {
		return none()
	}
	return record.String(javatext.Slice(text, int(start), int(end))), true
}

func pad(onLeft bool) function {
	const widest = 500 // Jolt's own bound
	return func(r *Runner, all []record.Value) (record.Value, bool) {
		if len(all) != 3 || !isText(all[0]) || !isText(all[2]) || r.length(all[2].Text()) != 1 || all[1].Int() < 1 || all[1].Int() > widest {
			return none()
		}
		text := all[0].Text()
		padding := strings.Repeat(all[2].Text(), int(max(0, all[1].Int()-r.length(text))))
		if onLeft {
			return record.String(padding + text), true
		}
		return record.String(text + padding), true
	}
}

func size(r *Runner, arguments []record.Value) (record.Value, bool) {
	switch v := arguments[0]; {
	case len(arguments) > 1:
		return record.Int(int64(len(arguments))), true
	case v.Kind().IsNested():
		return record.Int(int64(children(v).Len())), true
	case isText(v):
		return record.Int(r.length(v.Text())), true
	}
	return none()
}

func elementAt(r *Runner, arguments []record.Value) (record.Value, bool) {
	index, all, isList := r.cutFirst(arguments)
	if !isInt(index) || !isList || index.Int() < 0 || index.Int() >= int64(len(all)) {
		return none()
	}
	return all[index.Int()], true
}

func toList(r *Runner, arguments []record.Value) (record.Value, bool) {
	all, isList := r.spread(arguments)
	return r.list(all...), len(all) > 0 && (isList || !all[0].IsNull())
}

// sortValues needs all numbers, all texts or all booleans.
func sortValues(r *Runner, all []record.Value) (record.Value, bool) {
	for _, v := range all {
		if alike := v.Kind() == all[0].Kind() || isNumber(v) && isNumber(all[0]); len(all) > 1 && (!alike || v.IsNull() || v.Kind().IsNested()) {
			return none()
		}
	}
	slices.SortStableFunc(all, func(a, b record.Value) int {
		if r.spend(1 + a.Spelling()/bytesPerStep); isNumber(a) {
			return number.Compare(a, b)
		}
		return cmp.Compare(a.Text(), b.Text())
	})
	return r.list(all...), true
}

func squashNulls(levels int) function {
	return func(r *Runner, arguments []record.Value) (record.Value, bool) {
		if len(arguments) > 1 || arguments[0].IsNull() {
			return none()
		}
		v := r.copy(arguments[0], 0)
		r.squash(v, levels)
		return v, true
	}
}

func (r *Runner) squash(v record.Value, levels int) {
	if inside := children(v); inside != nil && levels > 0 {
		r.retain(inside, func(i int) bool {
			r.squash(inside.At(i), levels-1)
			return !inside.At(i).IsNull()
		})
	}
}

func squashDuplicates(r *Runner, all []record.Value) (record.Value, bool) {
	seen := map[string]bool{}
	style := record.JSONStyle{Respell: true}
	return r.list(slices.DeleteFunc(all, func(v record.Value) bool {
		if v.Kind().IsNested() {
			v = sortKeys(r, r.copy(v, 0))
		}
		r.text = style.Append(r.text[:0], v, 0)
		r.spend(1 + len(r.text)/bytesPerStep)
		repeated := seen[string(r.text)]
		if !repeated {
			seen[r.Arena.Keep(record.View(r.text))] = true
		}
		return repeated
	})...), true
}
