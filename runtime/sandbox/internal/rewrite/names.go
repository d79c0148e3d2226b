package rewrite

import (
	"strings"
	"unicode"
)

// RefuelName is the added function's name in a stack trace.
const RefuelName = "weir:refuel"

const (
	subsectionFunctionNames = 1
	maxKeptNameBytes        = 200
)

// functionNames returns a name section with the names of the module's own
// functions and nothing else. Names only serve stack traces, so a damaged
// section is used as far as it can be read.
func (m *module) functionNames() []byte {
	var names vector
	add := func(function uint32, name string) {
		w := names.add()
		w.u32(function)
		w.name(name)
	}
	_ = catch(func() {
		for m.names != nil && len(m.names.rest) > 0 {
			if id, r := m.names.byte(), m.names.sized(); id == subsectionFunctionNames {
				next := uint32(m.imported)
				for range r.count("function names", len(m.functions)) {
					function, name := r.index("function", len(m.functions)), r.sized().rest
					if function >= next {
						add(m.renumber(function), printable(name))
						next = function + 1
					}
				}
				return
			}
		}
	})
	add(m.refuelFunction(), RefuelName)

	var section writer
	section.name("name")
	section.section(subsectionFunctionNames, names)
	return section
}

func printable(name []byte) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, string(name[:min(len(name), maxKeptNameBytes)]))
}
