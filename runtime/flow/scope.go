package flow

import (
	"time"

	"github.com/weirflow/weir/hostabi/units"
)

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
	if group.BatchOutput && group.Concurrency == Unbounded && own.failures == 0 {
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
