package rewrite

import "slices"

// maxRegionDepth bounds how many switches a jump into nested loops can pass.
const maxRegionDepth = 8

// region is a run of a dispatcher's parts. Other than a single part, it is laid
// out as the dispatcher was, as a switch over its members.
type region struct {
	first, last int
	isLoop      bool
	members     []*region
	// current is the member being written.
	current int
}

func (r *region) contains(part int) bool { return r.first <= part && part <= r.last }

func (r *region) memberOf(part int) int {
	at, _ := slices.BinarySearchFunc(r.members, part, func(member *region, part int) int { return member.last - part })
	return at
}

// openLabels counts the region's own label and the blocks that have yet to end.
func (r *region) openLabels() int { return len(r.members) - r.current }

// plan nests a loop for each part that is jumped back to, from that part to the
// last jump. Loops that would overlap are stretched to nest. Budget bounds the
// entries that their switches add; a jump back to a part left without a loop
// goes round the nearest one outside it.
func (d *dispatcher) plan(budget int) *region {
	reach := slices.Clone(d.lastJumpBack)
	for first := len(reach) - 1; first >= 0; first-- {
		for inner := first + 1; inner <= reach[first]; inner = max(inner, reach[inner]) + 1 {
			reach[first] = max(reach[first], reach[inner])
		}
	}
	whole := &region{last: d.parts() - 1}
	var fill func(r *region, depth int)
	fill = func(r *region, depth int) {
		for part := r.first; part <= r.last; {
			member := &region{first: part, last: part}
			if isOwnHead := depth > 0 && part == r.first; reach[part] >= 0 && !isOwnHead {
				if entries := d.firstValue(reach[part]+1) - d.firstValue(part); entries <= budget && depth < maxRegionDepth {
					budget -= entries
					member.last, member.isLoop = reach[part], true
					fill(member, depth+1)
				} else {
					r.isLoop = true
				}
			}
			r.members = append(r.members, member)
			part = member.last + 1
		}
	}
	fill(whole, 0)
	return whole
}

// restructure writes to out the function f with its dispatcher rebuilt, and
// reports whether it has one.
func restructure(f, out *function) bool {
	d := findDispatcher(f)
	if d == nil {
		return false
	}
	*out = function{f.signature, f.locals, f.declarations, out.instructions[:0], out.code[:0]}
	b := builder{dispatcher: d, from: f, to: out}
	for i := range d.loop {
		b.copy(i)
	}
	b.region(d.plan(len(f.instructions)))
	for i := d.ends[d.parts()] + 1; i < len(f.instructions); i++ {
		b.copy(i)
	}
	return true
}

type builder struct {
	*dispatcher
	from, to *function
	open     []*region
}

// added records the instruction whose bytes were just written.
func (b *builder) added(in instruction) {
	in.end = uint32(len(b.to.code))
	b.to.instructions = append(b.to.instructions, in)
}

func (b *builder) copy(i int) {
	b.to.code.raw(b.from.encoding(i)...)
	b.added(b.from.instructions[i])
}

func (b *builder) emit(encoding ...byte) {
	b.to.code.raw(encoding...)
	b.added(instruction{op: encoding[0]})
}

func (b *builder) emitIndexed(op byte, index int) {
	b.to.code.op(op, uint32(index))
	b.added(instruction{op: op, value: uint32(index)})
}

func (b *builder) emitConstant(value int) {
	b.to.code.i32(int32(value))
	b.added(instruction{op: opI32Const, value: uint32(value)})
}

// aimAt sets the local so that the switches ahead lead to a part.
func (b *builder) aimAt(part int) {
	b.emitConstant(b.firstValue(part))
	b.emitIndexed(opLocalSet, int(b.pc))
}

func (b *builder) region(r *region) {
	if r.isLoop {
		b.emit(opLoop, blockEmpty)
	} else {
		b.emit(opBlock, blockEmpty)
	}
	for range r.members {
		b.emit(opBlock, blockEmpty)
	}
	if len(r.members) > 1 {
		b.switchOver(r)
	}
	b.open = append(b.open, r)
	for i, member := range r.members {
		if i > 0 && member.isLoop {
			b.aimAt(member.first) // the part before falls into it
		}
		b.emit(opEnd)
		r.current = i
		if member.isLoop {
			b.region(member)
		} else {
			b.part(member.first)
		}
	}
	b.open = b.open[:len(b.open)-1]
	b.emit(opEnd)
}

// switchOver branches to the member that the local names. That is nearly
// always the first, which is tried without a table.
func (b *builder) switchOver(r *region) {
	second, end := b.firstValue(r.members[1].first), b.firstValue(r.last+1)
	if second == end {
		return
	}
	b.emitIndexed(opLocalGet, int(b.pc))
	b.emitConstant(second)
	b.emit(opI32LtU)
	b.emitIndexed(opBrIf, 0)
	if last := r.memberOf(int(b.partOf[end-1])); last == r.memberOf(int(b.partOf[second])) {
		b.emitIndexed(opBr, last)
		return
	}
	b.emitIndexed(opLocalGet, int(b.pc))
	b.emitConstant(second)
	b.emit(opI32Sub)
	b.to.code.op(opBrTable, uint32(end-second-1))
	for _, part := range b.partOf[second:end] {
		b.to.code.count(r.memberOf(int(part)))
	}
	b.added(instruction{op: opBrTable})
}

func (b *builder) part(part int) {
	depth, oldLabels, newLabels := 0, b.parts()-part, 0
	for _, r := range b.open {
		newLabels += r.openLabels()
	}
	for i := b.ends[part] + 1; i < b.ends[part+1]; i++ {
		in := b.from.instructions[i]
		depth += in.nesting()
		switch label := int(in.value); {
		case in.op != opBr && in.op != opBrIf, label < depth:
			b.copy(i)
		case label >= depth+oldLabels:
			b.emitIndexed(in.op, label-oldLabels+newLabels)
		default:
			target, _ := b.jumpAt(b.from, i)
			b.emitIndexed(opBr, depth+b.labelFor(target))
		}
	}
}

// labelFor returns the label that leads toward a part, once the local names it.
func (b *builder) labelFor(part int) (label int) {
	for _, r := range slices.Backward(b.open) {
		if r.contains(part) {
			if ahead := r.memberOf(part) - r.current; ahead > 0 {
				return label + ahead - 1
			}
			return label + r.openLabels() - 1
		}
		label += r.openLabels()
	}
	panic("the outermost region holds every part")
}
