package flow

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
)

// typeIndex asks a Catalog about each module once.
type typeIndex struct {
	catalog Catalog
	report  *report
	modules map[string]*moduleInfo
}

type moduleInfo struct {
	err error
	// reported means that the flow's problems have err.
	reported             bool
	types                spellings[*typeInfo]
	processors, services []string
}

// typeInfo is a component type, prepared for look-ups.
type typeInfo struct {
	Type
	// properties gives places in Descriptor.Properties.
	properties    spellings[int]
	propertyNames []string
	// defaults holds the compiled default values.
	defaults map[int]*expr.Template
}

// spellings finds a thing by its name, or else by that name in other letter case.
type spellings[T any] struct{ exact, lower map[string]T }

// add keeps what was first added under a name.
func (s *spellings[T]) add(name string, thing T) {
	if s.exact == nil {
		s.exact, s.lower = map[string]T{}, map[string]T{}
	}
	if _, taken := s.exact[name]; !taken {
		s.exact[name] = thing
	}
	if _, taken := s.lower[strings.ToLower(name)]; !taken {
		s.lower[strings.ToLower(name)] = thing
	}
}

func (s *spellings[T]) find(name string) (T, bool) {
	thing, ok := s.exact[name]
	if !ok {
		thing, ok = s.lower[strings.ToLower(name)]
	}
	return thing, ok
}

func newTypeIndex(catalog Catalog, report *report) *typeIndex {
	return &typeIndex{catalog: catalog, report: report, modules: map[string]*moduleInfo{}}
}

func (t *typeIndex) module(name string) *moduleInfo {
	m := t.modules[name]
	if m != nil {
		return m
	}
	m = new(moduleInfo)
	t.modules[name] = m
	var types []Type
	if t.catalog != nil {
		types, m.err = t.catalog.Types(name)
	}
	infos := make([]*typeInfo, len(types))
	for i, found := range types {
		infos[i] = &typeInfo{Type: found}
		if m.types.add(found.Descriptor.Type, infos[i]); found.Descriptor.IsService() {
			m.services = append(m.services, found.Descriptor.Type)
		} else {
			m.processors = append(m.processors, found.Descriptor.Type)
		}
	}
	for _, info := range infos {
		for _, former := range info.Descriptor.FormerTypes {
			m.types.add(former, info)
			m.types.add(shortName(former), info)
		}
	}
	return m
}

// find gives nil for an unknown type.
func (t *typeIndex) find(spec *componentSpec) *typeInfo {
	m := t.module(spec.module.text)
	info, ok := m.types.find(spec.typeName.text)
	if !ok {
		info, ok = m.types.find(shortName(spec.typeName.text))
	}
	if ok && info.defaults == nil {
		info.indexProperties()
	}
	return info
}

func (t *typeInfo) indexProperties() {
	t.defaults = map[int]*expr.Template{}
	for i, property := range t.Descriptor.Properties {
		t.properties.add(property.Name, i)
		t.propertyNames = append(t.propertyNames, property.Name)
	}
	for i, property := range t.Descriptor.Properties {
		for _, former := range property.FormerNames {
			t.properties.add(former, i)
		}
	}
}

// misspelt gives the property that an undeclared name probably stands for. Where
// user-named properties are allowed, it takes more to suspect one.
func (t *typeIndex) misspelt(info *typeInfo, name string) (int, *hostabi.Property) {
	nearest := t.report.nearest(name, info.propertyNames)
	if nearest == "" {
		return 0, nil
	}
	if info.Descriptor.Dynamic != nil {
		text := fold(name)
		if strings.Contains(name, ".") || distance(text, fold(nearest)) > min(2, len(text)/4) {
			return 0, nil
		}
	}
	i, _ := info.properties.find(nearest)
	return i, &info.Descriptor.Properties[i]
}

func (p *part) findType() {
	spec := p.spec
	if !spec.typeName.isSet() || spec.module.unreadable {
		return
	}
	module, info, isService := p.types.module(spec.module.text), p.types.find(spec), spec.kind == ""
	switch line := spec.typeName.line; {
	case module.err != nil:
		message := "module " + quote(spec.module.text) + ": " + module.err.Error()
		if line = max(spec.module.line, spec.line); module.reported {
			p.keep(line, false, message)
		} else {
			p.note(line, false, message)
			module.reported = !p.Disabled
		}
	case info == nil:
		p.reportUnknownType(module)
	case info.Descriptor.IsService() && !isService:
		p.fail(line, "%s is a controller service; list it under services", info.Descriptor.Type)
	case !info.Descriptor.IsService() && isService:
		p.fail(line, "%s is a processor; list it under processors", info.Descriptor.Type)
	default:
		p.info, p.Type = info, info.Type
	}
}

func (p *part) reportUnknownType(module *moduleInfo) {
	name, noun, candidates := p.spec.typeName, "processor", module.processors
	if p.spec.kind == "" {
		noun, candidates = "service", module.services
	}
	nearest := p.nearest(shortName(name.text), candidates)
	switch {
	case p.spec.module.isSet():
		p.fail(name.line, "module %s has no %s type %s%s", quote(p.spec.module.text), noun, quote(name.text), advice(nearest, candidates))
	case nearest != "":
		p.fail(name.line, "there is no %s type %s%s", noun, quote(name.text), advice(nearest, nil))
	default:
		p.fail(name.line, "there is no built-in %s type %s; if it comes from a module, name that with the key module", noun, quote(name.text))
	}
}

// provides reports whether a service offers an interface.
func (t *typeInfo) provides(name string) bool { return slices.Contains(t.Descriptor.Provides, name) }
