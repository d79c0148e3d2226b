package server

import (
	"math"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowfilev3"
	"github.com/weirflow/weir/runtime/workspace"
)

const (
	apiPath     = "/api/v1"
	openAPIPath = apiPath + "/openapi.json"
	tenantPath  = apiPath + "/tenants/{tenant}"
	flowPath    = tenantPath + "/flows/{flow}"
	portPath    = flowPath + "/ports/{port}"
)

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

type handler func(*request) error

// route declares one request.
type route struct {
	method, path string
	// id names the operation in clients that are generated from OpenAPI.
	id, summary string
	permission  permission
	handle      handler
	query       []*parameter
	headers     []*parameter
	// takes and gives are the bodies of the request and of its answer.
	takes, gives bodies
	// statuses are those of success. The default is 200 with a body, else 204.
	statuses []int

	// inEngine finds the path's flow in the engine before the handler runs.
	inEngine          bool
	createsTenant     bool
	bodyIsOptional    bool
	queryIsAttributes bool
	// movesData keeps a request out of the audit log, since provenance has it,
	// and exports puts one in although it changes nothing.
	movesData, exports bool
	// changesNothing marks a question that is a POST only for its body.
	changesNothing bool
	// urgent may pass the tenant's used-up quotas on requests.
	urgent bool
}

// bodies maps each media type to a value of the Go type that it encodes, or to nil if it is raw.
type bodies map[string]any

func asJSON(value any) bodies { return bodies{jsonType: value} }

var (
	force        = &parameter{name: "force", kind: kindFlag, description: "Go ahead even if that drops data or stops a component."}
	dryRun       = &parameter{name: "dryRun", kind: kindFlag, description: "Check everything and change nothing."}
	allowInvalid = &parameter{name: "allowInvalid", kind: kindFlag, description: "Save the flow even if some components are invalid. Those do not run."}
	target       = &parameter{name: "target", kind: kindText, description: "The id, path or name of a group or a node. The default is the whole flow."}
	diffFrom     = &parameter{name: "from", kind: kindCount, least: 1, most: math.MaxInt32, description: "The default is the revision before `to`."}
	diffTo       = &parameter{name: "to", kind: kindCount, least: 1, most: math.MaxInt32, description: "The default is the current revision."}
	pageAfter    = &parameter{name: "after", kind: kindText, description: "The `next` of the previous page."}
	pageMax      = &parameter{name: "max", kind: kindCount, fallback: 100, least: 1, most: 1000, description: "The most FlowFiles to list."}
	leaseMax     = &parameter{name: "max", kind: kindCount, fallback: 100, least: 1, most: 100_000, description: "The most FlowFiles to take."}
	leaseWait    = &parameter{name: "wait", kind: kindDuration, most: int64(5 * time.Minute), description: "How long to wait while the port is empty."}

	leaseDuration = &parameter{
		name: "duration", kind: kindDuration, fallback: int64(time.Minute), least: int64(time.Millisecond), most: int64(12 * time.Hour),
		description: "How long from now the lease lasts.",
	}

	ifMatch        = &parameter{name: "If-Match", kind: kindText, description: "The ETag of the revision that the change is based on."}
	ifNoneMatch    = &parameter{name: "If-None-Match", kind: kindText, description: "`*` refuses to replace what exists."}
	signature      = &parameter{name: signatureHeader, kind: kindText, description: "The module's ed25519 signature, in Base64."}
	idempotencyKey = &parameter{name: idempotencyHeader, kind: kindText, description: "A repeat within 24 hours adds nothing."}

	createdOrReplaced = []int{http.StatusOK, http.StatusCreated}
)

// routes has the ports first, since Fiber tries routes in order.
func routes() []route {
	ports := portRoutes()
	for i := range ports {
		ports[i].movesData = true
	}
	inEngine := slices.Concat(ports, controlRoutes(), queueRoutes("queue", "Queued"), queueRoutes("quarantine", "Quarantined"))
	for i := range inEngine {
		inEngine[i].inEngine = true
	}
	return slices.Concat(inEngine, flowRoutes(), draftRoutes(), moduleRoutes(), upgradeRoutes(), logRoutes(), provenanceRoutes(), tenantRoutes(), accessRoutes(), serverRoutes())
}

func portRoutes() []route {
	const leasePath = portPath + "/leases/{lease}"
	return []route{{
		method: http.MethodPost, path: portPath, id: "send", permission: send, handle: sendFlowFiles,
		summary: "Send FlowFiles to an input port; query parameters and " + attributeHeader + "* headers become attributes",
		headers: []*parameter{idempotencyKey}, queryIsAttributes: true, bodyIsOptional: true,
		takes: bodies{"*/*": nil, flowfilev3.MediaType: nil}, gives: asJSON(receipt{}), statuses: []int{http.StatusAccepted},
	}, {
		method: http.MethodPost, path: portPath + "/leases", id: "lease", permission: receive, handle: takeLease,
		summary: "Take FlowFiles from an output port", query: []*parameter{leaseMax, leaseWait, leaseDuration},
		gives: bodies{jsonType: lease{}, flowfilev3.MediaType: nil}, statuses: []int{http.StatusOK, http.StatusNoContent},
	}, {
		method: http.MethodDelete, path: leasePath, id: "acknowledgeLease", permission: receive, handle: acknowledgeLease,
		summary: "Acknowledge a lease, which removes its FlowFiles",
	}, {
		method: http.MethodPost, path: leasePath + "/extend", id: "extendLease", permission: receive, handle: extendLease,
		summary: "Extend a lease", query: []*parameter{leaseDuration}, gives: asJSON(leaseTerms{}),
	}, {
		method: http.MethodPost, path: leasePath + "/release", id: "releaseLease", permission: receive, handle: releaseLease,
		summary: "Give a lease's FlowFiles back",
	}}
}

func controlRoutes() []route {
	const servicePath, statePath = flowPath + "/services/{service}", flowPath + "/components/{component}/state"
	status, targeted := asJSON(engine.Status{}), []*parameter{target}
	return []route{{
		method: http.MethodGet, path: flowPath + "/status", id: "getStatus", permission: view, handle: readStatus,
		summary: "Read the state of each node, connection and service", gives: status,
	}, {
		method: http.MethodGet, path: flowPath + "/events", id: "watchStatus", permission: view, handle: watchStatus,
		summary: "Follow the status as server-sent events", gives: bodies{eventStreamType: statusEvent{}},
	}, {
		method: http.MethodPost, path: flowPath + "/start", id: "start", permission: edit, handle: start,
		summary: "Start a flow, a group or a node", query: targeted, gives: status,
	}, {
		method: http.MethodPost, path: flowPath + "/stop", id: "stop", permission: edit, handle: stop,
		summary: "Stop a flow, a group or a node", query: targeted, gives: status,
	}, {
		method: http.MethodPost, path: flowPath + "/run-once", id: "runOnce", permission: edit, handle: runOnce,
		summary: "Trigger stopped processors once", query: targeted, gives: status,
	}, {
		method: http.MethodPost, path: servicePath + "/enable", id: "enableService", permission: edit, handle: enableService,
		summary: "Enable a controller service and those it depends on", gives: status,
	}, {
		method: http.MethodPost, path: servicePath + "/disable", id: "disableService", permission: edit, handle: disableService,
		summary: "Disable a controller service and those that depend on it", gives: status,
	}, {
		method: http.MethodGet, path: statePath, id: "getState", permission: edit, handle: readState,
		summary: "Read a component's state", gives: asJSON(map[string]string{}),
	}, {
		method: http.MethodDelete, path: statePath, id: "clearState", permission: edit, handle: clearState,
		summary: "Clear a component's state",
	}}
}

func queueRoutes(place, id string) []route {
	path, quarantine := flowPath+"/connections/{connection}/"+place, place == "quarantine"
	requeueing := "Lift the penalty of"
	if quarantine {
		requeueing = "Move back to the queue"
	}
	return []route{{
		method: http.MethodGet, path: path, id: "list" + id, permission: edit, handle: onQueue(quarantine, listQueue),
		summary: "List a connection's " + place, query: []*parameter{pageMax, pageAfter}, gives: asJSON(queuePage{}),
	}, {
		method: http.MethodDelete, path: path, id: "dropAll" + id, permission: edit, handle: onQueue(quarantine, dropQueued),
		summary: "Empty a connection's " + place, gives: asJSON(affected{}),
	}, {
		method: http.MethodPost, path: path + "/requeue", id: "requeueAll" + id, permission: edit, handle: onQueue(quarantine, requeue),
		summary: requeueing + " every FlowFile in the " + place, gives: asJSON(affected{}),
	}, {
		method: http.MethodGet, path: path + "/{uuid}", id: "get" + id, permission: edit, handle: onQueue(quarantine, viewQueued),
		summary: "Describe a FlowFile in the " + place, gives: asJSON(engine.FlowFile{}),
	}, {
		method: http.MethodGet, path: path + "/{uuid}/content", id: "download" + id, permission: edit, handle: onQueue(quarantine, downloadQueued),
		summary: "Download a FlowFile in the " + place, gives: bodies{binaryType: nil},
	}, {
		method: http.MethodDelete, path: path + "/{uuid}", id: "drop" + id, permission: edit, handle: onQueue(quarantine, dropQueued),
		summary: "Drop a FlowFile in the " + place, gives: asJSON(affected{}),
	}, {
		method: http.MethodPost, path: path + "/{uuid}/requeue", id: "requeue" + id, permission: edit, handle: onQueue(quarantine, requeue),
		summary: requeueing + " a FlowFile in the " + place, gives: asJSON(affected{}),
	}}
}

func flowRoutes() []route {
	const revisionPath = flowPath + "/revisions/{revision}"
	info, source := asJSON(workspace.FlowInfo{}), bodies{yamlType: nil, jsonType: workspace.FlowSource{}}
	return []route{{
		method: http.MethodGet, path: tenantPath + "/flows", id: "listFlows", permission: view, handle: listFlows,
		summary: "List flows", gives: asJSON([]workspace.FlowInfo{}),
	}, {
		method: http.MethodPut, path: flowPath, id: "putFlow", permission: edit, handle: putFlow,
		summary: "Create a flow or edit it live", query: []*parameter{force, dryRun, allowInvalid}, headers: []*parameter{ifMatch, ifNoneMatch},
		takes: bodies{yamlType: nil, jsonType: map[string]any{}, "application/xml": nil, "application/gzip": nil}, gives: info, statuses: createdOrReplaced,
	}, {
		method: http.MethodGet, path: flowPath, id: "getFlow", permission: view, handle: readFlow,
		summary: "Read a flow, with sensitive values masked", gives: source,
	}, {
		method: http.MethodDelete, path: flowPath, id: "deleteFlow", permission: edit, handle: deleteFlow,
		summary: "Delete a flow", query: []*parameter{force}, headers: []*parameter{ifMatch},
	}, {
		method: http.MethodGet, path: flowPath + "/revisions", id: "listRevisions", permission: view, handle: listRevisions,
		summary: "List a flow's revisions, newest first", gives: asJSON([]workspace.RevisionInfo{}),
	}, {
		method: http.MethodGet, path: revisionPath, id: "getRevision", permission: view, handle: readRevision,
		summary: "Read a revision", gives: source,
	}, {
		method: http.MethodPost, path: revisionPath + "/rollback", id: "rollBack", permission: edit, handle: rollBack,
		summary: "Save an earlier revision as the newest", query: []*parameter{force, dryRun, allowInvalid}, headers: []*parameter{ifMatch}, gives: info,
	}, {
		method: http.MethodGet, path: flowPath + "/diff", id: "diffRevisions", permission: view, handle: diffRevisions,
		summary: "Compare two revisions", query: []*parameter{diffFrom, diffTo}, gives: bodies{textType: nil},
	}}
}

func moduleRoutes() []route {
	const modulePath = tenantPath + "/modules/{module}"
	info := asJSON(workspace.ModuleInfo{})
	return []route{{
		method: http.MethodGet, path: tenantPath + "/modules", id: "listModules", permission: view, handle: listModules,
		summary: "List modules", gives: asJSON([]workspace.ModuleInfo{}),
	}, {
		method: http.MethodPut, path: modulePath, id: "putModule", permission: edit, handle: putModule,
		summary: "Upload a version of a module", query: []*parameter{stage}, headers: []*parameter{signature},
		takes: bodies{wasmType: nil}, gives: info, statuses: createdOrReplaced,
	}, {
		method: http.MethodGet, path: modulePath, id: "getModule", permission: view, handle: readModule,
		summary: "Describe a module, given as name or name@digest", gives: info,
	}, {
		method: http.MethodGet, path: modulePath + "/wasm", id: "downloadModule", permission: edit, handle: downloadModule,
		summary: "Download a module as it was uploaded", gives: bodies{wasmType: nil},
	}, {
		method: http.MethodDelete, path: modulePath, id: "deleteModule", permission: edit, handle: deleteModule,
		summary: "Delete a module, or one version of it, that no flow uses",
	}}
}

func serverRoutes() []route {
	return []route{{
		method: http.MethodGet, path: apiPath + "/components", id: "listComponents", permission: anyToken, handle: listComponents,
		summary: "List the built-in processors and services", gives: asJSON([]hostabi.Descriptor{}),
	}, {
		method: http.MethodGet, path: apiPath + "/whoami", id: "whoAmI", permission: anyToken, handle: whoAmI,
		summary: "Describe the token in use", gives: asJSON(workspace.TokenInfo{}),
	}, {
		method: http.MethodGet, path: openAPIPath, id: "getOpenAPI", permission: anyone, handle: describeAPI,
		summary: "Describe this API", gives: asJSON(map[string]any{}),
	}, {
		method: http.MethodGet, path: "/healthz", id: "getHealth", permission: anyone, handle: health,
		summary: "Check that the process answers", gives: bodies{textType: nil},
	}, {
		method: http.MethodGet, path: "/readyz", id: "getReadiness", permission: anyone, handle: readiness,
		summary: "Check that the server takes work", gives: bodies{textType: nil},
	}, {
		method: http.MethodGet, path: "/metrics", id: "getMetrics", permission: view, handle: metrics,
		summary: "Read metrics in Prometheus's text format", gives: bodies{textType: nil},
	}}
}
