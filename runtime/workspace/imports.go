package workspace

import (
	"context"
	"errors"
	"fmt"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/nifi"
)

// Translation is one of NiFi's files as a flow file, with what will not work in it.
type Translation struct {
	Source string      `json:"source"`
	Report nifi.Report `json:"report"`
}

// Translate stores nothing. A flow file of Weir's own is only checked.
func (t *Tenant) Translate(ctx context.Context, submitted []byte) (Translation, error) {
	c := t.examiner(ctx, "")
	defer c.close()
	if !nifi.Detect(submitted) {
		_, problems := c.check(submitted)
		return Translation{Source: string(submitted), Report: nifi.Report{Problems: problems}}, nil
	}
	imported, err := nifi.Import(submitted, c.catalog)
	if problems, unreadable := errors.AsType[flow.Problems](err); unreadable {
		return Translation{}, &Error{kind: ErrUnacceptable, Problems: problems, Message: "the file cannot be imported"}
	}
	_, problems := c.check(imported.YAML)
	return Translation{Source: string(imported.YAML), Report: imported.Report(problems)}, nil
}

// admitAnyFormat is admit for NiFi's files too, of which the translation is stored.
func (c *compiler) admitAnyFormat(submitted []byte, secrets map[string]string) ([]byte, *flow.Plan, flow.Problems, error) {
	if !nifi.Detect(submitted) {
		return c.admit(submitted, secrets)
	}
	refusal := &Error{kind: ErrUnacceptable, Message: fmt.Sprintf("flow %q has problems, and nothing was changed; `weir import` gives a file to fix them in", c.flow)}
	imported, err := nifi.Import(submitted, c.catalog)
	if errors.As(err, &refusal.Problems) {
		return nil, nil, nil, refusal
	}
	if limit := c.tenant.workspace.options.FlowBytes; int64(len(imported.YAML)) > limit {
		return nil, nil, nil, refuse(engine.ErrTooLarge, "the flow, once translated, is larger than the limit of %s", units.FormatSize(limit))
	}
	source, plan, problems, err := c.admit(imported.YAML, secrets)
	if invalid, ok := errors.AsType[*Error](err); ok && invalid.Problems.Invalid() {
		problems = invalid.Problems
	} else if err != nil {
		return nil, nil, nil, err
	}
	if refusal.Problems = imported.Report(problems).Problems; err != nil || !c.accepts(refusal.Problems) {
		return nil, nil, nil, refusal
	}
	return source, plan, refusal.Problems, nil
}
