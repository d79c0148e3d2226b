package flow

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

const (
	identityKeys = "name id comments position "
	typeKeys     = "type module enabled properties sensitiveProperties grants bulletinLevel "
	groupKeys    = "parameters parameterContext services inputPorts outputPorts funnels labels processors connections groups " +
		"defaultBackPressure defaultExpiration runSchedule maxTasks penalizeNoCompletion "
)

var (
	flowShape       = newShape("a flow", "name comments revision parameterContexts "+groupKeys)
	groupShape      = newShape("a group", identityKeys+groupKeys+"flowFileConcurrency outboundPolicy")
	serviceShape    = newShape("a service", identityKeys+typeKeys)
	portShape       = newShape("a port", identityKeys+"enabled")
	funnelShape     = newShape("a funnel", identityKeys)
	processorShape  = newShape("a processor", identityKeys+typeKeys+"schedule concurrentTasks penaltyDuration yieldDuration autoTerminate retry")
	connectionShape = newShape("a connection", "from to relationships name id comments backPressure expiration prioritizers")
	labelShape      = newShape("a label", "text position width height")
	contextShape    = newShape("a parameter context", "name comments inherits parameters")
	parameterShape  = newShape("a parameter", "value env file sensitive comments")
	positionShape   = newShape("position", "x y")
	grantsShape     = newShape("grants", "files sockets http listen credentials")
	scheduleShape   = newShape("schedule", "period strategy cron timeZone")
	retryShape      = newShape("retry", "relationships count backoff maxBackoff")
	pressureShape   = newShape("back pressure", "count size")
)

// Parse reads a flow in YAML or JSON. The Document is nil only if the file
// cannot be read at all.
func Parse(source []byte) (*Document, Problems) {
	if len(source) > largeFileBytes {
		parsingLargeFile.Lock()
		defer parsingLargeFile.Unlock()
	}
	text, tree, problem := readTree(source)
	if problem == nil && tree.Kind != yaml.MappingNode {
		problem = problemAt(tree.Line, "this is not a flow; a flow has keys such as name, processors and connections")
	}
	if problem != nil {
		return nil, Problems{*problem}
	}
	return parseTree(text, tree)
}

func parseTree(text string, tree *yaml.Node) (*Document, Problems) {
	document := &Document{text: text, tree: tree, places: map[*yaml.Node]place{}, shared: map[place]place{}}
	r := &reader{document: document, ids: map[string]*identity{}, lostValues: findLostValues(text)}
	found, _ := r.fields(entry{key: "a flow", line: tree.Line, node: tree}, flowShape)
	document.Name = r.name(found["name"]).text
	if !r.each(found["parameterContexts"], contextShape, r.context) {
		document.partial = true
	}
	document.root = r.group(identity{line: tree.Line, name: document.Name, notes: r.notes(found)}, found)
	r.problems = sorted(r.problems)
	document.report = r.report
	if r.exhausted {
		return nil, r.problems
	}
	return document, slices.Clone(r.problems)
}

func (r *reader) group(self identity, found fields) *groupSpec {
	g := &groupSpec{
		identity:             self,
		parameters:           r.parameters(found["parameters"], "group", self.id),
		context:              r.value(found["parameterContext"]),
		concurrency:          r.value(found["flowFileConcurrency"]),
		outboundPolicy:       r.value(found["outboundPolicy"]),
		runSchedule:          r.value(found["runSchedule"]),
		maxTasks:             r.value(found["maxTasks"]),
		penalizeNoCompletion: r.value(found["penalizeNoCompletion"]),
		queue:                r.queue(found["defaultBackPressure"], found["defaultExpiration"]),
	}
	members := func(key string, s *shape, read func(int, fields)) {
		if !r.each(found[key], s, read) {
			g.partial = true
		}
	}
	components := func(key string, s *shape, kind NodeKind, into *[]*componentSpec) {
		members(key, s, func(line int, found fields) { *into = append(*into, r.component(g, line, found, s, kind)) })
	}
	components("services", serviceShape, "", &g.services)
	components("inputPorts", portShape, InputPort, &g.nodes)
	components("outputPorts", portShape, OutputPort, &g.nodes)
	components("funnels", funnelShape, Funnel, &g.nodes)
	components("processors", processorShape, Processor, &g.nodes)
	slices.SortStableFunc(g.nodes, func(a, b *componentSpec) int { return cmp.Compare(a.line, b.line) })
	members("connections", connectionShape, func(line int, found fields) {
		g.connections = append(g.connections, r.connection(line, found))
	})
	members("groups", groupShape, func(line int, found fields) {
		child := r.group(r.identity(g, line, found, groupShape, ""), found)
		r.claim(&child.identity)
		g.groups = append(g.groups, child)
	})
	r.each(found["labels"], labelShape, func(_ int, found fields) {
		g.labels = append(g.labels, Label{
			Text: r.value(found["text"]).text, Position: r.position(found["position"]),
			Width: r.number(found["width"]), Height: r.number(found["height"]),
		})
	})
	return g
}

func (r *reader) component(group *groupSpec, line int, found fields, s *shape, kind NodeKind) *componentSpec {
	grants, _ := r.fields(found["grants"], grantsShape)
	retry, _ := r.fields(found["retry"], retryShape)
	c := &componentSpec{
		kind:          kind,
		typeName:      r.name(found["type"]),
		module:        r.name(found["module"]),
		enabled:       r.value(found["enabled"]),
		bulletinLevel: r.value(found["bulletinLevel"]),
		grants:        grantsSpec{r.values(grants["files"]), r.values(grants["sockets"]), r.values(grants["http"]), r.values(grants["listen"]), r.values(grants["credentials"])},
		tasks:         r.value(found["concurrentTasks"]),
		penalty:       r.value(found["penaltyDuration"]),
		yield:         r.value(found["yieldDuration"]),
		autoTerminate: r.values(found["autoTerminate"]),
		schedule:      r.schedule(found["schedule"]),
		retry: retrySpec{
			found["retry"].line, r.values(retry["relationships"]),
			r.value(retry["count"]), r.value(retry["backoff"]), r.value(retry["maxBackoff"]),
		},
	}
	c.identity = r.identity(group, line, found, s, shortName(c.typeName.text))
	r.claim(&c.identity)
	if (kind == Processor || kind == "") && !c.typeName.isSet() && !c.typeName.unreadable {
		r.reject(line, c.path, "%s needs a type", s.noun)
	}
	properties, whole := r.entries(found["properties"], "{Directory: ./out}")
	c.partial = !whole
	for _, property := range properties {
		c.properties = append(c.properties, r.placed(property, place{"property", property.key, "component", c.id}))
	}
	r.markSensitive(c, r.values(found["sensitiveProperties"]))
	r.document.components = append(r.document.components, c)
	return c
}

func (r *reader) markSensitive(c *componentSpec, marks []value) {
	if len(marks) == 0 {
		return
	}
	c.sensitive = make(map[string]bool, len(c.properties))
	names := make([]string, len(c.properties))
	for i, property := range c.properties {
		c.sensitive[property.key], names[i] = false, property.key
	}
	for _, mark := range marks {
		if _, exists := c.sensitive[mark.text]; !exists && mark.isSet() && !c.partial {
			meant := r.nearest(mark.text, names)
			r.reject(mark.line, c.path, "sensitiveProperties: the property %s is not set%s", quote(mark.text), advice(meant, names))
			mark.text = meant
		}
		c.sensitive[mark.text] = true
	}
}

func (r *reader) refuseCommented(e entry) entry {
	if e.commented {
		return r.unreadable(e, "YAML reads a value that starts with # as a comment; put the value in quotes, or a space after the #")
	}
	return e
}

// placed reads the value of a property or a parameter.
func (r *reader) placed(e entry, where place) value {
	if e = r.refuseCommented(e); e.spelledNull {
		r.add(Problem{Line: e.line, Warning: true, Message: where.kind + " " + quote(where.name) +
			` is left unset by YAML's null; write "null" or "~" in quotes if you mean the text`})
	}
	v := r.value(e)
	if first, used := r.document.places[v.node]; used && IsSealed(v.text) {
		r.document.shared[where] = first
	} else if v.isSet() && !used {
		r.document.places[v.node] = where
	}
	return v
}

// identity works out names and ids. A name defaults to the id, then to fallback.
func (r *reader) identity(group *groupSpec, line int, found fields, s *shape, fallback string) identity {
	name, id := r.name(found["name"]), r.name(found["id"])
	self := identity{line: line, name: cmp.Or(name.text, id.text, fallback), notes: r.notes(found)}
	self.localID = cmp.Or(id.text, self.name)
	self.id, self.path = cmp.Or(id.text, within(group.id, self.name)), within(group.path, self.name)
	self.flawed = self.name == "" || group.flawed
	if self.name == "" && !name.unreadable && !id.unreadable {
		r.reject(line, group.path, "%s needs a name", s.noun)
	}
	r.spend(line, len(self.id)+len(self.path))
	return self
}

func within(group, name string) string {
	if group == "" {
		return name
	}
	return group + "/" + name
}

func (r *reader) claim(self *identity) {
	if self.flawed {
		return
	}
	first, taken := r.ids[self.id]
	if !taken {
		r.ids[self.id] = self
		return
	}
	first.flawed, self.flawed = true, true
	if first.line > self.line {
		first, self = self, first
	}
	r.reject(self.line, self.path, "%s is already used on line %d; give one of the two another name, or an id of its own",
		quote(self.id), first.line)
}

// name reads text that will appear in logs and URLs.
func (r *reader) name(e entry) value {
	v := r.value(e)
	if strings.ContainsFunc(v.text, unicode.IsControl) {
		return r.value(r.unreadable(e, "the value must be one line of text, without tabs or control characters"))
	} else if strings.TrimSpace(v.text) == "" {
		v.text, v.node = "", nil
	}
	return v
}

func (r *reader) notes(found fields) Notes {
	return Notes{Comments: r.value(found["comments"]).text, Position: r.position(found["position"])}
}

func (r *reader) position(e entry) *Position {
	if e.node == nil {
		return nil
	}
	found, _ := r.fields(e, positionShape)
	return &Position{X: r.number(found["x"]), Y: r.number(found["y"])}
}

func (r *reader) number(e entry) float64 {
	v := r.value(e)
	number, err := strconv.ParseFloat(v.text, 64)
	if v.isSet() && (err != nil || math.IsNaN(number) || math.IsInf(number, 0)) {
		r.reject(v.line, "", "%s: %s is not a number", v.key, quote(v.text))
	}
	return number
}

// schedule also takes a bare period.
func (r *reader) schedule(e entry) scheduleSpec {
	if e.node != nil && e.node.Kind == yaml.ScalarNode {
		return scheduleSpec{period: r.value(e)}
	}
	found, _ := r.fields(e, scheduleShape)
	return scheduleSpec{r.value(found["strategy"]), r.value(found["period"]), r.value(found["cron"]), r.value(found["timeZone"])}
}

func (r *reader) queue(backPressure, expiration entry) queueSpec {
	found, _ := r.fields(backPressure, pressureShape)
	return queueSpec{r.value(found["count"]), r.value(found["size"]), r.value(expiration)}
}

func (r *reader) connection(line int, found fields) *connectionSpec {
	c := &connectionSpec{
		line: line, id: r.name(found["id"]), name: r.name(found["name"]),
		from: r.name(found["from"]), to: r.name(found["to"]),
		relationships: r.values(found["relationships"]), prioritizers: r.values(found["prioritizers"]),
		queue: r.queue(found["backPressure"], found["expiration"]), notes: r.notes(found),
	}
	for i, end := range []value{c.from, c.to} {
		if !end.isSet() && !end.unreadable {
			r.reject(line, "", "a connection needs %q", connectionShape.keys[i])
		}
	}
	return c
}

func (r *reader) context(line int, found fields) {
	c := &contextSpec{name: r.name(found["name"]), comments: r.value(found["comments"]).text, inherits: r.values(found["inherits"])}
	c.parameters = r.parameters(found["parameters"], "context", c.name.text)
	for _, parameter := range c.parameters {
		parameter.context = c.name.text
	}
	if c.name.isSet() {
		r.document.contexts = append(r.document.contexts, c)
		return
	}
	if r.document.partial = true; !c.name.unreadable {
		r.reject(line, "", "a parameter context needs a name")
	}
}

var parameterName = regexp.MustCompile(`^[\pL\pN ._-]+$`)

func (r *reader) parameters(e entry, ownerKind, owner string) []*parameterSpec {
	entries, whole := r.entries(e, "{out: ./out}")
	r.document.partial = r.document.partial || !whole
	var parameters []*parameterSpec
	for _, member := range entries {
		if !parameterName.MatchString(member.key) {
			r.reject(member.line, "", `the parameter name %s may hold only letters, digits, spaces, ".", "_" and "-"`, quote(member.key))
		}
		parameters = append(parameters, r.parameter(member, place{"parameter", member.key, ownerKind, owner}))
	}
	r.document.parameters = append(r.document.parameters, parameters...)
	return parameters
}

func (r *reader) parameter(e entry, where place) *parameterSpec {
	p := &parameterSpec{name: e.key, line: e.line}
	if e.node == nil || e.node.Kind != yaml.MappingNode {
		p.value = r.placed(e, where)
		p.sensitive = IsSealed(p.value.text)
		return p
	}
	before := len(r.problems)
	found, _ := r.fields(e, parameterShape)
	p.comments = r.value(found["comments"]).text
	p.value, p.env, p.file = r.placed(found["value"], where), r.name(found["env"]), r.name(found["file"])
	if sensitive := r.value(found["sensitive"]); sensitive.isSet() {
		var err error
		if p.sensitive, err = parseBool(sensitive.text); err != nil {
			r.reject(sensitive.line, "", "parameter %s: sensitive must be true or false, with the secret under value", quote(p.name))
		}
	}
	p.sensitive = p.sensitive || IsSealed(p.value.text)
	if p.value.isSet() && p.env.isSet() || p.file.isSet() && (p.value.isSet() || p.env.isSet()) {
		r.reject(e.line, "", "parameter %s may have only one of value, env and file", quote(p.name))
	}
	// After a mistake here, the value may be a secret that is not marked as one.
	p.value.unreadable = p.value.unreadable || r.problems[before:].Invalid()
	return p
}
