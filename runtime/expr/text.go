package expr

import (
	"math"
	"math/rand/v2"
	"strings"

	"github.com/weirflow/weir/runtime/internal/javatext"
)

func textFunctions() map[string]function {
	return map[string]function{
		"toString": {subject: kindText, result: kindText, build: unchanged},
		"toUpper":  rewrite(javatext.ToUpper),
		"toLower":  rewrite(javatext.ToLower),
		"trim":     rewrite(javatext.Trim),
		"length": {subject: kindText, result: kindWhole, whenNull: whole(0), build: plain(func(_ *frame, _ *call, v value) value {
			return whole(int64(javatext.Length(v.text)))
		})},
		"append":              combine(func(subject, tail string) string { return subject + tail }),
		"prepend":             combine(func(subject, head string) string { return head + subject }),
		"substringBefore":     combine(before(strings.Index)),
		"substringBeforeLast": combine(before(strings.LastIndex)),
		"substringAfter":      combine(after(strings.Index)),
		"substringAfterLast":  combine(after(strings.LastIndex)),
		"indexOf":             position(strings.Index),
		"lastIndexOf":         position(strings.LastIndex),
		"substring":           edit(substring, 1, kindWhole, kindWhole).orElse(text("")),
		"repeat":              edit(repeat, 1, kindWhole, kindWhole).orElse(text("")),
		"replace":             edit(replace, 0, kindText, kindText),
		"padLeft": edit(func(f *frame, c *call, subject string) string {
			return padding(f, c, subject) + subject
		}, 1, kindWhole, kindText),
		"padRight": edit(func(f *frame, c *call, subject string) string {
			return subject + padding(f, c, subject)
		}, 1, kindWhole, kindText),
		"evaluateELString": {subject: kindText, result: kindText, whenNull: text(""), build: evaluateText()},
	}
}

// unchanged builds a function whose whole work is the conversion of its subject.
func unchanged(*call) step { return func(_ *frame, v value) value { return v } }

// edit declares a function from text to text, whose last parameters may be optional.
func edit(apply func(f *frame, c *call, subject string) string, optional int, parameters ...kind) function {
	return function{subject: kindText, parameters: parameters, optional: optional, result: kindText, build: func(c *call) step {
		return func(f *frame, v value) value { return text(apply(f, c, v.text)) }
	}}
}

func rewrite(apply func(string) string) function {
	return function{subject: kindText, result: kindText, build: func(*call) step {
		return func(_ *frame, v value) value { return text(apply(v.text)) }
	}}
}

// combine declares a function of two texts, to which null is empty.
func combine(apply func(subject, argument string) string) function {
	return function{subject: kindText, parameters: takes(kindText), result: kindText, seesNull: true, build: func(c *call) step {
		return func(f *frame, v value) value { return text(apply(v.text, c.argument(f, 0).text)) }
	}}
}

func before(find func(string, string) int) func(subject, marker string) string {
	return func(subject, marker string) string {
		if index := find(subject, marker); index >= 0 && marker != "" {
			return subject[:index]
		}
		return subject
	}
}

func after(find func(string, string) int) func(subject, marker string) string {
	return func(subject, marker string) string {
		if index := find(subject, marker); index >= 0 && marker != "" {
			return subject[index+len(marker):]
		}
		return subject
	}
}

func position(find func(string, string) int) function {
	return function{
		subject: kindText, parameters: takes(kindText), result: kindWhole, whenNull: whole(-1),
		build: plain(func(f *frame, c *call, v value) value {
			index := find(v.text, c.required(f, 0).text)
			if index > 0 {
				index = javatext.Length(v.text[:index])
			}
			return whole(int64(index))
		}),
	}
}

func substring(f *frame, c *call, subject string) string {
	length := int64(javatext.Length(subject))
	start, end := c.required(f, 0).bits, length
	if len(c.arguments) > 1 {
		end = c.required(f, 1).bits
	}
	if start < 0 || start > end || end > length {
		return ""
	}
	return javatext.Slice(subject, int(start), int(end))
}

func repeat(f *frame, c *call, subject string) string {
	times := c.required(f, 0).bits
	if times < 1 {
		c.fail("the number of repeats must be above 0, not %d", times)
	}
	if len(c.arguments) > 1 {
		most := c.required(f, 1).bits
		if most < times {
			c.fail("the least number of repeats, %d, is above the greatest, %d", times, most)
		}
		times += rand.Int64N(most - times + 1)
	}
	return c.repeated(subject, times)
}

func (p *place) repeated(piece string, times int64) string {
	if piece == "" || times < 1 {
		return ""
	}
	if times > int64(MaxResultBytes/len(piece)) {
		p.check(errTooLarge)
	}
	return strings.Repeat(piece, int(times))
}

func replace(f *frame, c *call, subject string) string {
	old, replacement := c.required(f, 0).text, c.required(f, 1).text
	if growth := int64(len(replacement) - len(old)); growth > 0 {
		size := int64(len(subject)) + growth*int64(strings.Count(subject, old))
		c.checkSize(int(min(size, MaxResultBytes+1)))
	}
	return strings.ReplaceAll(subject, old, replacement)
}

func padding(f *frame, c *call, subject string) string {
	width := c.argument(f, 0).bits
	if width <= 0 || width > math.MaxInt32 {
		return ""
	}
	missing := max(int(width)-javatext.Length(subject), 0)
	filler := c.argument(f, 1).text
	if filler == "" {
		filler = "_"
	}
	units := javatext.Length(filler)
	return c.repeated(filler, int64(missing/units)) + javatext.Slice(filler, 0, missing%units)
}
