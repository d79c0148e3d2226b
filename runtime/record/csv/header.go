package csv

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/runtime/record"
)

// begin finds the table, reads its header and names the columns.
func (r *reader) begin() error {
	service := r.service
	if err := r.passPreface(service.skipLines); err != nil {
		return err
	}
	s, err := r.newSniffer()
	if err != nil {
		return err
	}
	isStated := r.separator != ""
	found, err := s.chooseSeparator(r.declared == nil || service.header == "true")
	if err != nil {
		return err
	} else if r.declared != nil && len(r.declared.Fields) == 1 && !isStated && service.header != "true" {
		found = s.sample(",")
	}
	table, hasHeader, err := r.findTable(s, found)
	if err != nil {
		return err
	}
	if hasHeader {
		filled := s.filledColumns(table)
		if len(table) > 0 {
			r.input.Pass(table[0].offset)
		}
		if err := r.nextRow(); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		} else if !service.ignoresNames {
			return r.nameColumns(filled)
		}
	}
	for _, field := range r.declared.Fields {
		r.columns = append(r.columns, column{name: field.Name})
	}
	return nil
}

// findTable gives the sample's rows from the header on, if there is a header.
func (r *reader) findTable(s sniffer, found sample) (table []sampleRow, hasHeader bool, err error) {
	service := r.service
	if service.hasSkipLines {
		found.start = 0
	}
	if r.declared != nil && service.header != "false" {
		for i, row := range found.rows[:min(len(found.rows), found.start+2)] {
			// Below a title of the table's own width, one name is too little to go by.
			if i > found.start && (service.hasSkipLines || service.ignoresNames || min(row.used, len(r.declared.Fields)) == 1) {
				break
			} else if _, _ = s.scanAt(row.offset); r.namesFields(r.cells[:row.used]) {
				return found.rows[i:], true, nil
			}
		}
	}
	table = found.rows[found.start:]
	switch {
	case r.declared != nil && service.header == "false":
		return nil, false, nil
	case r.declared != nil && service.header != "true":
		return nil, false, r.checkNoHeader(s, found.rows)
	case found.start > 0 && !s.areTitles(found.rows[:found.start], table):
		line := r.input.Line(table[0].offset)
		return nil, false, record.Malformed(r.input.Line(found.rows[0].offset),
			"this is either a title or a header with fewer cells than line %d; set the property %q to %d if the header is there, or else to 0 or see %q",
			line, skipLines, line-1, valueSeparator)
	case !service.hasSkipLines && s.isAboveHeader(table):
		line := r.input.Line(table[0].offset)
		return nil, false, record.Malformed(line,
			"this is either a header with gaps or a row above the header; set the property %q to %d if the header is here, or to %d if it follows",
			skipLines, line-1, line)
	case !service.hasSkipLines && s.mayBeWideTitle(table):
		line, next := r.input.Line(table[0].offset), r.input.Line(table[1].offset)
		return nil, false, record.Malformed(line,
			"this is either the header or a title, since line %d also looks like a header; set the property %q to %d if the header is here, or to %d if it is there",
			next, skipLines, line-1, next-1)
	}
	return table, true, nil
}

// checkNoHeader refuses a first row that names too few fields to be taken for
// the header, but has a field's name in that field's own place.
func (r *reader) checkNoHeader(s sniffer, rows []sampleRow) error {
	if len(rows) == 0 {
		return nil
	}
	_, _ = s.scanAt(rows[0].offset)
	for i, c := range s.cells[:min(len(s.cells), len(r.declared.Fields))] {
		if strings.EqualFold(strings.TrimSpace(c.text), r.declared.Fields[i].Name) {
			return record.Malformed(r.input.Line(rows[0].offset),
				"this is either a record or a header that differs from the schema; set the property %q, and for a header see %q",
				firstLineIsHeader, ignoreHeader)
		}
	}
	return nil
}

// isAboveHeader tells whether the first row looks like captions for groups of
// columns: it leaves some unnamed that the next row seems to name. A gap at the
// start does not count, since an index is often saved so.
func (s sniffer) isAboveHeader(table []sampleRow) bool {
	if len(table) < 3 {
		return false
	}
	_, _ = s.scanAt(table[0].offset)
	named := s.cells[1:max(1, min(len(s.cells), table[1].used))]
	return slices.ContainsFunc(named, func(c cell) bool { return strings.TrimSpace(c.text) == "" }) && s.isSurelyHeader(table[1:])
}

// namesFields tells whether most cells name fields of the declared schema.
func (r *reader) namesFields(cells []cell) bool {
	named := 0
	for _, c := range cells {
		if r.findField(strings.TrimSpace(c.text)) != "" {
			named++
		}
	}
	return 2*named > min(len(cells), len(r.declared.Fields))
}

// findField gives the schema's spelling of a name, or nothing.
func (r *reader) findField(name string) string {
	if i := r.declared.FieldIndex(name); i >= 0 {
		return name
	}
	r.call.Checkpoint()
	for _, field := range r.declared.Fields {
		if strings.EqualFold(field.Name, name) {
			return field.Name
		}
	}
	return ""
}

// filledColumns tells which columns have a value, if the header has a gap.
func (s sniffer) filledColumns(table []sampleRow) (filled []bool) {
	for i, row := range table {
		_, _ = s.scanAt(row.offset)
		if i == 0 {
			if !slices.ContainsFunc(s.cells, func(c cell) bool { return strings.TrimSpace(c.text) == "" }) {
				return nil
			}
			filled = make([]bool, len(s.cells))
		}
		for j, c := range s.cells[:min(len(s.cells), len(filled))] {
			filled[j] = filled[j] || c.text != ""
		}
	}
	return filled
}

// nameColumns reads the header. A column with neither a name nor a value is a
// spreadsheet's margin, and is left out.
func (r *reader) nameColumns(filled []bool) error {
	given := make(map[string]bool, len(r.cells))
	r.columns = make([]column, len(r.cells))
	for i := range r.cells {
		if name := r.textOf(&r.cells[i]); strings.TrimSpace(name) != "" {
			r.columns[i].name = strings.Clone(name)
			given[r.columns[i].name] = true
		}
	}
	uses, isKnown := make(map[string]int, len(r.cells)), r.declared == nil
	for i := range r.columns {
		name := r.columns[i].name
		switch {
		case name == "" && i < len(filled) && filled[i]:
			name = "column_" + strconv.Itoa(i+1)
		case name == "":
			continue
		case r.declared != nil:
			if spelt := r.findField(strings.TrimSpace(name)); spelt != "" && (spelt == name || !given[spelt]) {
				name, isKnown = spelt, true
			}
		}
		if uses[name]++; uses[name] > 1 && !r.service.allowsDuplicates {
			return record.Malformed(r.Line(), "the header has %s twice; see the property %q", record.Quote(name), allowDuplicates)
		}
		for base := name; uses[base] > 1 && (name == base || given[name]); {
			if name = base + "_" + strconv.Itoa(uses[base]); given[name] {
				uses[base]++
			}
		}
		r.columns[i].name, given[name] = name, true
	}
	if !isKnown {
		return record.Malformed(r.Line(), "the header names no field of the schema; see the properties %q and %q", ignoreHeader, firstLineIsHeader)
	}
	return nil
}
