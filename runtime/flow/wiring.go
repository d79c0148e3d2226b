package flow

import (
	"github.com/weirflow/weir/hostabi"
)

// wiring is how a node is connected.
type wiring struct {
	relationships spellings[*relationship]
	// absent has the relationships that other configurations would have.
	absent spellings[hostabi.Condition]
	// open means that the node's relationships are not known.
	open bool
	// input is the line of a connection from another node, or 0.
	input int
	// After a reported mistake, a missing input or output may be its effect.
	inputExcused, outputExcused bool
}

type relationship struct {
	name                           string
	connected, terminated, excused bool
}

func (p *part) addRelationship(name string) *relationship {
	if p.wiring.relationships.exact[name] == nil {
		p.wiring.relationships.add(name, &relationship{name: name})
		p.node.Relationships = append(p.node.Relationships, name)
	}
	return p.wiring.relationships.exact[name]
}

// relationship gives nil if there is no such relationship, or no node.
func (p *part) relationship(name string) *relationship {
	if p == nil {
		return nil
	}
	r, _ := p.wiring.relationships.find(name)
	return r
}

// selectRelationships resolves a list of names, and passes each to handle. It
// is nil for a list, such as that of retries, that does not say where data goes.
func (p *part) selectRelationships(names []value, handle func(*relationship)) []string {
	var selected []string
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		r, known := p.wiring.relationships.find(name.text)
		if !known && name.isSet() && p.wiring.open {
			r, known = &relationship{name: name.text}, true
		}
		if !known {
			if meant := p.reportUnknownRelationship(name); handle != nil && meant != nil {
				meant.excused = true
			} else if handle != nil {
				p.wiring.outputExcused = true
			}
			continue
		}
		if handle != nil {
			handle(r)
		}
		if !seen[r.name] {
			seen[r.name], selected = true, append(selected, r.name)
		}
	}
	return selected
}

// reportUnknownRelationship gives the one that was probably meant, or nil.
func (p *part) reportUnknownRelationship(name value) *relationship {
	if !name.isSet() {
		return nil
	}
	if condition, possible := p.wiring.absent.find(name.text); possible {
		p.fail(name.line, "it has the relationship %s only if %s", quote(name.text), describeCondition(condition))
		return nil
	}
	nearest := p.nearest(name.text, p.node.Relationships)
	p.fail(name.line, "it has no relationship %s%s", quote(name.text), advice(nearest, p.node.Relationships))
	return p.wiring.relationships.exact[nearest]
}

// checkWiring runs once all connections are made.
func (p *part) checkWiring() {
	if p.options.OpenEnds {
		return
	}
	// A port is fed in one group and drained in another.
	upstream, downstream := p.scope, p.scope
	switch p.node.Kind {
	case InputPort:
		upstream = p.parent
	case OutputPort:
		downstream = p.parent
	}
	if upstream != nil {
		p.checkInput(p.wiring.inputExcused || p.spec.flawed || upstream.lostTarget || upstream.spec.partial)
	}
	if downstream != nil && !p.wiring.outputExcused && !p.spec.flawed && !downstream.spec.partial {
		p.checkOutput(downstream)
	}
}

func (p *part) checkInput(excused bool) {
	requirement := hostabi.InputRequired
	if p.node.Kind == Funnel || p.node.Kind == Processor && p.info == nil {
		requirement = hostabi.InputAllowed
	} else if p.info != nil && p.info.Descriptor.Input != "" {
		requirement = p.info.Descriptor.Input
	}
	switch connected := p.wiring.input != 0; {
	case connected && requirement == hostabi.InputForbidden:
		p.fail(p.wiring.input, "%s takes no input, so no connection may lead to it", p.info.Descriptor.Type)
	case connected || excused || requirement != hostabi.InputRequired:
	case p.node.Kind == InputPort:
		p.fail(p.spec.line, "no connection leads to this port; in the group around it, add one to %s", quote(p.outerName()))
	default:
		p.fail(p.spec.line, "no connection leads to it, and it needs input")
	}
}

func (p *part) checkOutput(downstream *scope) {
	var loose []string
	for _, name := range p.node.Relationships {
		if r := p.wiring.relationships.exact[name]; !r.connected && !r.terminated && !r.excused && !downstream.lostSources[name] {
			loose = append(loose, name)
		}
	}
	switch line := p.spec.line; {
	case loose == nil:
	case p.node.Kind == Funnel:
		p.warn(line, "no connection leaves this funnel, so its input waits")
	case p.node.Kind == InputPort:
		p.fail(line, "no connection leaves this port")
	case p.node.Kind == OutputPort:
		p.fail(line, "no connection leaves this port; in the group around it, add one from %s", quote(p.outerName()))
	case len(loose) == 1:
		p.fail(line, "the relationship %s is not connected; connect it or list it under autoTerminate", quote(loose[0]))
	default:
		p.fail(line, "the relationships %s are not connected; connect them or list them under autoTerminate", list(loose, "and"))
	}
}

// outerName is what the parent group calls a port.
func (p *part) outerName() string { return p.Group.Name + "/" + p.Name }
