package server

import (
	"net/http"
	"time"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/workspace"
)

var (
	stage    = &parameter{name: "stage", kind: kindFlag, description: "Keep the version for a rehearsal or a swap, and leave the current one running."}
	swapFrom = &parameter{name: "from", kind: kindText, description: "The digest that must be current, or else nothing changes."}

	rehearsedFlow      = &parameter{name: "flow", kind: kindText, description: "The default is every flow that a swap would change."}
	rehearsedProcessor = &parameter{name: "processor", kind: kindText, description: "An id, a path or a name. The default is each that would change."}
	rehearsalMax       = &parameter{
		name: "max", kind: kindCount, fallback: 100, least: 1, most: 1000,
		description: "The most FlowFiles to copy from a processor's queues, and as many from its quarantines.",
	}
	rehearsalWait = &parameter{name: "wait", kind: kindDuration, most: int64(2 * time.Minute), description: "How long to watch a running processor for more FlowFiles."}
	rehearsalTime = &parameter{
		name: "time", kind: kindDuration, fallback: int64(time.Minute), least: int64(time.Millisecond), most: int64(5 * time.Minute),
		description: "The limit on the whole rehearsal, besides one wait.",
	}
)

func upgradeRoutes() []route {
	const modulePath = tenantPath + "/modules/{module}"
	swapped, from := asJSON(workspace.Swap{}), []*parameter{swapFrom}
	return []route{{
		method: http.MethodPost, path: modulePath + "/rehearse", id: "rehearseModule", permission: edit, handle: rehearseModule,
		summary: "Compare the staged version, or name@digest, with the one in use, on copies of queued FlowFiles",
		query:   []*parameter{rehearsedFlow, rehearsedProcessor, rehearsalMax, rehearsalWait, rehearsalTime}, gives: asJSON(workspace.Rehearsal{}),
	}, {
		method: http.MethodPost, path: modulePath + "/swap", id: "swapModule", permission: edit, handle: swapModule,
		summary: "Make the staged version, or name@digest, current", query: from, gives: swapped,
	}, {
		method: http.MethodPost, path: modulePath + "/rollback", id: "rollBackModule", permission: edit, handle: rollBackModule,
		summary: "Return to the version that was current before", query: from, gives: swapped,
	}, {
		method: http.MethodGet, path: flowPath + "/connections/{connection}/quarantine/{uuid}/replay", id: "getReplay", permission: edit,
		handle: onQueue(true, readReplay), inEngine: true,
		summary: "Describe a quarantined FlowFile with its processor's settings, without secrets", gives: asJSON(engine.Replay{}),
	}}
}

func rehearseModule(r *request) error {
	ctx, done := r.whileClientWaits(r.context())
	defer done()
	wait := r.duration(rehearsalWait)
	rehearsal, err := r.tenant.Rehearse(ctx, r.param("module"), workspace.RehearsalRequest{
		Flow: r.text(rehearsedFlow), Processor: r.text(rehearsedProcessor), Max: r.count(rehearsalMax), Wait: wait, Time: r.duration(rehearsalTime) + wait,
	})
	if err == nil {
		r.note("%s", rehearsal.Candidate)
		err = r.authenticate() // the token may have ended meanwhile
	}
	return r.result(rehearsal, err)
}

func swapModule(r *request) error {
	return r.swapped(r.tenant.SwapModule(r.context(), r.param("module"), r.text(swapFrom)))
}

func rollBackModule(r *request) error {
	return r.swapped(r.tenant.RollBackModule(r.context(), r.param("module"), r.text(swapFrom)))
}

func (r *request) swapped(swap workspace.Swap, err error) error {
	r.note("%s in place of %s", swap.Digest, swap.Replaced)
	return r.result(swap, err)
}

func readReplay(r *request, queue *engine.Queue) error {
	return r.result(r.tenant.Replay(queue, r.param("uuid")))
}
