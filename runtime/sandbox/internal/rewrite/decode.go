package rewrite

// The opcodes that are treated apart from their neighbours.
const (
	opUnreachable  = 0x00
	opNop          = 0x01
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1a
	opSelect       = 0x1b
	opSelectTyped  = 0x1c
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opTableGet     = 0x25
	opTableSet     = 0x26
	opFirstAccess  = 0x28 // loads and stores
	opLastAccess   = 0x3e
	opMemorySize   = 0x3f
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opFirstNumeric = 0x45
	opI32LtS       = 0x48
	opI32LtU       = 0x49
	opI32Add       = 0x6a
	opI32Sub       = 0x6b
	opI32Or        = 0x72
	opI32ShrU      = 0x76
	opLastNumeric  = 0xc4
	opRefNull      = 0xd0
	opRefIsNull    = 0xd1
	opRefFunc      = 0xd2
	prefixMisc     = 0xfc
	prefixVector   = 0xfd

	blockEmpty = 0x40
)

// The instructions after prefixMisc.
const (
	miscLastTruncation = iota + 7
	miscMemoryInit
	miscDataDrop
	miscMemoryCopy
	miscMemoryFill
	miscTableInit
	miscElemDrop
	miscTableCopy
	miscTableGrow
	miscTableSize
	miscTableFill
)

const vectorConst = 12

// instruction is one checked instruction. Its encoding ends at end in
// function.code, where the next one's begins.
type instruction struct {
	op    byte
	sub   byte   // what follows prefixMisc
	tight bool   // a loop with no call or other loop in it
	value uint32 // a label, local, function or i32 constant, or a loop's cost
	end   uint32
}

// nesting is the number of labels that the instruction opens.
func (in instruction) nesting() int {
	switch in.op {
	case opBlock, opLoop, opIf:
		return 1
	case opEnd:
		return -1
	}
	return 0
}

// function is one decoded body. Its slices are reused for the next.
type function struct {
	signature    Signature
	locals       int // with the parameters
	declarations vector
	instructions []instruction
	code         writer
}

// encoding returns the bytes of instruction i.
func (f *function) encoding(i int) []byte {
	if i == 0 {
		return f.code[:f.instructions[0].end]
	}
	return f.code[f.instructions[i-1].end:f.instructions[i].end]
}

// targets returns the labels of the br_table at i, ending with its default.
func (f *function) targets(i int) []uint32 {
	table := reader{rest: f.encoding(i)[1:]}
	labels := make([]uint32, table.u32()+1)
	for i := range labels {
		labels[i] = table.u32()
	}
	return labels
}

func (m *module) scanCode(r *reader) {
	count := int(r.count("function bodies", maxFunctions))
	if defined := len(m.functions) - m.imported; count != defined {
		r.malformed("it declares %d functions and has code for %d", defined, count)
	}
	var (
		f, rebuilt function
		body       writer
	)
	largest := 2*len(r.rest) + maxFunctionBytes
	m.out[sectionCode].writer = make(writer, 0, len(r.rest)+len(r.rest)/4)
	for _, typeIndex := range m.functions[m.imported:] {
		source := r.sized()
		if len(source.rest) > maxFunctionBytes {
			fail("it has a function of %d bytes; the limit is %d", len(source.rest), maxFunctionBytes)
		}
		f = function{signature: m.types[typeIndex], instructions: f.instructions[:0], code: f.code[:0]}
		m.decodeLocals(source, &f)
		m.decodeBody(source, &f)
		body = body[:0]
		if restructure(&f, &rebuilt) {
			m.meter(&rebuilt, &body)
		} else {
			m.meter(&f, &body)
		}
		m.out[sectionCode].add().sized(body)
		if len(m.out[sectionCode].writer) > largest {
			fail("it is so dense in loops and calls that metering would more than double its size")
		}
	}
}

func (m *module) decodeLocals(r *reader, f *function) {
	total := uint64(len(f.signature.Params))
	for range r.count("groups of locals", maxLocals) {
		count, kind := r.u32(), r.valueType()
		if total += uint64(count); total > maxLocals {
			fail("it declares %d locals in a function; the limit is %d", total, maxLocals)
		}
		w := f.declarations.add()
		w.u32(count)
		w.raw(kind)
	}
	f.locals = int(total)
	if m.locals += f.locals; m.locals > maxModuleLocals {
		fail("its functions declare more than %d locals in all", maxModuleLocals)
	}
}

func (m *module) decodeBody(r *reader, f *function) {
	for labels := 1; labels > 0; {
		in := instruction{op: r.byte()}
		f.code.raw(in.op)
		switch in.op {
		case opBlock, opLoop, opIf:
			if labels++; labels > maxNesting {
				fail("it nests blocks more than %d deep", maxNesting)
			}
			m.copyBlockType(r, &f.code)
		case opEnd:
			labels--
		case opBr, opBrIf:
			in.value = copyIndex(r, &f.code, "label", labels)
		case opBrTable:
			count := r.count("targets of a branch", maxBranchTargets)
			f.code.u32(count)
			for range count + 1 {
				copyIndex(r, &f.code, "label", labels)
			}
		case opLocalGet, opLocalSet, opLocalTee:
			in.value = copyIndex(r, &f.code, "local", f.locals)
		default:
			m.copyOperands(r, &f.code, &in)
		}
		in.end = uint32(len(f.code))
		f.instructions = append(f.instructions, in)
	}
	r.finish()
}

func copyIndex(r *reader, w *writer, what string, declared int) uint32 {
	index := r.index(what, declared)
	w.u32(index)
	return index
}

func (m *module) copyBlockType(r *reader, w *writer) {
	if len(r.rest) > 0 && (r.rest[0] == blockEmpty || typeName(r.rest[0]) != "") {
		w.raw(r.byte())
		return
	}
	index := r.signed(33)
	if index < 0 || index >= int64(len(m.types)) {
		fail("at byte %d it refers to type %d, which it does not declare", r.offset(), index)
	}
	w.signed(index)
}

// copyOperands handles the instructions whose checks do not depend on the
// function that they are in.
func (m *module) copyOperands(r *reader, w *writer, in *instruction) {
	switch in.op {
	case opUnreachable, opNop, opElse, opReturn, opDrop, opSelect, opRefIsNull:
	case opCall:
		in.value = r.index("function", len(m.functions))
		w.u32(m.renumber(in.value))
	case opCallIndirect:
		copyIndex(r, w, "type", len(m.types))
		copyIndex(r, w, "table", len(m.tables))
	case opSelectTyped:
		if r.u32() != 1 {
			r.malformed("select must have one type")
		}
		w.raw(1, r.valueType())
	case opGlobalGet, opGlobalSet:
		copyIndex(r, w, "global", m.globals)
	case opTableGet, opTableSet:
		copyIndex(r, w, "table", len(m.tables))
	case opMemorySize, opMemoryGrow:
		copyIndex(r, w, "memory", m.memories)
	case opI32Const, opI64Const, opF32Const, opF64Const, opRefNull:
		in.value = copyLiteral(r, w, in.op)
	case opRefFunc:
		// The runtime allocates for each execution and frees nothing.
		fail("at byte %d it uses ref.func in a function; put the reference in a table or a global", r.offset())
	case prefixMisc:
		in.sub = m.copyMisc(r, w)
	case prefixVector:
		copyVector(r, w)
	default:
		if in.op >= opFirstAccess && in.op <= opLastAccess {
			copyAddress(r, w)
		} else if in.op < opFirstNumeric || in.op > opLastNumeric {
			fail("at byte %d it uses the opcode %#02x%s, which is not supported", r.offset()-1, in.op, featureOf(in.op))
		}
	}
}

// copyLiteral copies a constant's operand, and returns it if it is an i32.
func copyLiteral(r *reader, w *writer, op byte) uint32 {
	switch op {
	case opI32Const:
		value := r.signed(32)
		w.signed(value)
		return uint32(value)
	case opI64Const:
		w.signed(r.signed(64))
	case opF32Const:
		w.raw(r.bytes(4)...)
	case opF64Const:
		w.raw(r.bytes(8)...)
	case opRefNull:
		w.raw(r.referenceType())
	}
	return 0
}

func featureOf(op byte) string {
	switch op {
	case 0x06, 0x07, 0x08, 0x09, 0x0a, 0x18, 0x19, 0x1f:
		return " (exception handling)"
	case 0x12, 0x13:
		return " (tail calls)"
	case 0x14, 0x15, 0xd3, 0xd4, 0xd5, 0xd6, 0xfb:
		return " (typed references or garbage collection)"
	case 0xfe:
		return " (threads)"
	}
	return ""
}

func copyAddress(r *reader, w *writer) {
	const maxAlignment = 4
	alignment := r.u32()
	if alignment > maxAlignment {
		r.malformed("a memory access has the alignment %d", alignment)
	}
	w.u32(alignment)
	w.u32(r.u32())
}

func (m *module) copyMisc(r *reader, w *writer) byte {
	sub := r.u32()
	w.u32(sub)
	switch sub {
	case miscMemoryInit:
		copyIndex(r, w, "data segment", m.dataSegments)
		copyIndex(r, w, "memory", m.memories)
	case miscDataDrop:
		copyIndex(r, w, "data segment", m.dataSegments)
	case miscMemoryCopy:
		copyIndex(r, w, "memory", m.memories)
		copyIndex(r, w, "memory", m.memories)
	case miscMemoryFill:
		copyIndex(r, w, "memory", m.memories)
	case miscTableInit:
		copyIndex(r, w, "element segment", m.elements)
		copyIndex(r, w, "table", len(m.tables))
	case miscElemDrop:
		copyIndex(r, w, "element segment", m.elements)
	case miscTableCopy:
		copyIndex(r, w, "table", len(m.tables))
		copyIndex(r, w, "table", len(m.tables))
	case miscTableGrow, miscTableSize, miscTableFill:
		copyIndex(r, w, "table", len(m.tables))
		m.growsTables = m.growsTables || sub == miscTableGrow
	default:
		if sub > miscLastTruncation {
			fail("at byte %d it uses the opcode 0xfc %d, which is not supported", r.offset(), sub)
		}
	}
	return byte(sub)
}

func copyVector(r *reader, w *writer) {
	sub := r.u32()
	w.u32(sub)
	switch {
	case sub <= 11, sub == 92, sub == 93: // loads and stores
		copyAddress(r, w)
	case sub <= 13: // a constant or a shuffle
		w.raw(r.bytes(16)...)
	case sub >= 21 && sub <= 34: // extract or replace a lane
		w.raw(r.byte())
	case sub >= 84 && sub <= 91: // load or store a lane
		copyAddress(r, w)
		w.raw(r.byte())
	case sub > 255 || isUnassignedVectorOp(sub):
		fail("at byte %d it uses the opcode 0xfd %d, which is not supported", r.offset(), sub)
	}
}

func isUnassignedVectorOp(sub uint32) bool {
	switch sub {
	case 154, 162, 165, 166, 175, 176, 178, 179, 180, 187, 194, 197, 198, 207, 208, 210, 211, 212, 226, 238:
		return true
	}
	return false
}
