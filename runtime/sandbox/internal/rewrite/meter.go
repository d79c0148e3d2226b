package rewrite

// Fuel is counted in instructions. A function pays on entry for all of its
// code outside loops, and a loop at its head for one whole round, so a guest
// never runs more than it has paid for, whichever branches it takes.
const (
	// fuelSlice is how much runs between calls to the host: under a millisecond
	// of ordinary code, which is also how long Go's collector may have to wait.
	fuelSlice = 1 << 20
	// callCost lets a caller pay for a small function that calls no other,
	// which then needs no check of its own.
	callCost = 48
	growCost = 1000
	// A bulk instruction pays one unit for each 1<<bulkShift bytes or entries.
	bulkShift = 3
	// maxConstantBulk is the longest constant length that is paid for in
	// advance, with the code around it.
	maxConstantBulk = 1024
	// maxCost lets any round of a loop fit in a slice. Longer code is checked
	// at least every second time that it runs.
	maxCost = fuelSlice / 2
)

// A frame's size is estimated from its locals and its length. The length also
// bounds the code that a deep recursion runs, unchecked, on its way back out.
const (
	frameBaseBytes           = 64
	frameBytesPerLocal       = 8
	instructionsPerFrameByte = 4
)

// The added globals and function follow the module's own.
func (m *module) fuelGlobal() uint32     { return uint32(m.globals) }
func (m *module) stackGlobal() uint32    { return uint32(m.globals) + 1 }
func (m *module) refuelFunction() uint32 { return uint32(len(m.functions)) + 1 }

// addMeter adds the two counters and the function that refuels.
func (m *module) addMeter() {
	for _, initial := range []int32{fuelSlice, StackAllowance} {
		w := m.out[sectionGlobal].add()
		w.raw(I32, 1)
		w.i32(initial)
		w.raw(opEnd)
	}
	m.addImport(MeterModule, MeterFunction, m.addType(Signature{Params: string(rune(I32))}))
	m.out[sectionFunction].add().u32(m.addType(Signature{}))

	body := writer{0} // no locals
	body.op(opGlobalGet, m.stackGlobal())
	body.op(opCall, uint32(m.imported))
	body.i32(fuelSlice)
	body.op(opGlobalSet, m.fuelGlobal())
	body.raw(opEnd)
	m.out[sectionCode].add().sized(body)
}

// price is what a function's entry must account for.
type price struct {
	fuel int32
	// frame is zero for a function that calls no other, and so cannot recurse.
	frame        int32
	needsScratch bool
}

// appraise prices a function, and stores the cost of each loop in its value.
func (m *module) appraise(f *function) price {
	type scope struct {
		loop  int // the loop's instruction
		depth int
		cost  int64
		loose bool // it holds a call or another loop
	}
	var (
		result price
		depth  int
	)
	scopes := []scope{{depth: -1, cost: int64(f.locals)}}
	for i, in := range f.instructions {
		current := &scopes[len(scopes)-1]
		current.cost++
		switch in.op {
		case opBlock, opIf:
			depth++
		case opLoop:
			depth++
			current.loose = true
			scopes = append(scopes, scope{loop: i, depth: depth})
		case opEnd:
			if current.depth == depth {
				loop := &f.instructions[current.loop]
				loop.value, loop.tight = uint32(min(current.cost, maxCost)), !current.loose
				scopes = scopes[:len(scopes)-1]
			}
			depth--
		case opCall, opCallIndirect:
			current.cost += callCost
			current.loose = true
			if in.op == opCallIndirect || int(in.value) >= m.imported {
				result.frame = int32(frameBaseBytes + frameBytesPerLocal*f.locals + len(f.instructions)/instructionsPerFrameByte)
			}
		case opMemoryGrow:
			current.cost += growCost
		case prefixMisc:
			current.loose = current.loose || isBulk(in)
			if f.paysByLength(i) {
				result.needsScratch = true
			} else if isBulk(in) {
				current.cost += int64(f.instructions[i-1].value >> bulkShift)
			}
		}
	}
	result.fuel = int32(min(scopes[0].cost, maxCost))
	return result
}

// isBulk reports whether an instruction's last operand is a length that its
// time depends on.
func isBulk(in instruction) bool {
	switch in.sub {
	case miscMemoryInit, miscMemoryCopy, miscMemoryFill, miscTableInit, miscTableCopy, miscTableGrow, miscTableFill:
		return true
	}
	return false
}

func (f *function) paysByLength(i int) bool {
	if !isBulk(f.instructions[i]) {
		return false
	}
	return i == 0 || f.instructions[i-1].op != opI32Const || f.instructions[i-1].value > maxConstantBulk
}

// meter writes a function's body with its checks.
func (m *module) meter(f *function, w *writer) {
	price := m.appraise(f)
	scratch := uint32(f.locals)
	if price.needsScratch {
		f.declarations.add().raw(1, I32)
	}
	w.count(f.declarations.length)
	w.raw(f.declarations.writer...)
	m.enter(f, w, price)

	depth := uint32(0)
	for i := 0; i < len(f.instructions); i++ {
		in := f.instructions[i]
		if in.tight && len(m.paramsOfBlock(f.encoding(i))) == 0 {
			i = m.meterTightLoop(f, i, w, depth, price)
			continue
		}
		depth += uint32(in.nesting())
		switch in.op {
		case opReturn:
			if price.frame > 0 {
				w.op(opBr, depth)
				continue
			}
		case prefixMisc:
			if f.paysByLength(i) {
				w.op(opLocalTee, scratch)
				w.op(opGlobalGet, m.fuelGlobal())
				w.op(opLocalGet, scratch)
				w.i32(bulkShift)
				w.raw(opI32ShrU, opI32Sub)
				w.op(opGlobalSet, m.fuelGlobal())
				w.op(opGlobalGet, m.fuelGlobal())
				m.refuelIfNegative(w)
			}
		}
		w.raw(f.encoding(i)...)
		if in.op == opLoop {
			w.adjust(m.fuelGlobal(), -int32(in.value))
			w.op(opGlobalGet, m.fuelGlobal())
			m.refuelIfNegative(w)
		}
	}
	if price.frame > 0 {
		w.adjust(m.stackGlobal(), price.frame)
		w.raw(opEnd)
	}
}

// meterTightLoop writes the loop at start and returns the index of its end.
// A call in the loop, however rare, would make the compiler keep its variables
// in memory, so the loop is left to refuel and then entered again:
//
//	block $done
//	  loop $again
//	    block $empty
//	      loop  pay, br_if $empty, the body  end
//	      br $done
//	    end
//	    call $refuel  br $again
//	  end
//	end
func (m *module) meterTightLoop(f *function, start int, w *writer, outerDepth uint32, price price) int {
	const addedLabels = 3
	w.raw(opBlock)
	w.raw(f.encoding(start)[1:]...)
	w.raw(opLoop, blockEmpty, opBlock, blockEmpty)
	w.raw(f.encoding(start)...)
	w.adjust(m.fuelGlobal(), -int32(f.instructions[start].value))
	w.op(opGlobalGet, m.fuelGlobal())
	w.i32(0)
	w.raw(opI32LtS, opBrIf, 1)

	depth := uint32(0)
	relabel := func(label uint32) uint32 {
		if label > depth {
			return label + addedLabels
		}
		return label
	}
	for i := start + 1; ; i++ {
		switch in := f.instructions[i]; {
		case in.op == opEnd && depth == 0:
			w.raw(opEnd, opBr, 2, opEnd)
			w.op(opCall, m.refuelFunction())
			w.raw(opBr, 0, opEnd, opUnreachable, opEnd)
			return i
		case in.op == opBr, in.op == opBrIf:
			w.op(in.op, relabel(in.value))
		case in.op == opBrTable:
			labels := f.targets(i)
			w.op(opBrTable, uint32(len(labels)-1))
			for _, label := range labels {
				w.u32(relabel(label))
			}
		case in.op == opReturn && price.frame > 0:
			w.op(opBr, relabel(depth+1+outerDepth))
		default:
			depth += uint32(in.nesting())
			w.raw(f.encoding(i)...)
		}
	}
}

func (m *module) paramsOfBlock(encoding []byte) string {
	blockType := reader{rest: encoding[1:]}
	if index := blockType.signed(33); index >= 0 {
		return m.types[index].Params
	}
	return ""
}

// enter writes the check at a function's entry. A function with a frame is
// wrapped in a block that takes the place of its outermost label, so that
// every way out passes the code that gives the frame back.
func (m *module) enter(f *function, w *writer, price price) {
	if price.frame == 0 && price.fuel <= callCost {
		return
	}
	w.adjust(m.fuelGlobal(), -price.fuel)
	w.op(opGlobalGet, m.fuelGlobal())
	if price.frame == 0 {
		m.refuelIfNegative(w)
		return
	}
	w.adjust(m.stackGlobal(), -price.frame)
	w.op(opGlobalGet, m.stackGlobal())
	w.raw(opI32Or)
	m.refuelIfNegative(w)

	w.raw(opBlock)
	switch results := f.signature.Results; len(results) {
	case 0:
		w.raw(blockEmpty)
	case 1:
		w.raw(results[0])
	default:
		w.signed(int64(m.addType(Signature{Results: results})))
	}
}

func (w *writer) adjust(global uint32, delta int32) {
	w.op(opGlobalGet, global)
	w.i32(delta)
	w.raw(opI32Add)
	w.op(opGlobalSet, global)
}

func (m *module) refuelIfNegative(w *writer) {
	w.i32(0)
	w.raw(opI32LtS, opIf, blockEmpty)
	w.op(opCall, m.refuelFunction())
	w.raw(opEnd)
}
