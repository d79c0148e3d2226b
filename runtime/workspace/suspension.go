package workspace

import (
	"context"
	"time"

	"github.com/weirflow/weir/runtime/engine"
)

const maxSuspensionReason = 500

// Suspension says since when, and why, a tenant is suspended.
type Suspension struct {
	Since  time.Time `json:"since"`
	Reason string    `json:"reason,omitempty"`
}

// Suspend refuses the tenant's tokens and stops its flows. It keeps all data.
func (t *Tenant) Suspend(reason string) error {
	if len(reason) > maxSuspensionReason {
		return refuse(engine.ErrInvalid, "the reason may have at most %d bytes", maxSuspensionReason)
	}
	return t.changeAccess(func() error {
		suspension := &Suspension{Since: t.workspace.now(), Reason: reason}
		if earlier := t.suspension.Load(); earlier != nil {
			suspension.Since = earlier.Since
		}
		if err := t.save(changes{suspensionDocument: suspension}); err != nil {
			return err
		}
		t.suspension.Store(suspension)
		t.pauseIfSuspended()
		return nil
	})
}

func (t *Tenant) pauseIfSuspended() {
	if t.suspension.Load() != nil && t.resumeFlows == nil {
		t.resumeFlows = t.engine.Pause()
	}
}

// Resume ends a suspension. The flows that were running run again, once the
// checks that the suspension skipped have been made.
func (t *Tenant) Resume(ctx context.Context) error {
	return t.change(func() error {
		if t.suspension.Load() == nil {
			return nil
		}
		err := t.changeAccess(func() error {
			err := t.save(changes{suspensionDocument: nil})
			if err == nil {
				t.suspension.Store(nil)
			}
			return err
		})
		if err != nil {
			return err
		}
		t.redeployAll(ctx)
		return t.changeAccess(func() error {
			if t.suspension.Load() == nil { // else it was suspended anew
				t.resumeFlows()
				t.resumeFlows = nil
			}
			return nil
		})
	})
}

// CheckActive refuses a tenant that is suspended.
func (t *Tenant) CheckActive() error {
	switch suspension := t.suspension.Load(); {
	case suspension == nil:
		return nil
	case suspension.Reason != "":
		return refuse(ErrSuspended, "tenant %q is suspended: %s", t.name, suspension.Reason)
	}
	return refuse(ErrSuspended, "tenant %q is suspended", t.name)
}
