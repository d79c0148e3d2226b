package jsonpath

// Turn leads into the member with a name or, if Index is not negative, into an element.
type Turn struct {
	Name  string
	Index int
}

// Divide lets a document be read without holding all of it. The turns lead to one value, on
// which rest gives what the whole path gives on the document. If they lead nowhere, the path is
// not found.
func (p *Path) Divide() (turns []Turn, rest *Path) {
	if p.needsRoot {
		return nil, p
	}
	// In any other path, an index beyond the end gives no matches rather than ErrNotFound.
	definite := p.IsDefinite()
	for _, s := range p.steps {
		if !s.scan && len(s.names) == 1 {
			turns = append(turns, Turn{Name: s.names[0], Index: -1})
			continue
		} else if !definite || len(s.indexes) != 1 || s.indexes[0] < 0 {
			break
		}
		turns = append(turns, Turn{Index: s.indexes[0]})
	}
	return turns, &Path{steps: p.steps[len(turns):], function: p.function}
}

// IsRoot reports whether the path is $ alone.
func (p *Path) IsRoot() bool { return len(p.steps) == 0 && p.function == nil }

// IsEveryChild reports whether the path is $[*], which gives an array as it is.
func (p *Path) IsEveryChild() bool {
	return len(p.steps) == 1 && p.function == nil && p.steps[0].wildcard && !p.steps[0].scan
}

// IsLength reports whether the path is $.length() or $.size().
func (p *Path) IsLength() bool {
	f := p.function
	return len(p.steps) == 0 && f != nil && len(f.arguments) == 0 && (f.name == "length" || f.name == "size")
}

// IsElementwise reports whether the matches in an array are those in its parts, in order.
func (p *Path) IsElementwise() bool {
	if p.needsRoot || p.function != nil || len(p.steps) == 0 {
		return false
	}
	first := &p.steps[0]
	return first.filter != nil || first.wildcard && !first.scan || first.names != nil && first.scan
}
