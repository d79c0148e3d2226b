package rewrite

import "slices"

// The section ids.
const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
)

// The kinds of import and export.
const (
	kindFunction = iota
	kindTable
	kindMemory
	kindGlobal
)

// Rough sizes of what the runtime keeps in each instance.
const (
	tableEntryBytes = 8
	elementBytes    = 48
	segmentBytes    = 24
	globalBytes     = 96
)

// module holds what a scan has learnt, and the sections of the copy so far.
type module struct {
	policy Policy
	facts  Facts

	// What the module itself declares. Indexes are checked against these.
	types        []Signature
	functions    []uint32 // the type of each, imports first
	imported     int
	tables       []table
	memories     int
	globals      int
	elements     int
	dataSegments int // from the data count section

	hasDataCount  bool
	exportsMemory bool
	growsTables   bool
	locals        int
	names         *reader

	addedTypes []Signature
	out        [sectionDataCount]vector
}

type table struct {
	kind     byte
	min, max uint32
}

func (m *module) scan(file *reader) {
	type section struct {
		id   byte
		scan func(*reader)
	}
	remaining := []section{
		{sectionType, m.scanTypes},
		{sectionImport, m.scanImports},
		{sectionFunction, m.scanFunctions},
		{sectionTable, m.scanTables},
		{sectionMemory, m.scanMemory},
		{sectionGlobal, m.scanGlobals},
		{sectionExport, m.scanExports},
		{sectionStart, m.scanStart},
		{sectionElement, m.scanElements},
		{sectionDataCount, m.scanDataCount},
		{sectionCode, m.scanCode},
		{sectionData, m.scanData},
	}
	for len(file.rest) > 0 {
		id, content := nextSection(file)
		if id == sectionCustom {
			if string(content.sized().rest) == "name" {
				m.names = content
			}
			continue
		}
		at := slices.IndexFunc(remaining, func(s section) bool { return s.id == id })
		if at < 0 {
			content.malformed("section %d is unsupported, repeated or out of order", id)
		}
		remaining[at].scan(content)
		content.finish()
		remaining = remaining[at+1:]
	}
	if defined, bodies := len(m.functions)-m.imported, m.out[sectionCode].length; defined != bodies {
		fail("it is truncated or malformed: it declares %d functions and has code for %d", defined, bodies)
	}
	if !m.exportsMemory {
		fail("it does not export its memory as %q", m.policy.Memory)
	}
}

func nextSection(file *reader) (id byte, content *reader) {
	id, start := file.byte(), file.offset()
	if catch(func() { content = file.sized() }) != nil {
		fail("it is truncated: the section at byte %d runs past the end of the file, at byte %d", start-1, file.end)
	}
	return id, content
}

func (m *module) scanTypes(r *reader) {
	valueTypes := func(what string, limit int) string {
		types := make([]byte, r.count(what, limit))
		for i := range types {
			types[i] = r.valueType()
		}
		return string(types)
	}
	for range r.count("types", maxTypes) {
		if r.byte() != 0x60 {
			r.malformed("only function types are supported")
		}
		params := valueTypes("parameters in a function", maxParameters)
		m.types = append(m.types, Signature{params, valueTypes("results of a function", maxResults)})
	}
}

func (m *module) scanImports(r *reader) {
	for range r.count("imports", maxImports) {
		from, name := r.name(), r.name()
		if r.byte() != kindFunction {
			fail("it imports %.200q, which is not a function; a module must define its own memory, tables and globals", from+"."+name)
		}
		typeIndex := r.index("type", len(m.types))
		offered, known := m.policy.Imports[from][name]
		if !known {
			fail("it imports %.200q, which the host does not offer", from+"."+name)
		}
		if m.types[typeIndex] != offered {
			fail("it imports %s.%s as %s, but that function is %s", from, name, m.types[typeIndex], offered)
		}
		m.addImport(from, name, typeIndex)
		m.functions = append(m.functions, typeIndex)
	}
	m.imported = len(m.functions)
}

func (m *module) addImport(from, name string, typeIndex uint32) {
	w := m.out[sectionImport].add()
	w.name(from)
	w.name(name)
	w.op(kindFunction, typeIndex)
}

func (m *module) scanFunctions(r *reader) {
	for range r.count("functions", maxFunctions) {
		typeIndex := r.index("type", len(m.types))
		m.functions = append(m.functions, typeIndex)
		m.out[sectionFunction].add().u32(typeIndex)
	}
}

// scanLimits gives absent as the maximum where none is declared.
func scanLimits(r *reader, absent uint32) (minimum, maximum uint32) {
	flags := r.byte()
	if flags > 1 {
		fail("it declares a shared or 64-bit memory or table, which is not supported")
	}
	minimum = r.u32()
	if flags == 0 {
		return minimum, absent
	}
	if maximum = r.u32(); maximum < minimum {
		r.malformed("a maximum size is below its minimum")
	}
	return minimum, maximum
}

func (w *writer) limits(minimum, maximum uint32) {
	w.op(1, minimum)
	w.u32(maximum)
}

func (m *module) scanTables(r *reader) {
	var entries uint64
	for range r.count("tables", maxTables) {
		t := table{kind: r.referenceType()}
		t.min, t.max = scanLimits(r, maxTableEntries)
		if entries += uint64(t.min); entries > maxTableEntries {
			fail("it declares %d table entries; the limit is %d", entries, maxTableEntries)
		}
		m.tables = append(m.tables, t)
	}
}

func (m *module) scanMemory(r *reader) {
	for range r.count("memories", 1) {
		minimum, maximum := scanLimits(r, maxMemoryPages)
		if max(minimum, maximum) > maxMemoryPages {
			fail("it declares a memory of more than 4 GiB")
		}
		m.memories++
		m.facts.InitialMemory = int64(minimum) * PageSize
		m.out[sectionMemory].add().limits(minimum, maximum)
	}
}

func (m *module) scanGlobals(r *reader) {
	for range r.count("globals", maxGlobals) {
		kind, mutable := r.valueType(), r.byte()
		if mutable > 1 {
			r.malformed("a global is neither constant nor mutable")
		}
		w := m.out[sectionGlobal].add()
		w.raw(kind, mutable)
		m.copyConstant(r, w)
		m.globals++
		m.facts.Overhead += globalBytes
	}
}

// copyConstant copies a constant expression. With no imported globals to read,
// it can only be a literal or a reference.
func (m *module) copyConstant(r *reader, w *writer) {
	code := r.byte()
	w.raw(code)
	switch code {
	case opI32Const, opI64Const, opF32Const, opF64Const, opRefNull:
		copyLiteral(r, w, code)
	case opRefFunc:
		w.u32(m.renumber(r.index("function", len(m.functions))))
	case prefixVector:
		if r.u32() != vectorConst {
			r.malformed("an initial value is not a constant")
		}
		w.raw(vectorConst)
		w.raw(r.bytes(16)...)
	default:
		r.malformed("an initial value is not a constant")
	}
	if r.byte() != opEnd {
		r.malformed("an initial value is not a single constant")
	}
	w.raw(opEnd)
}

func (m *module) scanExports(r *reader) {
	for range r.count("exports", maxExports) {
		name, kind := r.name(), r.byte()
		var index uint32
		switch kind {
		case kindFunction:
			index = r.index("function", len(m.functions))
		case kindTable:
			r.index("table", len(m.tables))
		case kindMemory:
			r.index("memory", m.memories)
			m.exportsMemory = m.exportsMemory || name == m.policy.Memory
		case kindGlobal:
			r.index("global", m.globals)
		default:
			r.malformed("exports of kind %d are not supported", kind)
		}
		if wanted, matters := m.policy.Exports[name]; matters {
			if kind != kindFunction {
				fail("its export %s is not a function", name)
			}
			m.addExport(name, index, wanted)
		}
	}
}

func (m *module) scanStart(r *reader) {
	m.addExport(StartExport, r.index("function", len(m.functions)), Signature{})
}

func (m *module) addExport(name string, function uint32, wanted Signature) {
	switch actual := m.types[m.functions[function]]; {
	case actual != wanted:
		fail("it exports %s as %s, but that function must be %s", name, actual, wanted)
	case int(function) < m.imported:
		fail("its export %s is an import, not a function of its own", name)
	case slices.Contains(m.facts.Exports, name):
		fail("it exports %s twice", name)
	}
	m.facts.Exports = append(m.facts.Exports, name)
	w := m.out[sectionExport].add()
	w.name(name)
	w.op(kindFunction, m.renumber(function))
}

// renumber makes room for the meter's import, which follows the module's own.
func (m *module) renumber(function uint32) uint32 {
	if int(function) < m.imported {
		return function
	}
	return function + 1
}

// addType returns the index of a type that only the added code uses.
func (m *module) addType(signature Signature) uint32 {
	at := slices.Index(m.addedTypes, signature)
	if at < 0 {
		at = len(m.addedTypes)
		m.addedTypes = append(m.addedTypes, signature)
	}
	return uint32(len(m.types) + at)
}

func (m *module) encode(originalSize int) []byte {
	m.addMeter()
	for _, signature := range slices.Concat(m.types, m.addedTypes) {
		w := m.out[sectionType].add()
		w.raw(0x60)
		w.name(signature.Params)
		w.name(signature.Results)
	}
	m.addTables()
	memory := m.out[sectionExport].add()
	memory.name(m.policy.Memory)
	memory.op(kindMemory, 0)

	out := append(make(writer, 0, originalSize+originalSize/4), header...)
	for id := byte(sectionType); id <= sectionData; id++ {
		if id == sectionCode && m.hasDataCount {
			var count writer
			count.count(m.dataSegments)
			out.raw(sectionDataCount)
			out.sized(count)
		}
		out.section(id, m.out[id])
	}
	out.raw(sectionCustom)
	out.sized(m.functionNames())
	return out
}

// addTables gives every table a maximum, sharing out what the cap leaves.
func (m *module) addTables() {
	var room uint32
	if m.growsTables {
		room = maxTableEntries
		for _, t := range m.tables {
			room -= t.min
		}
	}
	for _, t := range m.tables {
		maximum := min(t.max, t.min+room/uint32(len(m.tables)))
		w := m.out[sectionTable].add()
		w.raw(t.kind)
		w.limits(t.min, maximum)
		m.facts.Overhead += int64(maximum) * tableEntryBytes
	}
}
