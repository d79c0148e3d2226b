package flow

import (
	"cmp"
	"slices"
)

func (s *scope) declareNodes() {
	type portName struct {
		kind NodeKind
		name string
	}
	ports := map[portName]int{}
	for _, spec := range s.spec.nodes {
		p := s.declare(spec)
		if s.ends.addLocal(p); spec.kind != InputPort && spec.kind != OutputPort {
			continue
		}
		if first, taken := ports[portName{spec.kind, spec.name}]; taken && !spec.flawed {
			s.reject(spec.line, spec.path, "the port on line %d has the same name; a port's name must be its own", first)
		}
		ports[portName{spec.kind, spec.name}] = spec.line
		if s.parent != nil && s.spend(spec.line, 4*(len(spec.id)+len(spec.path))) {
			s.parent.ends.add(p,
				[]string{spec.id, within(s.spec.localID, spec.localID)},
				[]string{p.outerName(), within(s.spec.name, spec.localID), within(s.spec.localID, spec.name)})
		}
	}
}

var prioritizers = choices[Prioritizer]{
	{FirstInFirstOut, "FirstInFirstOut FirstInFirstOutPrioritizer FIFO"},
	{OldestFirst, "OldestFlowFileFirst OldestFlowFileFirstPrioritizer OldestFirst"},
	{NewestFirst, "NewestFlowFileFirst NewestFlowFileFirstPrioritizer NewestFirst"},
	{PriorityAttribute, "PriorityAttribute PriorityAttributePrioritizer"},
}

func (s *scope) connect() {
	for _, spec := range s.spec.connections {
		if !s.exhausted {
			s.link(spec)
		}
	}
}

func (s *scope) link(spec *connectionSpec) {
	own := &subject{scope: s, path: within(s.spec.path, cmp.Or(spec.name.text, spec.from.text+"->"+spec.to.text))}
	limits := own.queueLimits(spec.queue)
	link := &Link{
		Name: spec.name.text, Group: s.group, Notes: spec.notes,
		MaxCount: limits.count, MaxBytes: limits.bytes, Expiration: limits.expiration,
	}
	for _, name := range spec.prioritizers {
		if prioritizer := choose(own, name, "", prioritizers); prioritizer != "" {
			link.Prioritizers = appendNew(link.Prioritizers, prioritizer)
		}
	}
	from, to := own.findSource(spec), own.findTarget(spec)
	if from != nil {
		link.From, link.Relationships = from.node, own.carried(from, spec)
	}
	switch {
	case to == nil:
		return
	case from == nil:
		to.wiring.inputExcused = true
		return
	case to != from:
		to.wiring.input = cmp.Or(to.wiring.input, spec.to.line)
	case to.node.Kind == Funnel:
		own.fail(spec.line, "a funnel cannot feed itself")
	}
	link.To = to.node
	own.claimLink(link, spec)
	s.plan.Links = append(s.plan.Links, link)
}

// findSource gives nil after a problem, and then excuses whatever the connection
// was probably meant to connect.
func (s *subject) findSource(spec *connectionSpec) *part {
	from, meant := s.findEnd(spec.from, InputPort)
	if from != nil {
		return from
	}
	names := spec.relationships
	if len(names) == 0 {
		names = []value{{}}
	}
	for _, name := range names {
		if r := meant.relationship(name.text); r != nil {
			r.excused = true
		} else {
			s.lostSources[name.text] = true
		}
	}
	return nil
}

func (s *subject) findTarget(spec *connectionSpec) *part {
	to, meant := s.findEnd(spec.to, OutputPort)
	if meant != nil {
		meant.wiring.inputExcused = true
	} else if to == nil {
		s.lostTarget = true
	}
	return to
}

// claimLink gives a connection its id. Two without names between the same ends
// are refused: any rule that told them apart would change with later edits, and
// hand one the other's queue.
func (s *subject) claimLink(link *Link, spec *connectionSpec) {
	isNamed := spec.id.isSet() || spec.name.isSet()
	if link.ID = link.From.ID + "->" + link.To.ID; isNamed {
		link.ID = cmp.Or(spec.id.text, within(s.spec.id, spec.name.text))
	}
	switch first, taken := s.linkLines[link.ID]; {
	case !taken || s.spec.flawed || spec.id.unreadable || spec.name.unreadable:
		s.linkLines[link.ID] = spec.line
		s.spend(spec.line, len(link.ID)+len(s.path))
	case isNamed:
		s.fail(spec.line, "the connection on line %d is also %s; give one of the two another name, or an id of its own", first, quote(link.ID))
	default:
		s.fail(spec.line, "the connection on line %d has the same ends; give this one a name, or list all the relationships in one connection", first)
	}
}

// carried gives the relationships that a connection takes from its source.
func (s *subject) carried(from *part, spec *connectionSpec) []string {
	connect := func(r *relationship) { r.connected = true }
	if from.node.Kind != Processor {
		if i := slices.IndexFunc(spec.relationships, func(name value) bool { return name.text != "" }); i >= 0 {
			s.fail(spec.relationships[i].line, "ports and funnels have no relationships; leave the key out")
		}
		connect(from.addRelationship(""))
		return []string{""}
	}
	if len(spec.relationships) == 0 {
		s.fail(spec.line, "a connection from a processor needs relationships%s", advice("", from.node.Relationships))
		from.wiring.outputExcused = true
	}
	return from.selectRelationships(spec.relationships, connect)
}

// findEnd resolves one end of a connection. ownPort is the kind of the group's
// own ports that can stand there; of its children's ports, the other kind can.
// After a misspelling it gives the node that was probably meant instead.
func (s *subject) findEnd(reference value, ownPort NodeKind) (end, meant *part) {
	if !reference.isSet() {
		return nil, nil
	}
	found := s.ends.find(reference.text)
	if found == nil {
		if guesses := s.ends.find(s.reportUnknownEnd(reference)); len(guesses) == 1 && s.fits(guesses[0], ownPort) {
			meant = guesses[0]
		}
		return nil, meant
	}
	fitting := slices.DeleteFunc(slices.Clone(found), func(p *part) bool { return !s.fits(p, ownPort) })
	if len(fitting) == 0 { // A port of the other kind may share the name.
		fitting = slices.DeleteFunc(slices.Clone(s.ends.byName[reference.text]), func(p *part) bool { return !s.spend(reference.line, 1) || !s.fits(p, ownPort) })
	}
	switch {
	case len(fitting) == 0:
		s.fail(reference.line, "%s: %s", reference.key, s.explainDirection(found[0]))
	case isAmbiguous(fitting):
		s.fail(reference.line, "%s: %s", reference.key, describeAmbiguity(fitting))
	case len(fitting) == 1:
		return fitting[0], nil
	}
	return nil, nil
}

func (s *scope) fits(p *part, ownPort NodeKind) bool {
	kind := p.node.Kind
	return kind == Processor || kind == Funnel || (kind == ownPort) == (p.scope == s)
}

func (s *scope) explainDirection(port *part) string {
	switch isOwn := port.scope == s; {
	case isOwn && port.node.Kind == InputPort:
		return quote(port.Name) + " is this group's input port, so connections here can only start at it"
	case isOwn:
		return quote(port.Name) + " is this group's output port, so connections here can only end at it"
	case port.node.Kind == InputPort:
		return quote(port.outerName()) + " is an input port, so connections outside its group can only end at it"
	}
	return quote(port.outerName()) + " is an output port, so connections outside its group can only start at it"
}

// reportUnknownEnd gives the name that was probably meant, or "".
func (s *subject) reportUnknownEnd(reference value) string {
	line, key, name := reference.line, reference.key, quote(reference.text)
	switch other := s.named[reference.text]; {
	case s.spec.partial || s.hasPartialChild:
		s.keep(line, false, "")
	case s.children[reference.text] != nil:
		s.fail(line, "%s: %s is a group; name one of its ports, as in %s", key, name, quote(reference.text+"/port"))
	case other != nil && other.node == nil:
		s.fail(line, "%s: %s is a service, which is used through a property and not connected", key, name)
	case other != nil && other.parent == s.scope && (other.node.Kind == InputPort || other.node.Kind == OutputPort):
		s.fail(line, "%s: %s is a port of another group; write %s", key, name, quote(other.outerName()))
		return other.outerName()
	case other != nil:
		s.fail(line, "%s: %s is in another group; data crosses a group's border only through ports, one level at a time", key, name)
		other.wiring.inputExcused, other.wiring.outputExcused = true, true
	default:
		nearest := s.nearest(reference.text, s.ends.names)
		s.fail(line, "%s: there is no processor, port or funnel %s%s", key, name, advice(nearest, s.ends.names))
		return nearest
	}
	return ""
}
