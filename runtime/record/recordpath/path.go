// Package recordpath compiles and evaluates NiFi's RecordPath, which picks fields out of a record.
//
// Paths come from tenants and run natively, so every evaluation is bounded in size and can be stopped.
package recordpath

import (
	"fmt"
	"strings"

	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/internal/recent"
)

const (
	// MaxBytes is the length of the longest path.
	MaxBytes = 64 << 10
	maxDepth = 100
)

// Path is a compiled RecordPath. It is safe for concurrent use.
type Path struct {
	source string
	term   term
	// names is set if the path is no more than /a/b/c.
	names []string
}

// term is a compiled part of a path.
type term struct {
	// push adds the fields that the term selects to the evaluator's stack.
	push func(e *Evaluator, at position)
	// constant is set for a literal.
	constant *Field
	// isTest is set if it gives booleans, and so may stand in a predicate.
	isTest bool
}

// position is where absolute and relative paths start.
type position struct{ root, current *Field }

// Compile checks a path and prepares it. Any error is an *expr.Error, with a position.
func Compile(text string) (*Path, error) { return CompilePaced(text, nil) }

// CompilePaced is Compile with checkpoints, since a long path full of patterns can take a second.
func CompilePaced(text string, pacer javaregex.Pacer) (_ *Path, err error) {
	defer catch(&err)
	if len(text) > MaxBytes {
		place{}.fail("the path is longer than the limit of %d KiB", MaxBytes>>10)
	}
	p := &parser{source: strings.Clone(text), pacer: pacer, plain: true}
	compiled := &Path{source: p.source, term: p.whole()}
	if p.plain {
		compiled.names = p.names
	}
	return compiled, nil
}

var cache = recent.Cache(256, 1024, Compile)

// Cached is Compile for paths that change at run time.
func Cached(text string) (*Path, error) { return cache(text) }

// String returns the text of the path.
func (p *Path) String() string { return p.source }

// IsAbsolute reports whether the path starts with a slash, and so is neither relative nor a function.
func (p *Path) IsAbsolute() bool {
	return strings.HasPrefix(strings.TrimLeft(p.source, whiteSpace), "/")
}

// Names gives a, b and c for /a/b/c, and nil for a path with anything but names.
// The slice must not be changed.
func (p *Path) Names() []string { return p.names }

// place is a position in a path, held as the text before it, and the function called there.
type place struct{ before, function string }

// failure carries an error out of nested closures, so that the usual path returns plain values.
type failure struct{ error }

func (p place) check(err error) {
	if err == nil {
		return
	}
	if p.function != "" {
		err = fmt.Errorf("%s: %w", p.function, err)
	}
	panic(failure{expr.ErrorAfter(p.before, err)})
}

func (p place) fail(format string, values ...any) { p.check(fmt.Errorf(format, values...)) }

// catch lets any other panic, such as a checkpoint's, pass on.
func catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case failure:
		*err = caught.error
	default:
		panic(caught)
	}
}
