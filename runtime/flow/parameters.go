package flow

import (
	"maps"
	"slices"
	"strings"
)

// parameter is a declared parameter and, once it is used, its value.
type parameter struct {
	*parameterSpec
	resolved, set bool
	text          string
	// failure says why there is no value. It is reported once.
	failure  string
	reported bool
}

type parameterSet struct {
	byName map[string]*parameter
	names  []string
}

type parameterContext struct {
	parameterSet
	spec     *contextSpec
	inherits []*parameterContext
	// lineage is the context and all that it inherits, in order of precedence.
	// It is worked out only for contexts that are bound.
	lineage []*parameterContext
	// incomplete means that it inherits a context that does not exist.
	incomplete bool
}

func (c *compiler) declareParameters() {
	c.parameters = make(map[*parameterSpec]*parameter, len(c.document.parameters))
	overridable := map[string]bool{}
	var names []string
	for _, spec := range c.document.parameters {
		p, qualified := &parameter{parameterSpec: spec}, within(spec.context, spec.name)
		for _, key := range []string{spec.name, qualified} {
			if !overridable[key] {
				overridable[key], names = true, append(names, key)
			}
			if text, overridden := c.options.Parameters[key]; overridden {
				p.resolved, p.set, p.text = true, true, text
			}
		}
		if spec.sensitive && !IsSealed(spec.value.text) {
			c.keepSecret(spec.value.text)
		}
		c.parameters[spec] = p
	}
	for _, key := range slices.Sorted(maps.Keys(c.options.Parameters)) {
		if !overridable[key] && !c.document.partial {
			c.reject(0, "", "a value was given for the parameter %s, which the flow does not declare%s", quote(key), c.advise(key, names))
		}
	}
	c.declareContexts()
}

func (c *compiler) newParameterSet(specs []*parameterSpec) parameterSet {
	set := parameterSet{byName: make(map[string]*parameter, len(specs))}
	for _, spec := range specs {
		set.byName[spec.name], set.names = c.parameters[spec], append(set.names, spec.name)
	}
	return set
}

func (c *compiler) declareContexts() {
	c.contexts = map[string]*parameterContext{}
	var all []*parameterContext
	for _, spec := range c.document.contexts {
		if first := c.contexts[spec.name.text]; first != nil {
			c.reject(spec.name.line, "", "the parameter context %s is already declared on line %d", quote(spec.name.text), first.spec.name.line)
			first.incomplete = true
			continue
		}
		context := &parameterContext{parameterSet: c.newParameterSet(spec.parameters), spec: spec}
		c.contexts[spec.name.text], all = context, append(all, context)
		c.contextNames = append(c.contextNames, spec.name.text)
	}
	for _, context := range all {
		for _, name := range context.spec.inherits {
			if inherited := c.findContext(name, ""); inherited != nil {
				context.inherits = append(context.inherits, inherited)
			} else {
				context.incomplete = true
			}
		}
	}
	inDependencyOrder(all,
		func(context *parameterContext) []*parameterContext { return context.inherits },
		func(cycle []*parameterContext) {
			c.reject(cycle[0].spec.name.line, "", "parameter contexts inherit from each other in a cycle: %s",
				describeCycle(cycle, func(context *parameterContext) string { return context.spec.name.text }))
		})
}

func (c *compiler) findContext(name value, component string) *parameterContext {
	context := c.contexts[name.text]
	if context == nil && name.isSet() && !c.document.partial {
		c.reject(name.line, component, "there is no parameter context %s%s", quote(name.text), c.advise(name.text, c.contextNames))
	}
	return context
}

func (s *scope) bindParameters() {
	s.inline = s.newParameterSet(s.spec.parameters)
	s.context = s.findContext(s.spec.context, s.spec.path)
	s.lostContext = s.context == nil && (s.spec.context.isSet() || s.spec.context.unreadable)
	if s.context == nil || s.context.lineage != nil {
		return
	}
	seen := map[*parameterContext]bool{}
	var visit func(*parameterContext)
	visit = func(context *parameterContext) {
		if !s.spend(s.spec.context.line, stepCost) || seen[context] {
			return
		}
		seen[context] = true
		s.context.lineage = append(s.context.lineage, context)
		s.context.incomplete = s.context.incomplete || context.incomplete
		for _, inherited := range context.inherits {
			visit(inherited)
		}
	}
	visit(s.context)
}

// parameterSets yields what the group sees, in order of precedence: its own
// parameters, its context, then the parameters of the groups around it.
func (s *scope) parameterSets(yield func(*parameterSet) bool) {
	for outer := s; outer != nil; outer = outer.parent {
		if !yield(&outer.inline) {
			return
		} else if outer != s || s.context == nil {
			continue
		}
		for _, context := range s.context.lineage {
			if !yield(&context.parameterSet) {
				return
			}
		}
	}
}

func (s *scope) findParameter(line int, name string) *parameter {
	for set := range s.parameterSets {
		if p := set.byName[name]; p != nil || !s.spend(line, 1) {
			return p
		}
	}
	return nil
}

// explainMissing says what to do about a parameter that the group does not see.
func (s *scope) explainMissing(name string) string {
	for outer := s.parent; outer != nil && s.context == nil; outer = outer.parent {
		if outer.context != nil && outer.findParameter(0, name) != nil {
			return "; a group does not inherit a context, so give it parameterContext: " + clip(outer.spec.context.text)
		}
	}
	var names []string
	for set := range s.parameterSets {
		if s.comparisons += len(set.names) + 1; s.comparisons > maxComparisons {
			return ""
		}
		names = append(names, set.names...)
	}
	if len(names) == 0 {
		return "; declare it under parameters, or bind a parameterContext that has it"
	}
	return s.advise(name, names)
}

// resolve fetches a parameter's value the first time that it is needed.
func (c *compiler) resolve(p *parameter) {
	if p.resolved {
		return
	}
	var err error
	switch p.resolved, p.set = true, true; {
	case p.env.isSet():
		p.text, err = c.fetch(ParameterSource{Env: p.env.text})
	case p.file.isSet():
		p.text, err = c.fetchFile(p.file.text)
	case p.sensitive:
		p.set = p.value.isSet()
		p.text, err = c.open(p.value)
	default:
		p.set, p.text = p.value.isSet(), p.value.text
	}
	if err != nil {
		p.failure = "parameter " + quote(p.name) + ": " + err.Error()
	}
}

// fetchFile leaves out the line break and the blank lines with which editors and echo end a file.
func (c *compiler) fetchFile(path string) (string, error) {
	data, err := c.fetch(ParameterSource{File: path})
	if err != nil {
		return "", err
	}
	text, err := decode(data)
	content := len(strings.TrimRight(text, " \t\r\n"))
	if spaces := strings.IndexAny(text[content:], "\r\n"); spaces >= 0 {
		text = text[:content+spaces]
	}
	return text, err
}
