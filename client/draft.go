package client

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/workspace"
)

// Draft is a flow as JSON, in which every part has its id.
type Draft struct {
	workspace.FlowInfo
	Flow json.RawMessage `json:"flow"`
}

// Draft reads the flow, with secrets masked.
func (f Flow) Draft(ctx context.Context) (Draft, error) {
	return decode[Draft](ctx, f.client, f.request(http.MethodGet, "draft"))
}

// SaveDraft is Deploy for a draft. Unless its Revision is 0, that must be the current one.
func (f Flow) SaveDraft(ctx context.Context, draft Draft, options DeployOptions) (workspace.FlowInfo, error) {
	r := f.request(http.MethodPut, "draft")
	if r.query, r.json = options.query(), draft.Flow; draft.Revision > 0 {
		r.header = http.Header{"If-Match": {strconv.Quote(strconv.Itoa(draft.Revision))}}
	}
	return decode[workspace.FlowInfo](ctx, f.client, r)
}

// ReviewDraft finds what is wrong with a draft, and stores nothing.
func (f Flow) ReviewDraft(ctx context.Context, draft Draft) (flow.Review, error) {
	r := f.request(http.MethodPost, "draft", "review")
	r.json = draft.Flow
	return decode[flow.Review](ctx, f.client, r)
}

// Preview evaluates a property of the component with an id, for a FlowFile with these attributes.
func (f Flow) Preview(ctx context.Context, draft Draft, component, property string, attributes map[string]string) (string, error) {
	r := f.request(http.MethodPost, "draft", "preview")
	r.json = map[string]any{"flow": draft.Flow, "component": component, "property": property, "flowFile": map[string]any{"attributes": attributes}}
	answer, err := decode[struct{ Result string }](ctx, f.client, r)
	return answer.Result, err
}

// Translate makes a flow file of one of NiFi's files, and stores nothing.
func (c *Client) Translate(ctx context.Context, source []byte) (workspace.Translation, error) {
	return decode[workspace.Translation](ctx, c, request{method: http.MethodPost, path: route("translations"), body: bytes.NewReader(source)})
}
