package flow

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// Document is a flow file that has been read but not checked against a catalog.
type Document struct {
	// Name is empty if the file gives none.
	Name string

	text     string
	tree     *yaml.Node
	root     *groupSpec
	contexts []*contextSpec
	// parameters and components list those of every group and context.
	parameters []*parameterSpec
	components []*componentSpec
	// places has the first use of each property and parameter value.
	places map[*yaml.Node]place
	// shared gives the first use for each later use of a sealed value, which an alias or a merge makes.
	shared map[place]place
	// partial means that some parameters or contexts could not be read.
	partial bool
	report  report
}

// place says where a value belongs, in terms that survive edits around it.
type place struct{ kind, name, ownerKind, owner string }

func (p place) String() string {
	if p.owner == "" {
		return fmt.Sprintf("%s %q", p.kind, p.name)
	}
	return fmt.Sprintf("%s %q of %s %q", p.kind, p.name, p.ownerKind, p.owner)
}

// identity is how one part of a flow is known.
type identity struct {
	line     int
	id, path string
	name     string
	// localID is the id without that of the enclosing group.
	localID string
	notes   Notes
	// flawed marks a missing or repeated id, which has been reported.
	flawed bool
}

type groupSpec struct {
	identity
	parameters  []*parameterSpec
	context     value
	services    []*componentSpec
	nodes       []*componentSpec
	connections []*connectionSpec
	groups      []*groupSpec
	labels      []Label

	concurrency, outboundPolicy                 value
	runSchedule, maxTasks, penalizeNoCompletion value
	queue                                       queueSpec
	// partial means that some members could not be read, so that nothing can be
	// called missing.
	partial bool
}

// componentSpec is a service, a processor, a port or a funnel.
type componentSpec struct {
	identity
	// kind is empty for a service.
	kind                   NodeKind
	typeName, module       value
	enabled, bulletinLevel value
	properties             []value
	grants                 grantsSpec
	// sensitive has the properties that the file itself marks as such.
	sensitive map[string]bool

	tasks, penalty, yield value
	autoTerminate         []value
	schedule              scheduleSpec
	retry                 retrySpec
	// partial means that the properties could not be read.
	partial bool
}

type grantsSpec struct{ files, sockets, http, listen, credentials []value }

type scheduleSpec struct{ strategy, period, cron, timeZone value }

type retrySpec struct {
	line                       int
	relationships              []value
	count, backoff, maxBackoff value
}

type connectionSpec struct {
	line                        int
	id, name, from, to          value
	relationships, prioritizers []value
	queue                       queueSpec
	notes                       Notes
}

type queueSpec struct{ count, size, expiration value }

type contextSpec struct {
	name       value
	comments   string
	inherits   []value
	parameters []*parameterSpec
}

type parameterSpec struct {
	name string
	line int
	// context is the name of the context that declares it, if one does.
	context          string
	value, env, file value
	sensitive        bool
	comments         string
}
