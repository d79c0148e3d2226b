package server

import (
	"context"
	"net/http"
	"time"

	"github.com/weirflow/weir/runtime/engine"
)

var (
	logFlow      = &parameter{name: "flow", kind: kindText, description: "The default is every flow."}
	logComponent = &parameter{name: "component", kind: kindText, description: "The path or name of a processor, a service or a group."}
	logLevel     = &parameter{name: "level", kind: kindText, description: "The least severe of trace, debug, info, warn and error to list."}
	logAfter     = &parameter{name: "after", kind: kindCount, most: 1 << 53, description: "The `next` of the previous page. The default is the newest entries."}
	logMax       = &parameter{name: "max", kind: kindCount, fallback: 100, least: 1, most: 10_000, description: "The most entries to list."}
	logWait      = &parameter{name: "wait", kind: kindDuration, most: int64(5 * time.Minute), description: "How long to wait for the first entry."}
)

func logRoutes() []route {
	return []route{{
		method: http.MethodGet, path: tenantPath + "/logs", id: "getLogs", permission: edit, handle: readLogs,
		summary: "List what processors and services have logged lately, oldest first",
		query:   []*parameter{logFlow, logComponent, logLevel, logAfter, logMax, logWait}, gives: asJSON(engine.LogPage{}),
	}}
}

func readLogs(r *request) error {
	r.turn.end() // a few followers must not keep the tenant's other answers waiting
	waiting, cancel := context.WithTimeout(r.server.accepting, r.duration(logWait))
	defer cancel()
	ctx, done := r.whileClientWaits(waiting)
	page, err := r.tenant.Logs(ctx, engine.LogQuery{
		Flow: r.text(logFlow), Component: r.text(logComponent), Level: r.text(logLevel), After: r.value(logAfter), Max: r.count(logMax),
	})
	if done(); err == nil {
		err = r.authenticate() // the token may have ended during the wait
	}
	if err == nil {
		err = r.awaitAnswerTurn()
	}
	return r.result(page, err)
}
