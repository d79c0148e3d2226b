package expr

import (
	"strings"

	"github.com/weirflow/weir/runtime/internal/recent"
)

const (
	maxEvaluationDepth = 8
	// Text up to this length is compiled through a cache. Longer text is compiled with checkpoints.
	maxCachedTemplate = 512
	// compileWork is charged for each byte, since compiled text takes far more memory than plain.
	compileWork = CompiledWeight
)

// evaluateText builds evaluateELString. Parameters have no value in the text, which may come
// from outside and must not be able to read them.
func evaluateText() func(*call) step {
	compile := func(source string, checkpoint func()) (*Template, error) {
		noValue := func(string) (string, bool, error) { return "", false, nil }
		return Compile(source, Options{Expressions: true, Parameter: noValue, Checkpoint: checkpoint})
	}
	compileShort := recent.Cache(256, maxCachedTemplate, func(source string) (*Template, error) { return compile(source, nil) })
	return plain(func(f *frame, c *call, v value) value {
		if !strings.Contains(v.text, "${") && !strings.Contains(v.text, "#{") {
			return v
		}
		if f.depth++; f.depth > maxEvaluationDepth {
			c.fail("the text refers to itself, or is nested more than %d deep", maxEvaluationDepth)
		}
		var t *Template
		var err error
		if len(v.text) <= maxCachedTemplate {
			f.spend(compileWork*len(v.text), &c.place)
			t, err = compileShort(v.text)
		} else {
			t, err = compile(v.text, func() { f.spend(16*compileWork, &c.place) })
		}
		c.check(err)
		result, err := f.nested(t)
		// Only the outermost call adds its own position, or a loop would repeat it at every level.
		if err != nil && f.depth > 1 {
			panic(failure{err})
		}
		c.check(err)
		f.depth--
		return text(result)
	})
}

func (f *frame) nested(t *Template) (result string, err error) {
	defer catch(&err)
	depth := f.depth
	defer func() { f.depth = depth }()
	return string(f.appendParts(nil, 0, t.parts)) + t.suffix, nil
}
