package local

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"time"

	"github.com/weirflow/weir/cmd/weir/internal/project"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/guests/script"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
)

// watchPeriod is the time between looks. Looking, unlike the system's
// notifications, works on every mount and with every editor's way of saving.
const watchPeriod = 150 * time.Millisecond

// sources has the stamp of each file or source folder that the flow was made
// from. A stamp is taken before the reading, so a save during a build is seen.
type sources map[string]string

func (s sources) add(path string) {
	if _, known := s[path]; !known {
		s[path] = stamp(path)
	}
}

func (s sources) now() sources {
	current := sources{}
	for path := range s {
		current.add(path)
	}
	return current
}

func stamp(path string) string {
	paths, err := project.Sources(path)
	if err != nil {
		paths = []string{path, path + ".wasm"}
	}
	var text strings.Builder
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			fmt.Fprintln(&text, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return text.String()
}

// notingCatalog adds a flow's modules and scripts to the sources, whether or
// not they turn out to be sound.
type notingCatalog struct {
	flow.Catalog
	sources    sources
	noteModule func(module string)
}

func (r *run) noting(ctx context.Context, catalog flow.Catalog, file *File) flow.Catalog {
	if !r.Watch {
		return catalog
	}
	noted := map[string]bool{"": true}
	return notingCatalog{catalog, r.sources, func(module string) {
		if noted[module] {
			return
		}
		noted[module] = true
		r.sources.add(file.modulePath(module))
		for _, path := range project.Imports(ctx, file.modulePath(module)) {
			r.sources.add(path)
		}
	}}
}

func (c notingCatalog) Types(module string) ([]flow.Type, error) {
	c.noteModule(module)
	return c.Catalog.Types(module)
}

func (c notingCatalog) Check(component *flow.Component) flow.Problems {
	for _, property := range component.Properties {
		if property.Name == script.File {
			c.sources.add(property.Value.Prefix())
		}
	}
	return c.Catalog.Check(component)
}

// watch deploys the flow anew after each change to its sources, until ctx ends.
func (r *run) watch(ctx context.Context) {
	terminal.Printf(r.Screen, "Watching %s, its modules and its scripts.", r.file.Path)
	ticker := time.NewTicker(watchPeriod)
	defer ticker.Stop()
	for previous := r.sources; ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-ticker.C:
			// A file that is still changing may be half saved.
			current := r.sources.now()
			if !maps.Equal(current, r.sources) && maps.Equal(current, previous) {
				r.sources = maps.Clone(current)
				r.reload(ctx)
			}
			previous = current
		}
	}
}

func (r *run) reload(ctx context.Context) {
	started, before := time.Now(), digests(r.flow.Status())
	file, err := Read(r.file.Path, r.Screen)
	if err == nil {
		err = r.deploy(ctx, file)
	}
	if _, loses := errors.AsType[*engine.DataLossError](err); loses {
		err = fmt.Errorf("%w by starting again with --force", err)
	}
	if err == nil && r.Quarantined == RetryQuarantined {
		err = r.treatQuarantined()
	}
	if ctx.Err() != nil {
		return
	} else if err != nil {
		terminal.Printf(r.Screen, "The running version stays: %v", err)
		return
	}
	for _, component := range components(r.flow.Status()) {
		if component.Digest != "" && component.Digest != before[component.ID] {
			terminal.Printf(r.Screen, "%s now runs %s", component.Path, component.Digest)
		}
	}
	terminal.Printf(r.Screen, "Reloaded in %v.", time.Since(started).Round(time.Millisecond))
}

func components(status engine.Status) (all []engine.ComponentStatus) {
	for _, service := range status.Services {
		all = append(all, service.ComponentStatus)
	}
	for _, node := range status.Nodes {
		all = append(all, node.ComponentStatus)
	}
	return all
}

func digests(status engine.Status) map[string]string {
	byID := map[string]string{}
	for _, component := range components(status) {
		byID[component.ID] = component.Digest
	}
	return byID
}
