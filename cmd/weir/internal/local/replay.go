package local

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/workspace"
)

// Inspect gives use the queues that runs of the flow have left, and the paths
// of its modules by digest. Nothing runs.
func (f *File) Inspect(ctx context.Context, runtime *workspace.Runtime, parameters map[string]string, report io.Writer,
	use func(stored *engine.Flow, modules map[string]string) error,
) error {
	home, err := os.Getwd()
	if err != nil {
		return err
	}
	tenant, err := runtime.Engine.Tenant(tenantName, engine.TenantConfig{Policy: host.Policy{Home: home, Operator: true, Forbidden: runtime.Forbidden}})
	if err != nil {
		return err
	}
	paths, load := map[string]string{}, f.modules(ctx, runtime)
	catalog := tenant.NewCatalog(func(ref string) (*sandbox.Module, error) {
		module, err := load(ref)
		if err == nil {
			paths[module.Digest()] = f.modulePath(ref)
		}
		return module, err
	})
	defer catalog.Close()
	plan, err := f.compile(catalog, parameters, report)
	if err != nil {
		return fmt.Errorf("%w; give the --param flags that the run had", err)
	}
	name, err := f.storedName(runtime.Store)
	if err != nil {
		return err
	}
	return tenant.Inspect(name, plan, catalog, func(stored *engine.Flow) error { return use(stored, paths) })
}
