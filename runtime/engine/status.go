package engine

import (
	"time"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/sandbox"
)

// Status is a flow at one moment.
type Status struct {
	Name string `json:"name"`
	// Running is whether the flow as a whole was last started or stopped.
	Running bool `json:"running"`
	// Nodes are the processors, ports and funnels.
	Nodes       []NodeStatus       `json:"nodes"`
	Connections []ConnectionStatus `json:"connections"`
	Services    []ServiceStatus    `json:"services"`
	// Queued and Quarantined are totals over the connections.
	Queued      int64 `json:"queued"`
	Quarantined int64 `json:"quarantined"`
}

// NodeState says whether a node is working, or why it is not.
type NodeState string

// The states of a node.
const (
	StateWorking       NodeState = "working"
	StateIdle          NodeState = "idle" // no input, or waiting for its schedule
	StateStopped       NodeState = "stopped"
	StateDisabled      NodeState = "disabled"
	StateInvalid       NodeState = "invalid"
	StateYielded       NodeState = "yielded"
	StatePenalized     NodeState = "penalized" // all of its input is
	StateBackPressured NodeState = "backPressured"
	StateHeld          NodeState = "held" // by a failure, a quota or its group
)

// NodeStatus describes a processor, a port or a funnel.
type NodeStatus struct {
	ComponentStatus
	Kind  flow.NodeKind `json:"kind"`
	State NodeState     `json:"state"`
	// Reason is the state in words.
	Reason string `json:"reason,omitempty"`
	// Until is when the state is due to end, if that is known.
	Until time.Time `json:"until,omitzero"`
	// Connection is the one that exerts back pressure.
	Connection  string `json:"connection,omitempty"`
	ActiveTasks int    `json:"activeTasks"`
	// The totals count from when the flow was loaded.
	Triggers int64 `json:"triggers"`
	Failures int64 `json:"failures"`
	Yields   int64 `json:"yields"`
	// Penalties counts the FlowFiles that it has penalized.
	Penalties int64            `json:"penalties"`
	In        Traffic          `json:"in"`
	Out       Traffic          `json:"out"`
	Counters  map[string]int64 `json:"counters,omitempty"`
}

// ComponentStatus is what nodes and services both report.
type ComponentStatus struct {
	ID   string `json:"id"`
	Path string `json:"path"`
	Type string `json:"type,omitempty"`
	// Digest is that of an uploaded module.
	Digest    string     `json:"digest,omitempty"`
	Problems  []string   `json:"problems,omitempty"`
	Warnings  []string   `json:"warnings,omitempty"`
	Bulletins []Bulletin `json:"bulletins,omitempty"`
	Consumption
}

// Consumption is what a component holds, and what it has used since its flow was loaded.
type Consumption struct {
	// CPUSeconds includes the host's work for it, but not that of a lookup service.
	CPUSeconds float64 `json:"cpuSeconds"`
	// MemoryBytes counts its own instances, and the host's caches for it.
	MemoryBytes int64 `json:"memoryBytes"`
	// SharedMemoryBytes counts the instances that serve all of the tenant's
	// components of a shareable module, each of which reports the whole.
	SharedMemoryBytes int64                      `json:"sharedMemoryBytes"`
	Traps             map[sandbox.TrapKind]int64 `json:"traps,omitempty"`
}

// Traffic counts FlowFiles and their content.
type Traffic struct {
	Count int64 `json:"count"`
	Bytes int64 `json:"bytes"`
}

func (t *Traffic) add(count, bytes int64) { t.Count, t.Bytes = t.Count+count, t.Bytes+bytes }

// Bulletin is a recent log message of a component.
type Bulletin struct {
	Time    time.Time `json:"time"`
	Level   string    `json:"level" enum:"trace,debug,info,warn,error"`
	Message string    `json:"message"`
}

// ConnectionStatus describes a connection's queue.
type ConnectionStatus struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// From and To are paths.
	From string `json:"from"`
	To   string `json:"to"`
	// Queued counts everything but the quarantine.
	Queued Traffic `json:"queued"`
	// Penalized, InFlight and Held are parts of Queued.
	Penalized   int64   `json:"penalized"`
	InFlight    int64   `json:"inFlight"`
	Held        int64   `json:"held"`
	Quarantined Traffic `json:"quarantined"`
	Full        bool    `json:"full"`
	// Limit has the thresholds of back pressure, of which 0 is off.
	Limit Traffic `json:"limit"`
	// PenaltyEnds is when the first of the penalized FlowFiles is due.
	PenaltyEnds time.Time `json:"penaltyEnds,omitzero"`
	// WaitingSince is when the oldest of Queued joined the queue.
	WaitingSince time.Time `json:"waitingSince,omitzero"`
	// In is what the source has added since the flow was loaded, and Out what
	// the destination has taken for good.
	In  Traffic `json:"in"`
	Out Traffic `json:"out"`
}

// ServiceState is where a controller service is in its life.
type ServiceState string

// The states of a service.
const (
	ServiceDisabled ServiceState = "disabled"
	ServiceEnabling ServiceState = "enabling" // it failed and will be tried again, or waits for another
	ServiceEnabled  ServiceState = "enabled"
	ServiceInvalid  ServiceState = "invalid"
)

// ServiceStatus describes a controller service.
type ServiceStatus struct {
	ComponentStatus
	State ServiceState `json:"state"`
	// UsedBy has the paths of the components that refer to it.
	UsedBy []string `json:"usedBy,omitempty"`
}
