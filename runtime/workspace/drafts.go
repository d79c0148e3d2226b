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

// examine runs work that compiles sources and stores nothing.
func (t *Tenant) examine(ctx context.Context, flowName string, work func(*compiler) error) error {
	abandon := t.abandonEdit(ctx)
	return t.change(func() error {
		c := t.newCompiler(ctx, flowName, t.modules, nil)
		defer c.close()
		c.shortcut = abandon
		return work(c)
	})
}

// Draft reads a flow for editing.
func (t *Tenant) Draft(ctx context.Context, name string) (draft Draft, err error) {
	err = t.examine(ctx, name, func(c *compiler) error {
		read, err := t.FlowSource(name, 0)
		if err != nil {
			return err
		}
		var problems flow.Problems
		if draft.Flow, problems = flow.Draft([]byte(read.Source), c.options()); draft.Flow == nil {
			return &Error{kind: engine.ErrConflict, Problems: problems, Message: "the flow cannot be drawn; mend its file first"}
		}
		draft.FlowInfo = read.FlowInfo
		return nil
	})
	return draft, err
}

// PutDraft is PutFlow for a draft. It changes only what differs in the flow's file.
func (t *Tenant) PutDraft(ctx context.Context, name string, draft *outline.Group, edit Edit) (info FlowInfo, created bool, err error) {
	var revised []byte
	err = t.examine(ctx, name, func(c *compiler) error {
		edited, err := t.writeDraft(draft)
		if err := cmp.Or(err, edit.Expect.check(name, t.flows[name])); err != nil {
			return err
		}
		var current FlowSource
		if t.flows[name] == nil {
			edit.Expect.Absent = true
		} else if current, err = t.FlowSource(name, 0); err != nil {
			return err
		} else {
			edit.Expect.Revisions = []int{current.Revision}
		}
		revised, err = flow.Revise([]byte(current.Source), edited, c.options())
		if problems, unsound := errors.AsType[flow.Problems](err); unsound {
			return unacceptable(name, problems)
		}
		return err
	})
	if err != nil {
		return info, false, err
	}
	return t.PutFlow(ctx, name, revised, edit)
}

// ReviewDraft finds what is wrong with a draft, and stores nothing.
func (t *Tenant) ReviewDraft(ctx context.Context, name string, draft *outline.Group) (flow.Review, error) {
	return t.review(ctx, name, draft, (*compiler).options)
}

func (t *Tenant) review(ctx context.Context, name string, draft *outline.Group, options func(*compiler) flow.Options) (review flow.Review, err error) {
	err = t.examine(ctx, name, func(c *compiler) error {
		source, err := t.writeDraft(draft)
		if err != nil {
			return err
		}
		// Sealing puts back what the masks stand for. If it fails, the review says why.
		_, secrets := t.currentSource(name)
		if sealed, err := c.seal(source, secrets); err == nil {
			source = sealed
		}
		review = flow.ReviewDraft(source, options(c))
		return nil
	})
	return review, err
}

// Preview evaluates a property of a draft. It never shows a sensitive one.
func (t *Tenant) Preview(ctx context.Context, name string, request PreviewRequest) (string, error) {
	review, err := t.review(ctx, name, request.Flow, func(c *compiler) flow.Options {
		return flow.Options{Catalog: flow.Unchecked{Catalog: c.catalog}, Resolve: c.resolve}
	})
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
