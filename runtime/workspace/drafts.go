package workspace

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flow/outline"
)

// Draft is a flow's current revision in the form that an editor works on, with sensitive values masked.
type Draft struct {
	FlowInfo
	Flow *outline.Group `json:"flow"`
}

// PreviewRequest asks what a property of a draft gives for a FlowFile.
type PreviewRequest struct {
	Flow *outline.Group `json:"flow"`
	// Component is an id, and Property a name as the descriptor has it.
	Component string `json:"component"`
	Property  string `json:"property"`
	// FlowFile is as a queue lists it, or made up.
	FlowFile engine.FlowFile `json:"flowFile,omitzero"`
}

// examiner is a compiler for work that stores nothing, and so need not hold up edits. It must be closed.
func (t *Tenant) examiner(ctx context.Context, flowName string) *compiler {
	c := t.newCompiler(ctx, flowName, t.currentModules(), nil)
	c.shortcut = t.abandonEdit(ctx)
	return c
}

// Draft reads a flow for editing.
func (t *Tenant) Draft(ctx context.Context, name string) (Draft, error) {
	read, err := t.FlowSource(name, 0)
	if err != nil {
		return Draft{}, err
	}
	c := t.examiner(ctx, name)
	defer c.close()
	root, problems := flow.Draft([]byte(read.Source), c.options())
	if root == nil {
		return Draft{}, &Error{kind: engine.ErrConflict, Problems: problems, Message: "the flow cannot be drawn; mend its file first"}
	}
	return Draft{FlowInfo: read.FlowInfo, Flow: root}, nil
}

// PutDraft is PutFlow for a draft. It changes only what differs in the flow's file.
func (t *Tenant) PutDraft(ctx context.Context, name string, draft *outline.Group, edit Edit) (info FlowInfo, created bool, err error) {
	stored, _ := t.storedFlow(name)
	edited, err := t.writeDraft(draft)
	if err := cmp.Or(err, edit.Expect.check(name, stored)); err != nil {
		return info, false, err
	}
	var current FlowSource
	if stored == nil {
		edit.Expect.Absent = true
	} else if current, err = t.FlowSource(name, stored.current().Revision); err != nil {
		return info, false, err
	} else {
		edit.Expect.Revisions = []int{current.Revision}
	}
	c := t.examiner(ctx, name)
	defer c.close()
	revised, err := flow.Revise([]byte(current.Source), edited, c.options())
	if problems, unsound := errors.AsType[flow.Problems](err); unsound {
		return info, false, unacceptable(name, problems)
	} else if err != nil {
		return info, false, err
	}
	return t.PutFlow(ctx, name, revised, edit)
}

// ReviewDraft finds what is wrong with a draft, and stores nothing.
func (t *Tenant) ReviewDraft(ctx context.Context, name string, draft *outline.Group) (flow.Review, error) {
	c := t.examiner(ctx, name)
	defer c.close()
	return c.review(draft, c.options())
}

func (c *compiler) review(draft *outline.Group, options flow.Options) (flow.Review, error) {
	source, err := c.tenant.writeDraft(draft)
	if err != nil {
		return flow.Review{}, err
	}
	// Sealing puts back what the masks stand for. If it fails, the review says why.
	_, secrets := c.currentSource()
	if sealed, err := c.seal(source, secrets); err == nil {
		source = sealed
	}
	return flow.ReviewDraft(source, options), nil
}

// Preview evaluates a property of a draft. It never shows a sensitive one.
func (t *Tenant) Preview(ctx context.Context, name string, request PreviewRequest) (string, error) {
	c := t.examiner(ctx, name)
	defer c.close()
	review, err := c.review(request.Flow, flow.Options{Catalog: flow.Unchecked{Catalog: c.catalog}, Resolve: c.resolve})
	if err != nil {
		return "", err
	}
	component := review.Components[request.Component]
	if component == nil {
		return "", notFound("component", request.Component)
	}
	at := slices.IndexFunc(component.Properties, func(p flow.Property) bool { return p.Name == request.Property })
	if at < 0 {
		return "", refuse(engine.ErrInvalid, "property %q has no valid value", request.Property)
	} else if component.Properties[at].Sensitive {
		return "", refuse(engine.ErrInvalid, "property %q is sensitive, so it is not shown", request.Property)
	}
	return t.engine.Preview(ctx, component.Properties[at].Value, request.FlowFile)
}

func (t *Tenant) writeDraft(draft *outline.Group) ([]byte, error) {
	if draft == nil {
		return nil, refuse(engine.ErrInvalid, "the request has no flow")
	}
	source, err := draft.YAML(t.workspace.options.FlowBytes)
	if err != nil {
		return nil, refuse(engine.ErrTooLarge, "%v", err)
	}
	return source, nil
}
