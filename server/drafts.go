package server

import (
	"cmp"
	"net/http"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flow/outline"
	"github.com/weirflow/weir/runtime/workspace"
)

type preview struct {
	Result string `json:"result"`
}

// draftRoutes are for editors such as the canvas, which work on a flow's parts and not on its text.
func draftRoutes() []route {
	const draftPath = flowPath + "/draft"
	draft := asJSON(outline.Group{})
	return []route{{
		method: http.MethodGet, path: draftPath, id: "getDraft", permission: view, handle: readDraft,
		summary: "Read a flow as data, with every id written out", gives: asJSON(workspace.Draft{}),
	}, {
		method: http.MethodPut, path: draftPath, id: "putDraft", permission: edit, handle: putDraft,
		summary: "Save a draft, changing only what differs in the flow's file", query: []*parameter{force, dryRun, allowInvalid},
		headers: []*parameter{ifMatch, ifNoneMatch}, takes: draft, gives: asJSON(workspace.FlowInfo{}), statuses: createdOrReplaced,
	}, {
		method: http.MethodPost, path: draftPath + "/review", id: "reviewDraft", permission: edit, handle: reviewDraft, changesNothing: true,
		summary: "List a draft's problems and its processors' relationships", takes: draft, gives: asJSON(flow.Review{}),
	}, {
		method: http.MethodPost, path: draftPath + "/preview", id: "previewProperty", permission: edit, handle: previewProperty, changesNothing: true,
		summary: "Evaluate a property of a draft for a FlowFile", takes: asJSON(workspace.PreviewRequest{}), gives: asJSON(preview{}),
	}, {
		method: http.MethodPost, path: tenantPath + "/translations", id: "translateFlow", permission: edit, handle: translateFlow, changesNothing: true,
		summary: "Translate one of NiFi's files and report what will not work", takes: bodies{"*/*": nil}, gives: asJSON(workspace.Translation{}),
	}}
}

func readDraft(r *request) error {
	draft, err := r.tenant.Draft(r.context(), r.param("flow"))
	if err == nil {
		r.tagRevision(draft.Revision)
	}
	return r.result(draft, err)
}

func putDraft(r *request) error {
	change, err := r.edit()
	if err := cmp.Or(err, r.tenant.CheckFlowQuota(r.param("flow"))); err != nil {
		return err
	}
	return withDraft(r, func(draft *outline.Group) error {
		info, created, err := r.tenant.PutDraft(r.context(), r.param("flow"), draft, change)
		return r.saved(info, created, change, err)
	})
}

func reviewDraft(r *request) error {
	return withDraft(r, func(draft *outline.Group) error {
		return r.result(r.tenant.ReviewDraft(r.context(), r.param("flow"), draft))
	})
}

func previewProperty(r *request) error {
	return withDraft(r, func(wanted workspace.PreviewRequest) error {
		result, err := r.tenant.Preview(r.context(), r.param("flow"), wanted)
		return r.result(preview{result}, err)
	})
}

func translateFlow(r *request) error {
	return r.withUpload("the flow", r.server.workspace.FlowBytes(), func(source []byte) error {
		return r.result(r.tenant.Translate(r.context(), source))
	})
}

func withDraft[T any](r *request, use func(T) error) error {
	return r.withUpload("the draft", r.server.workspace.FlowBytes(), func(data []byte) error {
		var body T
		if err := flow.DecodeJSON(data, &body); err != nil {
			return refuse(http.StatusBadRequest, "%v", err)
		}
		return use(body)
	})
}
