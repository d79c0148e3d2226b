package nifi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/flow/outline"
)

// origin is what a file says about a component that has no place in a flow file.
type origin struct {
	group *outline.Group
	// class is the type as the file names it.
	class string
	// declared has the properties that the file says are the type's own, and
	// sensitive those that it says are secrets.
	declared, sensitive map[string]bool
	// defaults are those of the NiFi that wrote the file, which early templates give.
	defaults               outline.Properties
	annotation             string
	isService, eventDriven bool
}

// localID is an id of the file. Copies of a group share the ids of their members.
type localID struct {
	group *outline.Group
	id    string
}

// reader makes the outline of a flow, in which references are ids.
type reader struct {
	*document
	*findings
	flow    *outline.Group
	origins map[*outline.Component]*origin
	// members and children are found by the ids that the file knows them under.
	members  map[localID]*outline.Component
	children map[localID]*outline.Group
	// childPorts has each port under the group around its own.
	childPorts map[localID]*outline.Component
	// services has the first of each id, in whichever group.
	services map[string]*outline.Component
	taken    map[string]bool
	// suffixes has the last number that made each repeated id unique.
	suffixes map[string]int
	// remotePorts become processors once a connection uses them.
	remotePorts map[localID]*remotePort
	// unconnected has the relationships that a processor lists and does not end.
	unconnected map[*outline.Component][]string
	// connect runs once every component is known.
	connect []func()
	// majorVersion is that of the NiFi that wrote the file, if it tells.
	majorVersion string
	// marksDynamic means that the file tells user-named properties from others.
	marksDynamic bool
}

func read(d *document) *reader {
	r := &reader{
		document: d, findings: new(findings), origins: map[*outline.Component]*origin{},
		members: map[localID]*outline.Component{}, children: map[localID]*outline.Group{}, childPorts: map[localID]*outline.Component{},
		services: map[string]*outline.Component{}, taken: map[string]bool{}, suffixes: map[string]int{},
		remotePorts: map[localID]*remotePort{}, unconnected: map[*outline.Component][]string{},
	}
	r.flow = &outline.Group{Identity: outline.Identity{Name: d.name, Line: d.root.line}}
	r.flow.Comments = outline.Text(cmp.Or(comments(d.root), d.top.raw("description"), d.top.child("Flow Controller").raw("comment")))
	r.readGroup(r.flow, d.root)
	if r.flow.Concurrency != "" {
		r.fail(&r.flow.Identity, "the outermost group cannot limit how many FlowFiles it admits; move its members into a group with flowFileConcurrency: %s", r.flow.Concurrency)
	}
	r.flow.Concurrency, r.flow.OutboundPolicy = "", ""
	r.readOutsideGroups()
	for g := range r.flow.All() {
		g.Services = slices.DeleteFunc(g.Services, func(c *outline.Component) bool { return r.origins[c].group != g })
	}
	for _, connect := range r.connect {
		connect()
	}
	r.readContexts()
	r.settleServiceStates()
	r.translateCron()
	return r
}

func comments(e *element) string { return e.raw("comments", "comment") }

// maxName bounds names and ids, which references and messages repeat.
const maxName = 256

func oneLine(text string) string {
	text = strings.ToValidUTF8(text[:min(len(text), maxName)], "")
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text))
}

// position gives nil for the origin, which is what NiFi writes for a part without a place.
func position(e *element) *outline.Position {
	if e = e.child("position"); e.number("x") == 0 && e.number("y") == 0 {
		return nil
	}
	return &outline.Position{X: e.number("x"), Y: e.number("y")}
}

func idOf(e *element) string { return oneLine(e.get("identifier", "id")) }

// identify gives a part an id of its own, even if the file does not.
func (r *reader) identify(e *element, fallback string) outline.Identity {
	self := outline.Identity{Name: oneLine(e.get("name")), Comments: outline.Text(comments(e)), Position: position(e), Line: e.line}
	self.ID = r.claim(cmp.Or(idOf(e), self.Name, fallback))
	if self.Name == self.ID {
		self.Name = ""
	}
	return self
}

func (r *reader) claim(wanted string) string {
	id := wanted
	for r.taken[id] {
		r.suffixes[wanted]++
		id = wanted + "-" + strconv.Itoa(r.suffixes[wanted]+1)
	}
	r.taken[id] = true
	return id
}

func (r *reader) readGroup(g *outline.Group, e *element) {
	r.readGroupSettings(g, e)
	contents := cmp.Or(e.child("contents"), e)
	for _, service := range contents.all("controllerServices", "controllerService", "Controller Services") {
		r.readService(g, service)
	}
	g.InputPorts = r.readPorts(g, contents.all("inputPorts", "inputPort", "Input Ports"))
	g.OutputPorts = r.readPorts(g, contents.all("outputPorts", "outputPort", "Output Ports"))
	for _, funnel := range contents.all("funnels", "funnel") {
		g.Funnels = append(g.Funnels, r.readComponent(g, funnel, "funnel"))
	}
	for _, processor := range contents.all("processors", "processor") {
		g.Processors = append(g.Processors, r.readProcessor(g, processor))
	}
	for _, remote := range contents.all("remoteProcessGroups", "remoteProcessGroup", "Remote Process Groups", "Remote Processing Groups") {
		r.readRemoteGroup(g, remote)
	}
	for _, label := range contents.all("labels", "label") {
		size := cmp.Or(label.child("size"), label)
		g.Labels = append(g.Labels, outline.Label{
			Text: outline.Text(label.raw("label", "value")), Position: position(label), Width: size.number("width"), Height: size.number("height"),
		})
	}
	for _, member := range contents.all("processGroups", "processGroup", "Process Groups") {
		child := &outline.Group{Identity: r.identify(member, "group"), Parent: g}
		g.Groups = append(g.Groups, child)
		if key := (localID{g, idOf(member)}); r.children[key] == nil {
			r.children[key] = child
		} else if key.id != "" {
			r.warn(&child.Identity, "it has the same id as the group on line %d, which keeps all connections; check them", r.children[key].Line)
		}
		r.readGroup(child, member)
	}
	r.connect = append(r.connect, func() { r.readConnections(g, e, contents.all("connections", "connection")) })
}

var concurrencies = map[string]string{"SINGLE_FLOWFILE_PER_NODE": "singleFlowFile", "SINGLE_BATCH_PER_NODE": "singleBatch"}

func (r *reader) readGroupSettings(g *outline.Group, e *element) {
	g.Context = oneLine(cmp.Or(e.get("parameterContextName", "Parameter Context Name", "parameterContextId"), e.child("parameterContext").get("id")))
	if g.Concurrency = concurrencies[e.get("flowFileConcurrency")]; g.Concurrency != "" && e.is("flowFileOutboundPolicy", "BATCH_OUTPUT") {
		g.OutboundPolicy = "batch"
	}
	for _, variable := range e.pairs("variables", "variable") {
		if variable.value != nil {
			g.Parameters = append(g.Parameters, outline.Parameter{Name: variable.key, Value: new(outline.Text(variable.value.text))})
		}
	}
	if e.is("executionEngine", "STATELESS") {
		r.warn(&g.Identity, "NiFi runs this group as one stateless transaction, while here each step commits by itself; "+
			"connect its failure relationships, since a failure no longer undoes earlier steps")
	}
	if e.child("versionedFlowCoordinates") != nil && g.Parent != nil && e.child("processors", "processGroups", "connections") == nil {
		r.fail(&g.Identity, "the file only refers to this group, which is a separate flow in the registry; "+
			"download the flow definition from NiFi's canvas, which includes it")
	}
	if len(e.all("template")) > 0 {
		r.warn(&g.Identity, "the templates stored in this group are left out; download and import each by itself")
	}
}

func enabledOf(e *element) outline.Text {
	if strings.EqualFold(e.get("scheduledState", "state"), "DISABLED") || e.is("enabled", "false") {
		return outline.Off
	}
	return ""
}

func (r *reader) readComponent(g *outline.Group, e *element, fallback string) *outline.Component {
	c := &outline.Component{Identity: r.identify(e, fallback), Enabled: enabledOf(e)}
	r.origins[c] = &origin{group: g}
	if first := r.members[localID{g, idOf(e)}]; first != nil {
		r.warn(&c.Identity, "it has the same id as the component on line %d, which keeps all connections; check them", first.Line)
	}
	for _, id := range []string{cmp.Or(idOf(e), c.ID), e.get("instanceIdentifier")} {
		if id != "" && r.members[localID{g, id}] == nil {
			r.members[localID{g, id}] = c
		}
	}
	return c
}

func (r *reader) readPorts(g *outline.Group, elements []*element) (ports []*outline.Component) {
	named := map[string]bool{}
	for _, e := range elements {
		port := r.readComponent(g, e, "port")
		r.childPorts[localID{g.Parent, idOf(e)}] = port
		if named[port.Name] && port.Name != "" {
			port.Name += " " + port.ID
		}
		named[port.Name], ports = true, append(ports, port)
		switch {
		case e.is("portFunction", "FAILURE"):
			r.warn(&port.Identity, "a failure port undoes a stateless transaction in NiFi, but is an ordinary port here")
		case g.Parent == nil:
			r.warn(&port.Identity, "a port of the outermost group is an HTTP endpoint here; NiFi's site-to-site clients cannot reach it")
		case e.is("allowRemoteAccess", "true"):
			r.warn(&port.Identity, "there is no site-to-site; connect this port to one of the outermost group, which is an HTTP endpoint")
		}
	}
	return ports
}

func (r *reader) readService(g *outline.Group, e *element) {
	// A template repeats a service in each group that uses it, so it moves to where all see it.
	if first := r.services[idOf(e)]; first != nil && r.format == Template {
		if r.origins[first].group != r.flow {
			r.flow.Services, r.origins[first].group = append(r.flow.Services, first), r.flow
		}
		return
	}
	service := r.readTyped(g, e, e)
	r.origins[service].isService = true
	if g.Services = append(g.Services, service); idOf(e) != "" && r.services[idOf(e)] == nil {
		r.services[idOf(e)] = service
	}
}

// findService gives the nearest with an id, or nil.
func (r *reader) findService(g *outline.Group, id string) *outline.Component {
	for ; g != nil; g = g.Parent {
		if found := r.members[localID{g, id}]; found != nil && r.origins[found].isService {
			return found
		}
	}
	return r.services[id]
}

// readTyped reads what processors and services share.
func (r *reader) readTyped(g *outline.Group, e, config *element) *outline.Component {
	class := cmp.Or(oneLine(e.get("type", "class")), missingType)
	c := r.readComponent(g, e, shortName(class))
	from := r.origins[c]
	c.Type, from.class, from.annotation = class, class, config.get("annotationData", "annotation data")
	c.Comments = cmp.Or(c.Comments, outline.Text(comments(config)))
	c.BulletinLevel = unless("warn", strings.ToLower(config.get("bulletinLevel", "bulletin level")))
	if bundle := e.child("bundle"); bundle.is("group", "org.apache.nifi") && r.majorVersion == "" {
		r.majorVersion, _, _ = strings.Cut(bundle.get("version"), ".")
	}
	r.readProperties(c, config)
	return c
}

func (r *reader) readProcessor(g *outline.Group, e *element) *outline.Component {
	config := cmp.Or(e.child("config"), e)
	c := r.readTyped(g, e, config)
	c.Tasks = outline.Text(unless("0", unless("1", config.get("concurrentlySchedulableTaskCount", "maxConcurrentTasks", "max concurrent tasks"))))
	c.Penalty = unlessTime(defaultPenalty, config.get("penaltyDuration", "penalizationPeriod", "penalization period"))
	c.Yield = unlessTime(defaultYield, config.get("yieldDuration", "yieldPeriod", "yield period"))

	strategy, period := strings.ToUpper(config.get("schedulingStrategy", "scheduling strategy")), config.get("schedulingPeriod", "scheduling period")
	switch c.Schedule.Period, r.origins[c].eventDriven = period, strategy == "EVENT_DRIVEN"; strategy {
	case "CRON_DRIVEN":
		c.Schedule = outline.Schedule{Cron: period}
	case "", "TIMER_DRIVEN", "EVENT_DRIVEN", "PRIMARY_NODE_ONLY":
	default:
		r.fail(&c.Identity, "the scheduling strategy %q is not known; give it a period or a cron expression", strategy)
	}
	if strategy == "PRIMARY_NODE_ONLY" || config.is("executionNode", "PRIMARY") {
		r.warn(&c.Identity, "it ran only on the primary node; run the flow on one server, or disable this processor on the others")
	}
	r.readRelationships(c, e, config)
	return c
}

func (r *reader) readRelationships(c *outline.Component, e, config *element) {
	c.AutoTerminate = config.texts("autoTerminatedRelationships", "autoTerminatedRelationship", "auto-terminated relationships list")
	retried := config.texts("retriedRelationships", "retriedRelationship")
	for _, relationship := range e.all("relationships") {
		name := relationship.raw("name")
		if relationship.is("autoTerminate", "true") {
			c.AutoTerminate = append(c.AutoTerminate, name)
		} else {
			r.unconnected[c] = append(r.unconnected[c], name)
		}
		if relationship.is("retry", "true") {
			retried = append(retried, name)
		}
	}
	if c.AutoTerminate = sortedSet(c.AutoTerminate); len(retried) > 0 {
		c.Retry = outline.Retry{
			Relationships: sortedSet(retried), Count: outline.Text(unless(defaultRetries, cmp.Or(config.get("retryCount"), e.get("retryCount")))),
			MaxBackoff: unlessTime(defaultMaxBackoff, config.get("maxBackoffPeriod")),
		}
		if config.is("backoffMechanism", "YIELD_PROCESSOR") {
			c.Retry.Backoff = "yield"
		}
	}
}

// readOutsideGroups reads what belongs to the whole of a NiFi.
func (r *reader) readOutsideGroups() {
	if r.top != r.root {
		for _, service := range r.listed(r.top, "controllerServices", "controllerService") {
			r.readService(r.flow, service)
		}
	}
	for _, task := range slices.Concat(r.listed(r.top, "reportingTasks", "reportingTask"), r.top.all("flowAnalysisRules")) {
		r.warn(&outline.Identity{Line: task.line}, "%q is left out, as there are no reporting tasks or flow analysis rules; the server has /metrics and a provenance API", task.get("name"))
	}
	if reporting := r.top.child("Provenance Reporting"); len(reporting.members()) > 0 {
		r.warn(&outline.Identity{Line: reporting.line}, "Provenance Reporting is left out; read provenance from the server's API")
	}
	if r.format == FlowJSON && len(r.top.all("templates")) > 0 {
		r.warn(&r.flow.Identity, "the templates stored in the file are left out; download and import each by itself")
	}
	for _, external := range r.top.pairs("externalControllerServices") {
		if external.value != nil && r.services[external.key] == nil {
			service := r.readComponent(r.flow, external.value, external.key)
			service.Type, r.origins[service].isService, r.services[external.key] = externalType, true, service
			r.flow.Services = append(r.flow.Services, service)
		}
	}
}

// listed gives a list that flow.xml wraps in an element of its own.
func (r *reader) listed(e *element, plural, singular string) []*element {
	if r.format == FlowXML {
		return e.child(plural).all(singular)
	}
	return e.all(plural)
}

// settleServiceStates enables the services of a file that cannot tell their
// state: NiFi writes each one of a download as disabled.
func (r *reader) settleServiceStates() {
	var services []*outline.Component
	for g := range r.flow.All() {
		services = append(services, g.Services...)
	}
	isEnabled := func(c *outline.Component) bool { return c.Enabled != outline.Off && c.Type != externalType }
	if r.format == FlowJSON || r.format == FlowXML || r.isExport || slices.ContainsFunc(services, isEnabled) {
		return
	}
	for _, service := range services {
		service.Enabled = ""
	}
}

// The defaults that NiFi and Weir share.
const (
	defaultPenalty    = "30 sec"
	defaultYield      = "1 sec"
	defaultRetries    = "10"
	defaultMaxBackoff = "10 mins"
	defaultCount      = "10000"
	defaultSize       = "1 GB"
	noTime            = "0 sec"
)

// forever stands for a time too long to hold, such as the period that makes a processor run once.
const forever = "36500 days"

// unless leaves out a value that is the default.
func unless(byDefault, value string) string {
	if value == byDefault {
		return ""
	}
	return value
}

func unlessTime(byDefault, value string) string {
	usual, _ := units.ParseDuration(byDefault)
	if given, err := units.ParseDuration(value); err == nil && given == usual {
		return ""
	} else if err != nil && nifiTime.MatchString(value) {
		return forever
	}
	return value
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func shortName(class string) string {
	return cmp.Or(class[strings.LastIndexByte(class, '.')+1:], class)
}
