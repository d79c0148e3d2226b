package flow

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/expr"
)

// serviceUse is a property that refers to a service.
type serviceUse struct {
	line    int
	service *part
}

// referToService resolves a property's value in the component's group, then in
// the groups around it.
func (p *part) referToService(property Property, line int, wanted string) (Property, verdict) {
	label, name := "property "+quote(property.Name), property.Value.Prefix()
	if !property.Value.IsConstant() {
		p.fail(line, "%s must name a service, so it cannot hold an expression", label)
		return property, unknown
	}
	var found []*part
	partial := false
	for s := p.scope; s != nil && found == nil && p.spend(line, 1); s = s.parent {
		found, partial = s.services.find(name), partial || s.spec.partial
	}
	switch {
	case found == nil && partial:
		p.keep(line, false, "its services could not be read")
	case found == nil && property.Sensitive:
		p.fail(line, "%s names no service", label)
	case found == nil:
		p.fail(line, "%s: %s", label, p.explainMissingService(name, wanted))
	case isAmbiguous(found):
		p.fail(line, "%s: %s", label, describeAmbiguity(found))
	case found[0].info != nil && !found[0].info.provides(wanted):
		p.fail(line, "%s needs a %s, which %s (%s) is not", label, wanted, quote(found[0].Path), found[0].info.Descriptor.Type)
	default:
		property.Service, property.Value = found[0].Component, expr.Constant(found[0].ID)
		p.uses = append(p.uses, serviceUse{line, found[0]})
		return property, yes
	}
	return property, unknown
}

func (p *part) explainMissingService(name, wanted string) string {
	if other := p.named[name]; other != nil && other.node == nil {
		return "the service " + quote(other.Path) + " is visible only in its own group and those below; move it to a group around both"
	}
	var candidates []string
	for s := p.scope; s != nil && p.comparisons <= maxComparisons; s = s.parent {
		p.comparisons += stepCost * (len(s.services.members) + 1)
		for _, service := range s.services.members {
			if service.info == nil || service.info.provides(wanted) {
				candidates = append(candidates, service.Name)
			}
		}
	}
	if len(candidates) == 0 {
		return "there is no service " + quote(name) + "; declare a " + wanted + " under services"
	}
	return "there is no service " + quote(name) + p.advise(name, candidates)
}

func (c *compiler) orderServices() []*part {
	services := slices.DeleteFunc(slices.Clone(c.parts), func(p *part) bool { return p.node != nil })
	return inDependencyOrder(services,
		func(p *part) []*part {
			used := make([]*part, len(p.uses))
			for i, use := range p.uses {
				used[i] = use.service
			}
			return used
		},
		func(cycle []*part) {
			c.reject(cycle[0].spec.line, cycle[0].Path, "services refer to each other in a cycle: %s",
				describeCycle(cycle, func(p *part) string { return p.Path }))
			cycle[0].cause = "it is part of a cycle"
		})
}

// checkServices passes a service's trouble on to a component that uses it. A
// disabled service can be enabled later, so it earns only a warning.
func (p *part) checkServices() {
	for _, use := range p.uses {
		service := use.service
		if service.Disabled && !p.Disabled {
			p.warn(use.line, "it cannot run while the service %s is disabled", quote(service.Path))
		}
		if service.cause != "" {
			p.checkable, p.cause = false, service.cause
			p.keep(use.line, false, "the service "+quote(service.Path)+" is invalid: "+p.cause)
		}
	}
}

// inDependencyOrder puts each item after those that it needs, and otherwise
// keeps their order. It passes each cycle that it breaks to onCycle.
func inDependencyOrder[T comparable](items []T, needs func(T) []T, onCycle func(cycle []T)) []T {
	const finished = -1
	var ordered, trail []T
	places := make(map[T]int, len(items))
	var visit func(T)
	visit = func(item T) {
		if place, seen := places[item]; seen {
			if place != finished {
				onCycle(trail[place:])
			}
			return
		}
		places[item], trail = len(trail), append(trail, item)
		for _, needed := range needs(item) {
			visit(needed)
		}
		places[item], trail, ordered = finished, trail[:len(trail)-1], append(ordered, item)
	}
	for _, item := range items {
		visit(item)
	}
	return ordered
}

func describeCycle[T any](cycle []T, name func(T) string) string {
	var steps []string
	for _, item := range cycle[:min(len(cycle), maxListed)] {
		steps = append(steps, quote(name(item)))
	}
	if len(cycle) > maxListed {
		steps = append(steps, "…")
	}
	return strings.Join(append(steps, steps[0]), " -> ")
}
