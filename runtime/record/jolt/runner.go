package jolt

import (
	"strconv"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/record"
)

const (
	// MaxBytes bounds the text that a transform copies or makes for one result,
	// as record.MaxValues does the values.
	MaxBytes = 2 * record.MaxBytes
	// stepsPerCheckpoint is well under a millisecond of work.
	stepsPerCheckpoint = 8192
	bytesPerStep       = 64
	// wide is the number of keys from which an object gets an index.
	wide = 32
	// indexEntryBytes is about what a key costs in an index.
	indexEntryBytes = 64
)

// Runner applies transforms, one at a time.
type Runner struct {
	// Arena holds the results, and its Tab is charged. It must be set.
	Arena *record.Arena
	// Pacer is called during long work. It may be nil.
	Pacer javaregex.Pacer

	// levels are the keys that a walk has matched, outermost first.
	levels   []level
	captures []string
	// places and arguments are stacks for the paths and calls being worked out.
	places    []place
	arguments []record.Value
	text      []byte

	indexes              map[*record.Record]*index
	indexed              int
	values, bytes, steps int
}

// level is one matched key.
type level struct {
	key   string
	value record.Value
	// captures are what the key's wildcards stood for.
	captures []string
	// matches counts the keys inside it that have matched so far.
	matches int
	// isLookup marks the level of an @, which counts its matches with the one above.
	isLookup bool
}

// Apply transforms a value, which it may change. The result shares text with
// it, and is stale once the arena is reset.
func (r *Runner) Apply(t *Transform, v record.Value) (_ record.Value, err error) {
	defer catch(&err)
	defer r.dropIndexes()
	r.values, r.bytes, r.places, r.arguments = 0, 0, r.places[:0], r.arguments[:0]
	for _, apply := range t.steps {
		// Jolt lets a reference go one level above the root, where it finds the root again.
		root := level{key: "root", value: v}
		r.levels, r.captures = append(r.levels[:0], root, root), r.captures[:0]
		r.spend(1)
		v = apply(r, v)
	}
	return v, nil
}

// up gives the level that is a distance above the current one, or nil.
func (r *Runner) up(distance int) *level {
	if distance >= len(r.levels) {
		return nil
	}
	return &r.levels[len(r.levels)-1-distance]
}

// counter gives the matches of a level that exists.
func (r *Runner) counter(distance int) *int {
	for r.up(distance).isLookup {
		distance++
	}
	return &r.up(distance).matches
}

func (r *Runner) enter(l level) { r.levels = append(r.levels, l) }

func (r *Runner) leave() { r.levels = r.levels[:len(r.levels)-1] }

func (r *Runner) spend(steps int) {
	if r.steps += steps; r.steps >= stepsPerCheckpoint && r.Pacer != nil {
		r.steps = 0
		r.Pacer.Checkpoint()
	}
}

// grow counts what is about to be added to the result.
func (r *Runner) grow(values, bytes int) {
	if values > record.MaxValues-r.values {
		stop(hostabi.Limit, "the result has more values than the limit of %d; an array index may be too large", record.MaxValues)
	} else if bytes > MaxBytes-r.bytes {
		stop(hostabi.Limit, "the result is larger than the limit of %d MiB", MaxBytes>>20)
	}
	r.values, r.bytes = r.values+values, r.bytes+bytes
	r.spend(values + bytes/bytesPerStep)
}

// children gives the members of an object or the elements of an array, or nil.
func children(v record.Value) *record.Record {
	if list := v.List(); list != nil {
		return (*record.Record)(list)
	}
	return v.Record()
}

// keyAt is the name of a member, or the index of an element.
func keyAt(container record.Value, i int) string {
	if container.List() != nil {
		return strconv.Itoa(i)
	}
	return container.Record().Name(i)
}

func (r *Runner) container(isArray bool) record.Value {
	if isArray {
		return record.Array(r.Arena.List())
	}
	return record.Nested(r.Arena.Record())
}

func (r *Runner) list(elements ...record.Value) record.Value {
	made := r.container(true)
	r.grow(len(elements), 0)
	for _, element := range elements {
		made.List().Append(element)
	}
	return made
}

// copy makes a value that shares no object or array with v, to be put at a depth.
func (r *Runner) copy(v record.Value, depth int) record.Value {
	from := children(v)
	if from == nil {
		r.grow(0, v.Spelling())
		return v
	} else if depth > record.MaxDepth {
		stop(hostabi.Limit, "the result is nested deeper than the limit of %d levels", record.MaxDepth)
	} else if size := from.Undecoded(); size > 0 {
		r.grow(0, size)
		return v.Clone(r.Arena)
	}
	made := r.container(v.List() != nil)
	for i := range from.Len() {
		r.add(children(made), from.Name(i), r.copy(from.At(i), depth+1))
	}
	if v.Kind() == record.KindMap {
		return record.Map(made.Record())
	}
	return made
}

func (r *Runner) add(to *record.Record, name string, v record.Value) int {
	r.grow(1, len(name))
	to.Append(name, v)
	return to.Len() - 1
}

// lengthen fills an array with nulls until it has an index.
func (r *Runner) lengthen(array *record.Record, index int) {
	if lacking := min(index, record.MaxValues) + 1 - array.Len(); lacking > 0 {
		r.grow(lacking, 0)
		for range lacking {
			array.Append("", record.Null())
		}
	}
}

// retain removes the members or elements that keep is false of.
func (r *Runner) retain(from *record.Record, keep func(i int) bool) {
	kept, size := 0, from.Len()
	r.spend(size)
	for i := range size {
		if !keep(i) {
			continue
		} else if kept < i {
			from.Rename(kept, from.Name(i))
			from.SetAt(kept, from.At(i))
		}
		kept++
	}
	for ; size > kept; size-- {
		from.RemoveAt(size - 1)
	}
	delete(r.indexes, from)
}

// index finds the keys of a wide object, which would take quadratic time by searching.
type index struct {
	places map[string]int
	known  int
}

// find is [record.Record.Index].
func (r *Runner) find(object *record.Record, name string) int {
	r.spend(1 + len(name)/bytesPerStep)
	if object.Len() < wide {
		return object.Index(name)
	}
	x := r.indexes[object]
	if x == nil {
		if r.indexes == nil {
			r.indexes = map[*record.Record]*index{}
		}
		x = &index{places: map[string]int{}}
		r.indexes[object] = x
	}
	if more := object.Len() - x.known; more > 0 {
		r.indexed += more * indexEntryBytes
		r.Arena.Tab.Add(more * indexEntryBytes)
	}
	for ; x.known < object.Len(); x.known++ {
		r.spend(1)
		x.places[object.Name(x.known)] = x.known
	}
	if at, found := x.places[name]; found {
		return at
	}
	return -1
}

// isShadowed tells whether a later member has the same name.
func (r *Runner) isShadowed(container record.Value, i int) bool {
	object := container.Record()
	return object != nil && r.find(object, object.Name(i)) != i
}

func (r *Runner) dropIndexes() {
	if r.indexed > 0 {
		r.Arena.Tab.Add(-r.indexed)
		r.indexes, r.indexed = nil, 0
	}
}
