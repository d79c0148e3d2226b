package flow

import (
	"cmp"
	"slices"

	"github.com/weirflow/weir/hostabi"
)

// part is a component while it is compiled.
type part struct {
	*Component
	subject
	spec *componentSpec
	// node is nil for a service.
	node *Node
	// info is nil if the component has no known type.
	info *typeInfo
	// uses lists the services that its properties refer to.
	uses []serviceUse
	// checkable means that the type's own validation can run.
	checkable bool
	// namesAnyFile is set if the path of one of its files starts with an expression.
	namesAnyFile bool
	// directories are those that a built-in's properties name.
	directories []string
	// cause is the problem, however many services away, that makes it invalid.
	cause string
	// timing is the schedule as text, since Schedule.Next cannot be compared.
	timing string
	wiring wiring
}

func (s *scope) declare(spec *componentSpec) *part {
	p := &part{spec: spec, Component: new(Component)}
	if spec.kind != "" {
		p.node = &Node{Kind: spec.kind}
		p.Component = &p.node.Component
	}
	*p.Component = Component{ID: spec.id, Path: spec.path, Name: spec.name, Notes: spec.notes, Group: s.group}
	p.subject = subject{scope: s, path: spec.path, component: p.Component}
	p.Disabled = !setting(&p.subject, spec.enabled, true, parseBool)
	p.findType()
	s.parts = append(s.parts, p)
	s.named[spec.name], s.named[spec.path], s.named[spec.id] = p, p, p
	return p
}

var levels = choices[hostabi.Level]{
	{hostabi.LevelTrace, "trace"}, {hostabi.LevelDebug, "debug"}, {hostabi.LevelInfo, "info"},
	{hostabi.LevelWarn, "warn warning"}, {hostabi.LevelError, "error"}, {hostabi.LevelError + 1, "none"},
}

func (p *part) configure() {
	if p.exhausted {
		return
	}
	p.readGrants()
	values := p.readProperties()
	p.BulletinLevel = choose(&p.subject, p.spec.bulletinLevel, hostabi.LevelWarn, levels)
	switch p.spec.kind {
	case Processor:
		p.readProcessor(values)
	case InputPort, OutputPort, Funnel:
		p.addRelationship("")
	}
}

// finish runs once the services that the component uses are finished.
func (p *part) finish() {
	p.checkServices()
	if p.checkable && !p.exhausted {
		for _, problem := range p.options.Catalog.Check(p.Component) {
			p.note(p.lineAbout(problem.Message), problem.Warning, p.redact(problem.Message))
		}
	}
	p.Problems, p.Secrets = sorted(p.Problems), p.revealed
	p.Fingerprint = p.fingerprint()
}

// noteCause records why a finished service cannot be used, if it cannot.
func (p *part) noteCause() {
	if i := slices.IndexFunc(p.Problems, func(problem Problem) bool { return !problem.Warning }); i >= 0 {
		p.cause = cmp.Or(p.cause, p.Problems[i].String())
	} else if !p.checkable {
		p.cause = "it could not be read"
	}
}
