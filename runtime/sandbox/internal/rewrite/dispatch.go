package rewrite

import "slices"

// Go compiles each function to one loop around a switch, so that it can be
// entered again after any call:
//
//	loop
//	  block … block
//	    local.get $pc  br_table …
//	  end  part 0
//	  end  part 1 …
//	end
//
// Every jump, even that of an if, sets $pc and goes round the loop, where it
// would meet the fuel check. So a function of exactly this shape is rebuilt
// first, with forward jumps as plain branches and a loop of its own for each
// backward one. See [restructure].

// dispatcher describes such a loop.
type dispatcher struct {
	loop int    // the index of its loop instruction
	pc   uint32 // the local
	// partOf maps each value of the local to a part. It never decreases, and
	// its last entry also stands for all larger values.
	partOf []uint32
	// ends holds the end instruction before each part, and then the loop's.
	ends []int
	// lastJumpBack holds, for each part, the last part at or after it that
	// jumps to it, or -1.
	lastJumpBack []int
}

func (d *dispatcher) parts() int { return len(d.ends) - 1 }

// firstValue returns the least value of the local that leads to a part, or to
// a later one if none does.
func (d *dispatcher) firstValue(part int) int {
	value, _ := slices.BinarySearch(d.partOf, uint32(part))
	return value
}

// jumpAt returns the part that instruction i jumps to, if it is the branch of
// "i32.const; local.set $pc; br".
func (d *dispatcher) jumpAt(f *function, i int) (part int, ok bool) {
	constant, set := f.instructions[i-2], f.instructions[i-1]
	if f.instructions[i].op != opBr || set.op != opLocalSet || set.value != d.pc || constant.op != opI32Const {
		return 0, false
	}
	return int(d.partOf[min(constant.value, uint32(len(d.partOf)-1))]), true
}

// justSet reports whether instruction i follows "local.set $pc; i32.const",
// which is how Go borrows the local for an indirect call.
func (d *dispatcher) justSet(f *function, i int) bool {
	return i >= 2 && f.instructions[i-1].op == opI32Const && f.instructions[i-2].op == opLocalSet && f.instructions[i-2].value == d.pc
}

// findDispatcher returns nil unless the function's first loop has the shape,
// and nothing else could tell that it was rebuilt.
func findDispatcher(f *function) *dispatcher {
	d := &dispatcher{loop: slices.IndexFunc(f.instructions, func(in instruction) bool { return in.op == opLoop })}
	isPlain := func(i int, op byte) bool { return f.instructions[i].op == op && f.encoding(i)[1] == blockEmpty }
	if d.loop < 0 || !isPlain(d.loop, opLoop) {
		return nil
	}
	selector := d.loop + 1
	for isPlain(selector, opBlock) {
		selector++
	}
	parts := selector - d.loop - 1
	if f.instructions[selector].op != opLocalGet || f.instructions[selector+1].op != opBrTable || f.instructions[selector+2].op != opEnd {
		return nil
	}
	d.pc = f.instructions[selector].value
	for i, in := range f.instructions {
		if in.op == opLocalGet && in.value == d.pc && i != selector && !d.justSet(f, i) {
			return nil
		}
	}
	d.partOf = f.targets(selector + 1)
	if !slices.IsSorted(d.partOf) || int(d.partOf[len(d.partOf)-1]) >= parts || !d.findParts(f, selector+2, parts) {
		return nil
	}
	return d
}

// findParts reports whether the parts leave each other by jumps alone.
func (d *dispatcher) findParts(f *function, firstEnd, parts int) bool {
	d.ends, d.lastJumpBack = []int{firstEnd}, slices.Repeat([]int{-1}, parts)
	depth := 0
	for i := firstEnd + 1; d.parts() < parts; i++ {
		current := d.parts()
		switch in := f.instructions[i]; in.op {
		case opBlock, opLoop, opIf:
			depth++
		case opEnd:
			if depth == 0 {
				d.ends = append(d.ends, i)
			} else {
				depth--
			}
		case opBrTable:
			return false
		case opBr, opBrIf:
			label, loopLabel := int(in.value), depth+parts-1-current
			if label < depth || label > loopLabel {
				continue
			}
			target, ok := d.jumpAt(f, i)
			if !ok || label != loopLabel {
				return false
			}
			if target <= current {
				d.lastJumpBack[target] = current
			}
		}
	}
	return true
}
