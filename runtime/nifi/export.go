package nifi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flow/outline"
)

// exportComment tells an export from NiFi's own, which do not say whether a
// service is enabled or a secret is set.
const exportComment = "Exported by Weir"

type object = map[string]any

type exporter struct {
	names    flow.Names
	nodes    map[string]node
	services map[*outline.Group]map[string]string
	// serviceIDs has those of the whole flow.
	serviceIDs map[string]bool
	plans      map[string]*flow.Node
	links      map[string]*flow.Link
	warnings   flow.Problems
}

// node is the end of a connection.
type node struct {
	group      *outline.Group
	name, kind string
}

// Export writes a flow file as a NiFi 2 flow definition, and warns of whatever
// NiFi will do differently. Invalid components are exported too. It fails, with
// flow.Problems, only if the flow's graph is unsound.
func Export(source []byte, catalog flow.Catalog) (definition []byte, warnings flow.Problems, err error) {
	document, problems := flow.Parse(source)
	var plan *flow.Plan
	if document != nil {
		plan, problems = flow.Compile(document, flow.Options{Catalog: flow.Unchecked{Catalog: catalog}})
	}
	if plan == nil {
		return nil, nil, problems
	}
	root := document.Outline(plan)
	liftParameters(root)
	x := newExporter(root, plan, catalog)
	contexts := ordered{}
	for _, context := range root.Contexts {
		contexts = append(contexts, member{context.Name, x.context(context)})
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(object{
		"flowEncodingVersion": "1.0", "snapshotMetadata": object{"comments": exportComment}, "flowContents": x.group(root),
		"parameterContexts": contexts, "externalControllerServices": object{}, "parameterProviders": object{}, "latest": false,
	})
	slices.SortStableFunc(x.warnings, func(a, b flow.Problem) int { return a.Line - b.Line })
	return out.Bytes(), x.warnings, err
}

func newExporter(root *outline.Group, plan *flow.Plan, catalog flow.Catalog) *exporter {
	x := &exporter{
		names: flow.NewNames(catalog), nodes: map[string]node{}, services: map[*outline.Group]map[string]string{},
		serviceIDs: map[string]bool{}, plans: map[string]*flow.Node{}, links: map[string]*flow.Link{},
	}
	for _, planned := range plan.Nodes {
		x.plans[planned.ID] = planned
	}
	for _, link := range plan.Links {
		x.links[link.ID] = link
	}
	for _, g := range plan.Groups {
		if g.MaxTasks > 0 || g.PenalizeNoCompletion {
			x.warn(outline.Identity{Name: g.Path}, "NiFi has no maxTasks or penalizeNoCompletion, so they are left out")
		}
	}
	for g := range root.All() {
		for kind, members := range map[string][]*outline.Component{"INPUT_PORT": g.InputPorts, "OUTPUT_PORT": g.OutputPorts, "FUNNEL": g.Funnels, "PROCESSOR": g.Processors} {
			for _, c := range members {
				x.nodes[c.ID] = node{g, c.Name, cmp.Or(remoteKinds[c.Type], kind)}
			}
		}
		x.services[g] = map[string]string{}
		for _, service := range g.Services {
			x.services[g][service.Name] = service.ID
		}
		for _, service := range g.Services {
			x.services[g][strings.TrimPrefix(service.ID, g.ID+"/")], x.serviceIDs[service.ID] = service.ID, true
		}
	}
	return x
}

func (x *exporter) warn(about outline.Identity, format string, values ...any) {
	x.warnings = append(x.warnings, flow.Problem{Line: about.Line, Component: about.Name, Message: fmt.Sprintf(format, values...), Warning: true})
}

// each never gives nil, which JSON would write as null.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func list(names []string) []string { return append([]string{}, names...) }

// The root has no id in a flow file.
func groupID(g *outline.Group) string { return cmp.Or(g.ID, "flow-contents-group") }

func exportPosition(p *outline.Position) object {
	if p == nil { // NiFi needs one.
		p = new(outline.Position)
	}
	return object{"x": p.X, "y": p.Y}
}

func identity(self outline.Identity, g *outline.Group, kind string, rest object) object {
	o := object{"identifier": self.ID, "name": self.Name, "comments": self.Comments, "componentType": kind, "position": exportPosition(self.Position)}
	if g != nil {
		o["groupIdentifier"] = groupID(g)
	}
	maps.Copy(o, rest)
	return o
}

func state(c *outline.Component) string {
	if c.Enabled == outline.Off {
		return "DISABLED"
	}
	return "ENABLED"
}

func (x *exporter) group(g *outline.Group) object {
	ports := func(kind string, members []*outline.Component) []object {
		return each(members, func(c *outline.Component) object {
			return identity(c.Identity, g, kind, object{"type": kind, "concurrentlySchedulableTaskCount": 1, "scheduledState": state(c), "allowRemoteAccess": false})
		})
	}
	isRemote := func(c *outline.Component) bool { return remoteKinds[c.Type] != "" }
	remote := slices.DeleteFunc(slices.Clone(g.Processors), func(c *outline.Component) bool { return !isRemote(c) })
	labels := 0
	o := identity(g.Identity, g.Parent, "PROCESS_GROUP", object{
		"identifier": groupID(g), "executionEngine": "INHERITED", "scheduledState": "ENABLED",
		"flowFileConcurrency": "UNBOUNDED", "flowFileOutboundPolicy": "STREAM_WHEN_AVAILABLE",
		"defaultBackPressureObjectThreshold": json.Number(defaultCount), "defaultBackPressureDataSizeThreshold": defaultSize, "defaultFlowFileExpiration": noTime,
		"inputPorts": ports("INPUT_PORT", g.InputPorts), "outputPorts": ports("OUTPUT_PORT", g.OutputPorts),
		"funnels":             each(g.Funnels, func(c *outline.Component) object { return identity(c.Identity, g, "FUNNEL", nil) }),
		"controllerServices":  each(g.Services, func(c *outline.Component) object { return x.typed(g, c, "CONTROLLER_SERVICE") }),
		"processors":          each(slices.DeleteFunc(slices.Clone(g.Processors), isRemote), func(c *outline.Component) object { return x.processor(g, c) }),
		"remoteProcessGroups": each(remote, func(c *outline.Component) object { return remoteGroup(g, c) }),
		"connections":         each(g.Connections, func(c *outline.Connection) object { return x.connection(g, c) }),
		"processGroups":       each(g.Groups, x.group),
		"labels": each(g.Labels, func(label outline.Label) object {
			labels++
			self := outline.Identity{ID: groupID(g) + "/label-" + strconv.Itoa(labels), Position: label.Position}
			return identity(self, g, "LABEL", object{"label": label.Text, "width": label.Width, "height": label.Height, "style": object{}})
		}),
	})
	for theirs, ours := range concurrencies {
		if g.Concurrency == ours {
			o["flowFileConcurrency"] = theirs
		}
	}
	if g.OutboundPolicy != "" {
		o["flowFileOutboundPolicy"] = "BATCH_OUTPUT"
	}
	if g.Context != "" {
		o["parameterContextName"] = g.Context
	}
	return o
}

func (x *exporter) processor(g *outline.Group, c *outline.Component) object {
	o, planned, usual := x.typed(g, c, "PROCESSOR"), x.plans[c.ID], ""
	if descriptor := x.names.Type(c); descriptor != nil {
		usual = descriptor.Period
	}
	tasks, err := strconv.Atoi(string(c.Tasks))
	if err != nil {
		tasks = planned.ConcurrentTasks
	}
	maps.Copy(o, object{
		"schedulingStrategy": "TIMER_DRIVEN", "schedulingPeriod": cmp.Or(c.Schedule.Period, usual, noTime),
		"concurrentlySchedulableTaskCount": tasks, "executionNode": "ALL", "runDurationMillis": 0, "style": object{},
		"penaltyDuration": exportTime(cmp.Or(c.Penalty, defaultPenalty), planned.Penalty), "yieldDuration": exportTime(cmp.Or(c.Yield, defaultYield), planned.Yield),
		"autoTerminatedRelationships": list(c.AutoTerminate), "retriedRelationships": list(c.Retry.Relationships), "retryCount": planned.Retry.Count,
		"backoffMechanism": "PENALIZE_FLOWFILE", "maxBackoffPeriod": exportTime(cmp.Or(c.Retry.MaxBackoff, defaultMaxBackoff), planned.Retry.MaxBackoff),
	})
	if period, err := units.ParseDuration(c.Schedule.Period); err == nil {
		o["schedulingPeriod"] = exportTime(c.Schedule.Period, period)
	}
	if c.Schedule.Cron != "" {
		o["schedulingStrategy"], o["schedulingPeriod"] = "CRON_DRIVEN", c.Schedule.Cron
	}
	if c.Schedule.TimeZone != "" {
		x.warn(c.Identity, "NiFi reads a cron expression in its server's time zone, not in %s", c.Schedule.TimeZone)
	}
	if planned.Retry.YieldProcessor {
		o["backoffMechanism"] = "YIELD_PROCESSOR"
	}
	return o
}

var remoteKinds = map[string]string{remoteInputType: "REMOTE_INPUT_PORT", remoteOutputType: "REMOTE_OUTPUT_PORT"}

func remoteGroupID(portID string) string { return portID + "/remote" }

// remoteGroup gives the placeholder of a remote port a group of its own.
func remoteGroup(g *outline.Group, c *outline.Component) object {
	self := outline.Identity{ID: remoteGroupID(c.ID), Name: c.Name, Position: c.Position}
	o := identity(self, g, "REMOTE_PROCESS_GROUP", object{"inputPorts": []object{}, "outputPorts": []object{}, "yieldDuration": "10 sec"})
	for _, setting := range remoteSettings {
		if value, set := c.Properties.Get(setting.property); set {
			o[setting.names[0]] = value
		}
	}
	port := identity(c.Identity, g, remoteKinds[c.Type], object{"remoteGroupId": self.ID, "scheduledState": state(c), "concurrentlySchedulableTaskCount": 1, "useCompression": false})
	o[map[string]string{remoteInputType: "inputPorts", remoteOutputType: "outputPorts"}[c.Type]] = []object{port}
	return o
}

func (x *exporter) connection(g *outline.Group, c *outline.Connection) object {
	end := func(id string) object {
		at := x.nodes[id]
		owner := groupID(at.group)
		if strings.HasPrefix(at.kind, "REMOTE") {
			owner = remoteGroupID(id)
		}
		return object{"id": id, "groupId": owner, "name": at.name, "type": at.kind}
	}
	relationships := []string{""}
	if x.nodes[c.From].kind == "PROCESSOR" {
		relationships = c.Relationships
	}
	link := x.links[c.ID]
	size := cmp.Or(c.BackPressure.Size, defaultSize)
	if !nifiSize.MatchString(size) {
		size = strconv.FormatInt(link.MaxBytes, 10) + " B"
	}
	return identity(c.Identity, g, "CONNECTION", object{
		"source": end(c.From), "destination": end(c.To), "selectedRelationships": relationships,
		"backPressureObjectThreshold": link.MaxCount, "backPressureDataSizeThreshold": size,
		"flowFileExpiration": exportTime(cmp.Or(c.Expiration, noTime), link.Expiration),
		"prioritizers":       each(c.Prioritizers, func(name string) string { return "org.apache.nifi.prioritizer." + name + "Prioritizer" }),
		"bends":              []object{}, "labelIndex": 0, "zIndex": 0, "loadBalanceStrategy": "DO_NOT_LOAD_BALANCE", "loadBalanceCompression": "DO_NOT_COMPRESS",
	})
}

func (x *exporter) context(context *outline.Context) object {
	return object{
		"name": context.Name, "description": context.Comments, "componentType": "PARAMETER_CONTEXT", "inheritedParameterContexts": list(context.Inherits),
		"parameters": each(context.Parameters, func(p outline.Parameter) object {
			o := object{"name": p.Name, "description": p.Comments, "sensitive": p.Sensitive, "provided": false}
			switch {
			case p.Env != "" || p.File != "":
				x.warn(outline.Identity{}, "the parameter %q is kept outside the flow; give it its value in NiFi", p.Name)
			case p.Value == nil || isHidden(string(*p.Value)):
			default:
				if o["value"] = *p.Value; p.Sensitive {
					x.warn(outline.Identity{}, "the sensitive parameter %q is written in the clear, as the flow file has it", p.Name)
				}
			}
			return o
		}),
	}
}

func isHidden(value string) bool { return value == flow.Masked || flow.IsSealed(value) }

var (
	nifiTime = regexp.MustCompile(`(?i)^\d+(\.\d+)?\s*(ns|nanos?|nanoseconds|ms|millis?|milliseconds|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|wks?|weeks?)$`)
	nifiSize = regexp.MustCompile(`(?i)^\d+(\.\d+)?\s*[KMGT]?B$`)
)

// exportTime keeps a time as it was written, if NiFi can read that.
func exportTime(text string, value time.Duration) string {
	switch {
	case nifiTime.MatchString(text):
		return text
	case value%time.Second == 0:
		return strconv.FormatInt(int64(value/time.Second), 10) + " sec"
	}
	return strconv.FormatInt(value.Nanoseconds(), 10) + " nanos"
}

// ordered is a JSON object that keeps its order.
type ordered []member

type member struct {
	key   string
	value any
}

func (o ordered) MarshalJSON() ([]byte, error) {
	out := bytes.NewBufferString("{")
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for i, m := range o {
		if i > 0 {
			out.WriteByte(',')
		}
		out.Write(append(hostabi.AppendJSONString(nil, m.key), ':'))
		if err := encoder.Encode(m.value); err != nil {
			return nil, err
		}
	}
	return append(out.Bytes(), '}'), nil
}
