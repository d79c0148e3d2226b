package flow

import (
	"math"
	"strconv"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
)

const (
	maxTasks          = 1000
	defaultPenalty    = 30 * time.Second
	defaultYield      = time.Second
	defaultRetries    = 10
	defaultMaxBackoff = 10 * time.Minute
)

var backOffByYielding = choices[bool]{{false, "penalize PENALIZE_FLOWFILE"}, {true, "yield YIELD_PROCESSOR"}}

// readProcessor reads what only processors have. values is nil for an unknown type.
func (p *part) readProcessor(values *propertyValues) {
	s, spec, node := &p.subject, p.spec, p.node
	p.listRelationships(values)
	if values != nil && p.info.Descriptor.AnyDestination {
		present, _ := values.holds(p.info.Descriptor.AnyDestinationWhen)
		node.AnyDestination = present == yes
	}
	p.readSchedule()
	node.Penalty = setting(s, spec.penalty, defaultPenalty, units.ParseDuration)
	node.Yield = setting(s, spec.yield, defaultYield, units.ParseDuration)
	node.ConcurrentTasks = setting(s, spec.tasks, 1, between(1, maxTasks))
	if node.ConcurrentTasks > 1 && p.info != nil && p.info.Descriptor.Serial {
		p.warn(spec.tasks.line, "concurrentTasks has no effect, because %s runs one task at a time", p.info.Descriptor.Type)
		node.ConcurrentTasks = 1
	}
	node.AutoTerminate = p.selectRelationships(spec.autoTerminate, func(r *relationship) { r.terminated = true })
	node.Retry = Retry{
		Relationships:  p.selectRelationships(spec.retry.relationships, nil),
		Count:          setting(s, spec.retry.count, defaultRetries, between(0, math.MaxInt32)),
		YieldProcessor: choose(s, spec.retry.backoff, false, backOffByYielding),
		MaxBackoff:     setting(s, spec.retry.maxBackoff, defaultMaxBackoff, units.ParseDuration),
	}
	if len(spec.retry.relationships) == 0 && (spec.retry.count.isSet() || spec.retry.backoff.isSet() || spec.retry.maxBackoff.isSet()) {
		p.warn(spec.retry.line, "retry has no effect until it lists relationships")
	}
}

// listRelationships works out those of this configuration.
func (p *part) listRelationships(values *propertyValues) {
	if values == nil || !p.spend(p.spec.line, stepCost*len(p.info.Descriptor.Relationships)) {
		p.wiring.open = true
		return
	}
	descriptor := p.info.Descriptor
	for _, declared := range descriptor.Relationships {
		if present, unmet := values.holds(declared.When); present == no {
			p.wiring.absent.add(declared.Name, unmet)
		} else {
			p.addRelationship(declared.Name).excused = present == unknown
		}
	}
	p.addNumbered(values)
	if descriptor.Dynamic == nil || !descriptor.Dynamic.Routes {
		return
	}
	p.wiring.open = p.wiring.open || p.spec.partial
	present, unmet := values.holds(descriptor.Dynamic.RoutesWhen)
	for _, given := range values.dynamic {
		if present == no {
			p.wiring.absent.add(given.key, unmet)
		} else {
			p.addRelationship(given.key).excused = present == unknown
		}
	}
}

// addNumbered adds the relationships that a property counts.
func (p *part) addNumbered(values *propertyValues) {
	name := p.info.Descriptor.Numbered
	i, declared := p.info.properties.find(name)
	if name == "" || !declared {
		return
	}
	if present := values.settle(i); present != yes {
		p.wiring.open = present == unknown
		return
	}
	count, err := between(1, hostabi.MaxNumbered)(values.slots[i].property.Value.Prefix())
	if err != nil {
		p.fail(p.lineAbout(name), "property %s must be from 1 to %d", quote(name), hostabi.MaxNumbered)
	}
	if err != nil || !p.spend(p.spec.line, stepCost*count) {
		p.wiring.open = true
		return
	}
	for number := range count {
		p.addRelationship(strconv.Itoa(number + 1))
	}
}
