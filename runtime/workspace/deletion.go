package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/weirflow/weir/runtime/engine"
)

// Delete removes the tenant and all that it has, and gives its last usage
// report. Without force, it refuses one that still has queued data or files.
func (t *Tenant) Delete(ctx context.Context, force bool) (last UsageReport, err error) {
	if t.name == DefaultTenant {
		return last, refuse(engine.ErrConflict, "the tenant %q cannot be deleted", t.name)
	}
	t.edit.Lock()
	defer t.edit.Unlock()
	err = t.changeAccess(func() error {
		if files, _ := os.ReadDir(t.home); len(files) > 0 && !force {
			return refuse(engine.ErrConflict, "the directory of tenant %q still holds files, which a forced deletion would drop", t.name)
		}
		if !t.emptied {
			if err := t.engine.Delete(force); err != nil {
				return err
			}
			t.emptied = true
		}
		last = t.closeAccount()
		if err := t.erase(); err != nil {
			return errors.Join(fmt.Errorf("tenant %q was only partly deleted", t.name), err)
		}
		t.deleted = true
		t.indexTokens(valuesByKey(t.tokens), nil)
		w := t.workspace
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.tenants, t.name)
		return nil
	})
	if err == nil {
		for digest := range versionSizes(t.modules) {
			t.workspace.forgetCompiled(ctx, digest)
		}
	}
	return last, err
}

// erase takes the documents last: while they last the deletion can be repeated,
// and no new tenant of this name can inherit anything.
func (t *Tenant) erase() error {
	if err := errors.Join(os.RemoveAll(t.home), t.audit.erase()); err != nil {
		return err
	}
	keys, err := t.workspace.runtime.Store.Keys(t.key(""))
	if err != nil {
		return err
	}
	return t.save(t.removalOf(keys))
}

// forgetCompiled clears the cache of a module that no tenant has any more.
func (w *Workspace) forgetCompiled(ctx context.Context, digest string) {
	if digest == w.runtime.Config.BuiltIns.Digest() || slices.ContainsFunc(w.Tenants(), func(t *Tenant) bool {
		_, has := versionSizes(t.currentModules())[digest]
		return has
	}) {
		return
	}
	if err := w.runtime.Sandbox.Forget(ctx, digest); err != nil {
		w.runtime.Settings.Logger.Error("Cannot remove a deleted module from the cache", "digest", digest, "error", err)
	}
}
