package cache

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

const (
	signalID    = "Release Signal Identifier"
	counterName = "Signal Counter Name"

	defaultCounter = "default"
	// consumedCounter goes below zero by what was taken from the total.
	consumedCounter = "consumed"
)

func signalProperty() sdk.Property {
	return sdk.Property{
		Name: signalID, FormerNames: []string{"release-signal-id"}, Required: true, Expressions: hostabi.ScopeFlowFile,
		Description: "The signal's key in the cache, such as ${fragment.identifier}.",
	}
}

// signal is what Notify leaves for Wait. It is stored as NiFi's JSON, which
// flows read and write with the other cache processors too.
type signal struct {
	counts     []named[int64]
	attributes []named[string]
	// releasable is how many FlowFiles may pass for counts that have been used up.
	releasable int64
}

type named[T any] struct {
	name  string
	value T
}

// place finds a value by name, adding it if need be.
func place[T any](list *[]named[T], name string) *T {
	at := slices.IndexFunc(*list, func(n named[T]) bool { return n.name == name })
	if at < 0 {
		at, *list = len(*list), append(*list, named[T]{name: name})
	}
	return &(*list)[at].value
}

// count gives a counter, or for "" the total.
func (g *signal) count(counter string) (sum int64) {
	for _, c := range g.counts {
		if counter == "" || c.name == counter {
			sum += c.value
		}
	}
	return sum
}

// release lets one FlowFile pass if it can. Each full target of a counter lets
// perTarget pass, and with none the counter is a gate that is not used up.
func (g *signal) release(counter string, target, perTarget int64) (passes, changed bool) {
	count := g.count(counter)
	if perTarget == 0 || target == 0 {
		return count >= target, false
	}
	if g.releasable < 1 {
		if count < target {
			return false, false
		}
		if counter == "" {
			counter = consumedCounter
		}
		const plenty = 1 << 31 // so that the product cannot overflow
		targets := min(count/target, plenty)
		*place(&g.counts, counter) -= targets * target
		g.releasable = targets * min(perTarget, plenty)
	}
	g.releasable--
	return true, true
}

func (g *signal) isSpent() bool { return g.count("") == 0 && g.releasable == 0 }

func (g *signal) encode(out []byte) []byte {
	member := func(i int, name string) {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(hostabi.AppendJSONString(out, name), ':')
	}
	out = append(out, `{"counts":{`...)
	for i, c := range g.counts {
		member(i, c.name)
		out = strconv.AppendInt(out, c.value, 10)
	}
	out = append(out, `},"attributes":{`...)
	for i, a := range g.attributes {
		member(i, a.name)
		out = hostabi.AppendJSONString(out, a.value)
	}
	out = strconv.AppendInt(append(out, `},"releasableCount":`...), g.releasable, 10)
	return append(strconv.AppendInt(append(out, `,"totalCount":`...), g.count(""), 10), '}')
}

var errNoSignal = errors.New("the cache has something other than a signal under the " + signalID)

// decode gives the empty signal for empty text.
func (g *signal) decode(text string) error {
	g.counts, g.attributes, g.releasable = g.counts[:0], g.attributes[:0], 0
	if text == "" {
		return nil
	}
	r := signalReader{rest: text}
	r.object(func(part string) {
		switch part {
		case "counts":
			r.object(func(name string) { g.counts = append(g.counts, named[int64]{name, r.number()}) })
		case "attributes":
			r.object(func(name string) { g.attributes = append(g.attributes, named[string]{name, r.text()}) })
		case "releasableCount":
			g.releasable = r.number()
		case "totalCount":
			r.number()
		default:
			r.failed = true
		}
	})
	if r.failed {
		return errNoSignal
	}
	return nil
}

// signalReader reads the little of JSON that a signal has.
type signalReader struct {
	rest   string
	failed bool
}

func (r *signalReader) skipSpace() {
	for r.rest != "" && r.rest[0] <= ' ' {
		r.rest = r.rest[1:]
	}
}

func (r *signalReader) accept(c byte) bool {
	if r.skipSpace(); r.rest == "" || r.rest[0] != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *signalReader) expect(c byte) { r.failed = !r.accept(c) || r.failed }

func (r *signalReader) object(member func(name string)) {
	r.expect('{')
	for first := true; !r.failed && !r.accept('}'); first = false {
		if !first {
			r.expect(',')
		}
		name := r.text()
		r.expect(':')
		member(name)
	}
}

func (r *signalReader) text() string {
	r.expect('"')
	end, escaped := 0, false
	for ; end < len(r.rest) && r.rest[end] != '"'; end++ {
		if r.rest[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	end = min(end, len(r.rest))
	text := r.rest[:end]
	r.rest = r.rest[end:]
	if r.expect('"'); !escaped {
		return text
	}
	text, err := strconv.Unquote(`"` + text + `"`)
	r.failed = r.failed || err != nil
	return text
}

func (r *signalReader) number() int64 {
	r.skipSpace()
	digits := r.rest[:max(strings.IndexAny(r.rest, ",} \r\n\t"), 0)]
	number, err := strconv.ParseInt(digits, 10, 64)
	r.rest, r.failed = r.rest[len(digits):], r.failed || err != nil
	return number
}
