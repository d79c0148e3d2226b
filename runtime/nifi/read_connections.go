package nifi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/flow/outline"
)

// The types of placeholders for what is no component in NiFi's file.
const (
	missingType      = "MissingComponent"
	externalType     = "ExternalControllerService"
	remoteInputType  = "RemoteInputPort"
	remoteOutputType = "RemoteOutputPort"
)

var remoteTypes = map[string]string{"REMOTE_INPUT_PORT": remoteInputType, "REMOTE_OUTPUT_PORT": remoteOutputType}

// remoteSettings pairs the properties of a remote port's placeholder with the
// names of its group's settings, NiFi 2's first.
var remoteSettings = []struct {
	property string
	names    []string
}{
	{"URL", []string{"targetUris", "targetUri", "urls", "url"}},
	{"Transport Protocol", []string{"transportProtocol", "transport protocol"}},
	{"Timeout", []string{"communicationsTimeout", "timeout"}},
}

type remotePort struct {
	group *outline.Group
	port  *element
	// placeholder has no id until a connection uses it.
	placeholder outline.Component
}

func (r *reader) readRemoteGroup(g *outline.Group, remote *element) {
	contents, remoteID := cmp.Or(remote.child("contents"), remote), idOf(remote)
	shared := outline.Component{Identity: outline.Identity{Position: position(remote)}}
	for _, setting := range remoteSettings {
		if value := remote.get(setting.names...); value != "" {
			shared.Properties = append(shared.Properties, outline.Property{Name: setting.property, Value: value})
		}
	}
	add := func(kind string, ports []*element) {
		shared.Type = kind
		for _, port := range ports {
			id, found := cmp.Or(idOf(port), port.get("name")), &remotePort{g, port, shared}
			r.remotePorts[localID{g, id}], r.remotePorts[localID{g, remoteID + "/" + id}] = found, found
		}
	}
	add(remoteInputType, contents.all("inputPorts", "inputPort", "Input Ports"))
	add(remoteOutputType, contents.all("outputPorts", "outputPort", "Output Ports"))
}

func (r *reader) placeholder(port *remotePort) *outline.Component {
	c := &port.placeholder
	if c.ID == "" {
		place := c.Position
		c.Identity, c.Enabled, c.Properties = r.identify(port.port, c.Type), enabledOf(port.port), slices.Clone(c.Properties)
		c.Position, r.origins[c] = place, &origin{group: port.group}
		port.group.Processors = append(port.group.Processors, c)
	}
	return c
}

func (r *reader) readConnections(g *outline.Group, group *element, elements []*element) {
	// MiNiFi may name the ends instead of giving their ids.
	byName := map[string]*outline.Component{}
	for _, node := range slices.Backward(g.Nodes()) {
		byName[cmp.Or(node.Name, node.ID)] = node
	}
	defaults := queueDefaults{group.get("defaultBackPressureObjectThreshold"), group.get("defaultBackPressureDataSizeThreshold"), group.get("defaultFlowFileExpiration")}
	for _, e := range elements {
		from, to := r.findEnd(g, e, "source", byName), r.findEnd(g, e, "destination", byName)
		c := &outline.Connection{Identity: r.identify(e, from.ID+"->"+to.ID), From: from.ID, To: to.ID}
		c.Position = nil
		if from.Type != "" {
			c.Relationships = r.carried(c, e, from)
		}
		r.readQueue(c, e, defaults)
		g.Connections = append(g.Connections, c)
	}
	// Remote ports come last, as they do after an export.
	slices.SortStableFunc(g.Processors, func(a, b *outline.Component) int { return strings.Compare(remoteKinds[a.Type], remoteKinds[b.Type]) })
}

// findEnd makes a placeholder for an end that the file lacks, so that the connection stays.
func (r *reader) findEnd(g *outline.Group, connection *element, side string, byName map[string]*outline.Component) *outline.Component {
	end := connection.child(side)
	name := oneLine(cmp.Or(end.get("name"), connection.get(side+" name")))
	id := oneLine(cmp.Or(end.get("id"), connection.get(side+"Id", side+" id"), name))
	ownerID, kind := cmp.Or(end.get("groupId"), connection.get(side+"GroupId")), cmp.Or(end.get("type"), connection.get(side+"Type"))
	// A remote port may have the id of the local port that it leads to.
	if port := cmp.Or(r.remotePorts[localID{g, ownerID + "/" + id}], r.remotePorts[localID{g, id}]); port != nil && (kind == "" || remoteTypes[kind] != "") {
		return r.placeholder(port)
	}
	owner := r.children[localID{g, ownerID}]
	if kind != "" && kind != map[string]string{"source": "OUTPUT_PORT", "destination": "INPUT_PORT"}[side] {
		owner = nil // Only such a port can be in a child.
	}
	found := r.members[localID{owner, id}]
	if found == nil && (owner == nil || kind == "") {
		found = cmp.Or(r.members[localID{g, id}], r.childPorts[localID{g, id}], byName[id])
	}
	if found != nil {
		return found
	}
	c := &outline.Component{Identity: outline.Identity{ID: r.claim(cmp.Or(id, "missing")), Name: unless(id, name), Line: connection.line}}
	switch {
	case owner != nil && kind == "INPUT_PORT":
		owner.InputPorts = append(owner.InputPorts, c)
	case owner != nil && kind == "OUTPUT_PORT":
		owner.OutputPorts = append(owner.OutputPorts, c)
	default:
		owner, c.Type = g, cmp.Or(remoteTypes[kind], missingType)
		g.Processors = append(g.Processors, c)
	}
	r.members[localID{owner, id}], r.origins[c] = c, &origin{group: owner, class: c.Type}
	return c
}

func (r *reader) carried(c *outline.Connection, e *element, from *outline.Component) []string {
	names := e.texts("selectedRelationships", "relationship", "source relationship names", "source relationship name")
	switch {
	case len(names) > 0:
		return sortedSet(names)
	case from.Type == remoteOutputType || from.Type == missingType:
		return []string{"success"}
	case len(r.unconnected[from]) == 1:
		r.warn(&c.Identity, "the connection names no relationship, so it gets %q, the only one that its source does not end", r.unconnected[from][0])
		return r.unconnected[from]
	}
	r.fail(&c.Identity, `the connection names no relationship; it has been given "success", so check that`)
	return []string{"success"}
}

type queueDefaults struct{ count, size, expiration string }

func (r *reader) readQueue(c *outline.Connection, e *element, defaults queueDefaults) {
	count := cmp.Or(e.get("backPressureObjectThreshold", "maxWorkQueueSize", "max work queue size"), defaults.count)
	size := cmp.Or(e.get("backPressureDataSizeThreshold", "maxWorkQueueDataSize", "max work queue data size"), defaults.size)
	c.BackPressure = outline.BackPressure{Count: outline.Text(unless(defaultCount, count)), Size: unless(defaultSize, withUnit(size))}
	c.Expiration = unlessTime(noTime, unless("0", cmp.Or(e.get("flowFileExpiration", "flowfile expiration"), defaults.expiration)))
	for _, class := range e.texts("prioritizers", "queuePrioritizerClass", "queue prioritizer class") {
		name := strings.TrimSuffix(shortName(strings.TrimSpace(class)), "Prioritizer")
		if slices.Contains([]string{"FirstInFirstOut", "OldestFlowFileFirst", "NewestFlowFileFirst", "PriorityAttribute"}, name) {
			c.Prioritizers = append(c.Prioritizers, name)
		} else {
			r.fail(&c.Identity, "the prioritizer %q is left out; set the attribute priority before this queue, and use PriorityAttribute", class)
		}
	}
	if strategy := e.get("loadBalanceStrategy"); strategy != "" && strategy != "DO_NOT_LOAD_BALANCE" {
		r.warn(&c.Identity, "there is no cluster to balance the load over, so FlowFiles stay on this server; raise concurrentTasks to use more cores")
	}
	if e.is("drop empty", "true") {
		r.fail(&c.Identity, "a connection cannot drop empty FlowFiles; route on ${fileSize:gt(0)} before it")
	}
}

// withUnit reads a bare number as bytes, as MiNiFi C++ does.
func withUnit(size string) string {
	if size != "" && strings.Trim(size, "0123456789") == "" {
		return size + " B"
	}
	return size
}
