// Package flow is the flow model: its file format, and the validation that
// turns a file into a Plan for the engine. It does no I/O.
package flow

import (
	"slices"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
)

// Plan is a flow with its groups flattened, its references resolved and its
// defaults filled in. The engine never changes one.
type Plan struct {
	Name string
	// Groups has the root first, and each group before its children.
	Groups []*Group
	Nodes  []*Node
	Links  []*Link
	// Services has each service after those it refers to.
	Services []*Component
	// Secrets has every sensitive value, longest first, for redaction.
	Secrets []string
	// Exposures are the problems that mean that the file holds a secret in the clear.
	Exposures Problems
	// ExpandedBytes estimates what its values, paths and compiled expressions take.
	ExpandedBytes int64
}

// Notes is what a flow says about one of its parts for people alone.
type Notes struct {
	Comments string
	// Position is nil if the flow gives none.
	Position *Position
}

// Position is a place on the canvas.
type Position struct{ X, Y float64 }

// Label is a piece of text on the canvas.
type Label struct {
	Text          string
	Position      *Position
	Width, Height float64
}

// Group is a process group. The root has no parent and an empty ID.
type Group struct {
	ID, Path    string
	Parent      *Group
	Concurrency Concurrency
	// BatchOutput holds output until everything in the group waits at a port.
	BatchOutput bool
	// MaxTasks caps the tasks running at once in the group and below; 0 is no cap.
	MaxTasks int
	// PenalizeNoCompletion holds a processor for its penalty duration when its
	// task traps or times out. It is already inherited from the parent.
	PenalizeNoCompletion bool

	Name   string
	Notes  Notes
	Labels []Label
}

// Concurrency says how much a group admits through its input ports at a time.
type Concurrency int

// The FlowFile concurrency settings.
const (
	Unbounded Concurrency = iota
	SingleFlowFile
	SingleBatch
)

// Component is what processors and controller services have in common.
type Component struct {
	// ID keys queues and state, and is unique in the flow. Path is the name
	// with those of the enclosing groups, as in "group/name".
	ID, Path string
	Group    *Group
	Disabled bool
	// Type is unset for ports, funnels and unknown types.
	Type Type
	// Properties holds those that are set, with defaults, under current names.
	Properties []Property
	// Secrets has the sensitive values among them.
	Secrets []string
	// Parameters has the values of those that its settings use, unless they are sensitive.
	Parameters map[string]string
	// Grants are those of the flow file, and for a built-in type also the
	// places that its properties name.
	Grants        Grants
	BulletinLevel hostabi.Level
	// Problems makes the component invalid unless all are warnings.
	Problems Problems
	// Fingerprint changes whenever a setting that affects behaviour does,
	// including one of a service that the component refers to.
	Fingerprint string

	// Name is the last part of Path.
	Name  string
	Notes Notes
}

// Type is a component type, as a Catalog found it.
type Type struct {
	Descriptor *hostabi.Descriptor
	// Digest identifies the module, and is empty for a native service.
	Digest string
	// Index is the component's place in the module's manifest.
	Index int
	// BuiltIn is true unless the flow named a module.
	BuiltIn bool
}

// Catalog tells validation which component types exist.
type Catalog interface {
	// Types lists those of a module as a flow names it; "" is the built-ins.
	Types(module string) ([]Type, error)
	// Check runs a component's own validation, once everything else about it
	// is in order. Problems need only Message and Warning.
	Check(component *Component) Problems
}

// Property is a setting with its parameters filled in.
type Property struct {
	Name string
	// Value is constant text for a property without Expression Language.
	Value     *expr.Template
	Sensitive bool
	Dynamic   bool
	// Given is false for a default. Written is the file's text, unless it is sensitive.
	Given   bool
	Written string
	// Service is the service that the property refers to, if it is a reference.
	Service *Component
}

// Grants lists what a component or a tenant may reach.
type Grants struct {
	// Files are directories, each with everything below it, or single files.
	Files []string `json:"files,omitempty" yaml:"files,omitempty"`
	// Sockets and HTTP are "host:port" patterns.
	Sockets []string `json:"sockets,omitempty" yaml:"sockets,omitempty"`
	HTTP    []string `json:"http,omitempty" yaml:"http,omitempty"`
	// Listen are "address:port" patterns on which to take connections and datagrams.
	Listen []string `json:"listen,omitempty" yaml:"listen,omitempty"`
	// Credentials names those of its tenant's that the host adds to a component's requests.
	Credentials []string `json:"-" yaml:"credentials,omitempty"`
}

// NodeKind tells the ends of connections apart.
type NodeKind string

// The kinds of node.
const (
	Processor  NodeKind = "processor"
	InputPort  NodeKind = "inputPort"
	OutputPort NodeKind = "outputPort"
	Funnel     NodeKind = "funnel"
)

// Node is a processor, a port or a funnel. Ports and funnels have the one
// relationship "", and none of the other settings.
type Node struct {
	Component
	Kind NodeKind
	// Relationships are those of this configuration, dynamic ones included.
	Relationships   []string
	AutoTerminate   []string
	Schedule        Schedule
	ConcurrentTasks int
	Penalty, Yield  time.Duration
	Retry           Retry
	// AnyDestination lets it run while any relationship has room.
	AnyDestination bool
}

// IsCacheServer reports whether a service is one that is found by its port.
func (c *Component) IsCacheServer() bool {
	return c.Type.BuiltIn && c.Type.Descriptor != nil && slices.Contains(c.Type.Descriptor.Provides, hostabi.MapCacheServer)
}

// Schedule says when a processor runs. An event-driven processor, and a timer
// with no period, run whenever there is work.
type Schedule struct {
	// Period is the rest after each trigger.
	Period time.Duration
	// Next gives the first cron firing after a time, or the zero time if there
	// is none. It is nil unless the strategy is cron.
	Next func(after time.Time) time.Time
}

// Retry says which relationships send the input back for another attempt.
type Retry struct {
	Relationships []string
	Count         int
	// YieldProcessor backs off by yielding instead of by penalizing.
	YieldProcessor bool
	MaxBackoff     time.Duration
}

// Link is a connection.
type Link struct {
	ID, Name      string
	From, To      *Node
	Relationships []string
	// Group is the group that declares the connection.
	Group *Group
	// MaxCount and MaxBytes are the back-pressure thresholds; 0 is off.
	MaxCount, MaxBytes int64
	// Expiration is the greatest age since entry; 0 is never.
	Expiration   time.Duration
	Prioritizers []Prioritizer

	Notes Notes
}

// Prioritizer is one criterion of a queue's order.
type Prioritizer string

// The prioritizers.
const (
	FirstInFirstOut   Prioritizer = "FirstInFirstOut"
	OldestFirst       Prioritizer = "OldestFlowFileFirst"
	NewestFirst       Prioritizer = "NewestFlowFileFirst"
	PriorityAttribute Prioritizer = "PriorityAttribute"
)
