package expr

import (
	"fmt"
	"sync"

	"github.com/weirflow/weir/runtime/internal/tab"
)

const (
	// MaxResultBytes bounds a template's result and every text made on the way to it.
	MaxResultBytes = 16 << 20
	// maxWork bounds the bytes that the functions of one evaluation read and make, taken together.
	// It therefore bounds memory too.
	maxWork = 256 << 20
	// CompiledWeight is about the memory that a byte of an expression or a path takes once compiled.
	CompiledWeight = 256
	callWork       = 16
	checkpointWork = 16 << 10
)

var (
	errTooLarge = fmt.Errorf("the result is larger than the limit of %d MiB", MaxResultBytes>>20)
	errTooMuch  = fmt.Errorf("the expression handles more than the limit of %d MiB of text", maxWork>>20)
)

// frame is the state of one evaluation.
type frame struct {
	scope          Scope
	work           int
	nextCheckpoint int
	depth          int // of evaluateELString
	tab            tab.Tab
	charged        int
}

var frames = sync.Pool{New: func() any { return new(frame) }}

func newFrame(scope Scope) *frame {
	f := frames.Get().(*frame)
	*f = frame{scope: scope, nextCheckpoint: checkpointWork}
	return f
}

func (f *frame) release() {
	f.tab.Close()
	f.scope, f.tab.Payer = nil, nil
	frames.Put(f)
}

func (f *frame) spend(work int, at *place) {
	if f.work += work; f.work >= f.nextCheckpoint {
		f.checkpoint(at)
	}
}

func (f *frame) checkpoint(at *place) {
	if f.work > maxWork {
		at.check(errTooMuch)
	}
	f.nextCheckpoint = f.work + checkpointWork
	if f.tab.Payer == nil {
		f.tab = tab.For(f.scope)
	}
	f.tab.Reach(&f.charged, f.work/2) // a text counts as work when it is made, and again when it is used
	f.scope.Checkpoint()
}

// checkSize refuses a text of this many bytes, best before it is made.
func (p *place) checkSize(bytes int) {
	if bytes > MaxResultBytes {
		p.check(errTooLarge)
	}
}

// appendParts evaluates parts onto a result that began at dst[start].
func (f *frame) appendParts(dst []byte, start int, parts []part) []byte {
	for i := range parts {
		p := &parts[i]
		text := f.textOf(p.expression.get(f))
		p.expression.place.checkSize(len(dst) - start + len(p.prefix) + len(text))
		dst = append(append(dst, p.prefix...), text...)
	}
	return dst
}

// operand is a compiled expression or argument.
type operand struct {
	place *place
	// kind is that of every value it gives, apart from null.
	kind kind
	// evaluate is nil for a constant.
	evaluate func(*frame) value
	constant value
	// attribute is set if the operand only reads this attribute.
	attribute string
}

func (o *operand) isConstant() bool { return o.evaluate == nil }

func (o *operand) get(f *frame) value {
	v := o.constant
	if o.evaluate != nil {
		v = o.evaluate(f)
	}
	f.spend(callWork+len(v.text), o.place)
	return v
}

// step is a compiled function call, applied to its subject.
type step func(f *frame, subject value) value

// link is a step in a chain of calls.
type link struct {
	*call
	step step
}

func (f *frame) run(chain []link, v value) value {
	for i := range chain {
		l := &chain[i]
		if l.converts {
			v = f.convert(v, l.function.subject, &l.place)
		}
		if v.isNull() && !l.function.seesNull {
			v = l.function.whenNull
			continue
		}
		read := len(v.text)
		v = l.step(f, v)
		l.checkSize(len(v.text))
		f.spend(callWork+max(read, len(v.text)), &l.place)
	}
	return v
}
