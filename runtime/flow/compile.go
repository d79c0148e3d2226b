package flow

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
)

// Compile checks a document and gives all its problems, those of Parse included.
//
// The Plan is nil if the graph itself is unsound. Otherwise it is complete, and
// each invalid component carries its own problems. Those of a disabled
// component stop nothing, so the returned list has them as warnings.
func Compile(document *Document, options Options) (*Plan, Problems) {
	c := &compiler{
		report: document.report, document: document, options: options,
		plan:  &Plan{Name: document.Name},
		named: map[string]*part{}, linkLines: map[string]int{},
		zones: map[string]*time.Location{}, secrets: map[string]bool{},
	}
	c.problems = slices.Clone(c.problems)
	c.types = newTypeIndex(options.Catalog, &c.report)
	c.declareParameters()
	c.declareGroup(document.root, nil)
	for _, p := range c.parts {
		p.configure()
	}
	services := c.orderServices()
	for _, s := range c.scopes {
		s.connect()
	}
	for _, p := range services {
		p.finish()
		c.plan.Services = append(c.plan.Services, p.Component)
	}
	for _, p := range c.parts {
		if p.node != nil {
			p.checkWiring()
			p.finish()
			c.plan.Nodes = append(c.plan.Nodes, p.node)
		}
	}
	if c.broken {
		return nil, sorted(c.problems)
	}
	c.plan.Secrets = longestFirst(slices.Collect(maps.Keys(c.secrets)))
	return c.plan, sorted(c.problems)
}

// longestFirst orders secrets so that redacting one leaves no part of another.
func longestFirst(secrets []string) []string {
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return secrets
}

type compiler struct {
	report
	document *Document
	options  Options
	plan     *Plan
	types    *typeIndex

	scopes []*scope
	parts  []*part
	// named finds a component anywhere, to explain why it is out of reach.
	named        map[string]*part
	linkLines    map[string]int
	parameters   map[*parameterSpec]*parameter
	contexts     map[string]*parameterContext
	contextNames []string
	zones        map[string]*time.Location
	secrets      map[string]bool
}

// scope is a group while it is compiled.
type scope struct {
	*compiler
	spec     *groupSpec
	group    *Group
	parent   *scope
	children map[string]*scope

	inline  parameterSet
	context *parameterContext
	// lostContext means that the context named does not exist.
	lostContext bool

	services directory
	// ends holds the group's nodes and the ports of its children.
	ends directory
	// The lost end of a connection could be any node of the group. lostSources
	// has the relationships that such connections carry.
	lostSources map[string]bool
	lostTarget  bool
	// hasPartialChild means that some ports of children may not have been read.
	hasPartialChild bool

	runSchedule *time.Duration
	queue       queueLimits
}

type queueLimits struct {
	count, bytes int64
	expiration   time.Duration
}

func (c *compiler) declareGroup(spec *groupSpec, parent *scope) *scope {
	s := &scope{
		compiler: c, spec: spec, parent: parent, children: map[string]*scope{}, lostSources: map[string]bool{},
		group: &Group{ID: spec.id, Path: spec.path, Name: spec.name, Notes: spec.notes, Labels: spec.labels},
		queue: queueLimits{count: 10_000, bytes: units.GiB},
	}
	if parent != nil {
		s.group.Parent, s.group.PenalizeNoCompletion = parent.group, parent.group.PenalizeNoCompletion
		s.queue, s.runSchedule = parent.queue, parent.runSchedule
	}
	c.scopes, c.plan.Groups = append(c.scopes, s), append(c.plan.Groups, s.group)
	s.bindParameters()
	s.readSettings()
	for _, service := range spec.services {
		s.services.addLocal(s.declare(service))
	}
	s.declareNodes()
	for _, child := range spec.groups {
		declared := c.declareGroup(child, s)
		s.children[child.name], s.children[child.localID] = declared, declared
		s.hasPartialChild = s.hasPartialChild || child.partial
	}
	return s
}

var (
	concurrencies = choices[Concurrency]{
		{Unbounded, "unbounded"},
		{SingleFlowFile, "singleFlowFile SINGLE_FLOWFILE_PER_NODE"},
		{SingleBatch, "singleBatch SINGLE_BATCH_PER_NODE"},
	}
	batchedOutput = choices[bool]{{false, "stream STREAM_WHEN_AVAILABLE"}, {true, "batch BATCH_OUTPUT"}}
)

func (s *scope) readSettings() {
	own, spec, group := &subject{scope: s, path: s.spec.path}, s.spec, s.group
	group.Concurrency = choose(own, spec.concurrency, Unbounded, concurrencies)
	group.BatchOutput = choose(own, spec.outboundPolicy, false, batchedOutput)
	if group.BatchOutput && group.Concurrency == Unbounded && !own.failed {
		own.warn(spec.outboundPolicy.line, "outboundPolicy has no effect unless flowFileConcurrency is singleFlowFile or singleBatch")
		group.BatchOutput = false
	}
	group.MaxTasks = setting(own, spec.maxTasks, 0, between(0, maxTasks))
	group.PenalizeNoCompletion = setting(own, spec.penalizeNoCompletion, group.PenalizeNoCompletion, parseBool)
	if period := setting(own, spec.runSchedule, -1, units.ParseDuration); period >= 0 {
		s.runSchedule = &period
	}
	s.queue = own.queueLimits(spec.queue)
}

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
	// cyclic marks the service that closes a cycle of references.
	cyclic bool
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
	if p.exhausted() {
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
	if p.checkable && !p.exhausted() {
		for _, problem := range p.options.Catalog.Check(p.Component) {
			p.note(p.lineAbout(problem.Message), problem.Warning, p.redact(problem.Message))
		}
	}
	p.Problems = sorted(p.Problems)
	p.Fingerprint = p.fingerprint()
}

// subject is the part of a flow whose settings are being read.
type subject struct {
	*scope
	path string
	// component is nil for a group or a connection, which cannot be merely
	// invalid: a problem there leaves the flow without a plan.
	component *Component
	failed    bool
	// revealed lists the secrets in the subject's settings.
	revealed []string
}

func (s *subject) fail(line int, format string, values ...any) {
	s.note(line, false, fmt.Sprintf(format, values...))
}

func (s *subject) warn(line int, format string, values ...any) {
	s.note(line, true, fmt.Sprintf(format, values...))
}

func (s *subject) note(line int, warning bool, message string) {
	s.add(Problem{Line: line, Component: s.path, Message: message, Warning: warning || s.isDisabled()})
	s.keep(line, warning, message)
}

// keep records a problem with the subject alone. It serves for the effects of a
// cause that the flow's list has already.
func (s *subject) keep(line int, warning bool, message string) {
	s.failed = s.failed || !warning
	if s.component == nil {
		s.broken = s.broken || !warning
	} else if s.spend(line, len(message)) {
		s.component.Problems = append(s.component.Problems, Problem{line, s.path, message, warning})
	}
}

func (s *subject) isDisabled() bool { return s.component != nil && s.component.Disabled }
