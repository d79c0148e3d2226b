package workspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/sandbox"
)

const (
	// keptVersions is how many versions of a module stay without being pinned.
	keptVersions = 10
	// keptStaged is how many staged ones stay besides.
	keptStaged      = 3
	digestAlgorithm = "sha256:"
	// minDigest is the fewest hex digits that may stand for a digest.
	minDigest = 8
)

// ModuleVersion is one upload.
type ModuleVersion struct {
	Digest    string    `json:"digest"`
	Size      int64     `json:"size"`
	Uploaded  time.Time `json:"uploaded"`
	Signature []byte    `json:"signature,omitempty"`
	// Staged marks one that waits for a swap, or was rolled back.
	Staged bool `json:"staged,omitempty"`
}

// ModuleInfo describes one version of a module.
type ModuleInfo struct {
	Name string `json:"name"`
	ModuleVersion
	Components []hostabi.Descriptor `json:"components"`
	// Needs lists the kinds of grant that any of the components asks for.
	Needs []hostabi.Need `json:"needs"`
	// Versions has every version under the name, the current one first.
	Versions []ModuleVersion `json:"versions"`
	// UsedBy names the flows that use any of them.
	UsedBy []string `json:"usedBy"`
	// Following names those that use the bare name, and so the current version.
	Following []string `json:"following"`
}

type moduleRecord struct {
	// Versions has the current one, those before it, and then the staged ones, each newest first.
	Versions []ModuleVersion `json:"versions"`
}

// modules is a tenant's modules by name, as they are or as they would be after a change.
type modules map[string]moduleRecord

// find resolves "name" or "name@digest".
func (m modules) find(reference string) (name string, version ModuleVersion, err error) {
	name, digest, pinned := strings.Cut(reference, "@")
	versions := m[name].Versions
	if len(versions) == 0 {
		return name, version, refuse(engine.ErrNotFound, "no module named %q has been uploaded", name)
	}
	if !pinned {
		return name, versions[0], nil
	}
	digits := strings.TrimPrefix(strings.ToLower(digest), digestAlgorithm)
	matches := slices.DeleteFunc(slices.Clone(versions), func(v ModuleVersion) bool {
		return !strings.HasPrefix(v.Digest, digestAlgorithm+digits)
	})
	switch {
	case len(digits) < minDigest:
		return name, version, refuse(engine.ErrInvalid, "the digest in %q needs at least %d hex digits", reference, minDigest)
	case len(matches) == 0:
		return name, version, refuse(engine.ErrNotFound, "module %q has no version %s", name, digest)
	case len(matches) > 1:
		return name, version, refuse(engine.ErrInvalid, "%q matches several versions; give more of the digest", reference)
	}
	return name, matches[0], nil
}

// versionSizes has each digest once, since names may share one.
func versionSizes(all modules) map[string]int64 {
	sizes := map[string]int64{}
	for _, record := range all {
		for _, version := range record.Versions {
			sizes[version.Digest] = version.Size
		}
	}
	return sizes
}

// PutModule makes wasm the current version of a module, and redeploys the flows
// that use the name without a digest. If the module is refused, or would break
// one of those flows, nothing changes. Without a signature, the same bytes keep
// the one that they had.
func (t *Tenant) PutModule(ctx context.Context, name string, wasm, signature []byte) (info ModuleInfo, created bool, err error) {
	return t.putModule(ctx, name, wasm, signature, false)
}

// StageModule is PutModule that leaves the current version running, if there is one.
func (t *Tenant) StageModule(ctx context.Context, name string, wasm, signature []byte) (info ModuleInfo, created bool, err error) {
	return t.putModule(ctx, name, wasm, signature, true)
}

func (t *Tenant) putModule(ctx context.Context, name string, wasm, signature []byte, staged bool) (info ModuleInfo, created bool, err error) {
	if err := checkName("module", name); err != nil {
		return info, false, err
	}
	version := ModuleVersion{Digest: sandbox.Digest(wasm), Size: int64(len(wasm)), Uploaded: t.workspace.now(), Signature: signature, Staged: staged}
	if _, earlier, err := t.currentModules().find(name + "@" + version.Digest); err == nil && len(signature) == 0 {
		version.Signature = earlier.Signature
	}
	if err := t.admitModule(name, version); err != nil {
		return info, false, err
	}
	// Compiling is slow, and must not hold up another edit.
	upload, err := t.engine.LoadModule(ctx, wasm)
	if err != nil {
		return info, false, err
	}
	defer upload.Release()
	err = t.change(func() error {
		created = len(t.modules[name].Versions) == 0
		if err := t.addVersion(ctx, name, version, upload, wasm); err != nil {
			return err
		}
		info, err = t.Module(name + "@" + version.Digest)
		return err
	})
	if err != nil { // no later deletion would know of its code
		t.workspace.forgetCompiled(context.WithoutCancel(ctx), version.Digest)
	}
	return info, created, err
}

// admitModule makes the checks that need no compilation.
func (t *Tenant) admitModule(name string, version ModuleVersion) error {
	if err := cmp.Or(t.CheckModuleQuota(name), t.settings().Signing.Check(name, version)); err != nil {
		return err
	}
	if _, stored := versionSizes(t.currentModules())[version.Digest]; stored {
		return nil
	}
	return t.checkRoom(t.engine.Usage().DiskBytes, version.Size)
}

func (t *Tenant) addVersion(ctx context.Context, name string, version ModuleVersion, upload *sandbox.Module, wasm []byte) error {
	if err := t.admitModule(name, version); err != nil {
		return err
	}
	documents := changes{}
	if _, stored := versionSizes(t.modules)[version.Digest]; !stored {
		documents[wasmFolder+version.Digest] = wasm
		documents[manifestFolder+version.Digest] = upload.Manifest()
	}
	versions := slices.Clone(t.modules[name].Versions)
	if !version.Staged || len(versions) == 0 {
		return t.replaceVersions(ctx, name, slices.Insert(versions, 0, version), upload, documents)
	}
	// One that has been current keeps its place, so that a rollback still finds it.
	if at := slices.IndexFunc(versions, func(v ModuleVersion) bool { return v.Digest == version.Digest && !v.Staged }); at >= 0 {
		versions[at].Signature = version.Signature
	} else {
		versions = slices.Insert(versions, 1, version)
	}
	return t.saveModules(ctx, name, t.withVersions(name, versions), documents)
}

// withVersions makes the first of the versions current. It drops repeats, and
// the oldest of those that no flow pins.
func (t *Tenant) withVersions(name string, versions []ModuleVersion) modules {
	var earlier, staged []ModuleVersion
	for i, version := range versions {
		if slices.ContainsFunc(versions[:i], func(v ModuleVersion) bool { return v.Digest == version.Digest }) {
			continue
		}
		list, limit := &earlier, keptVersions
		if version.Staged = version.Staged && i > 0; version.Staged {
			list, limit = &staged, keptStaged
		}
		if len(*list) < limit || len(t.pinning(name, version.Digest)) > 0 {
			*list = append(*list, version)
		}
	}
	next := maps.Clone(t.modules)
	next[name] = moduleRecord{Versions: append(earlier, staged...)}
	return next
}

// loadVersion charges the tenant if a stored version has to be compiled again.
func (t *Tenant) loadVersion(ctx context.Context, digest string) (*sandbox.Module, error) {
	wasm, err := t.read(wasmFolder + digest)
	if err != nil {
		return nil, err
	}
	return t.engine.LoadModule(ctx, wasm)
}

// replaceVersions redeploys the flows that follow the name, with upload, which is the first of the versions.
func (t *Tenant) replaceVersions(ctx context.Context, name string, versions []ModuleVersion, upload *sandbox.Module, documents changes) error {
	next := t.withVersions(name, versions)
	var affected []*storedFlow
	for _, stored := range valuesByKey(t.flows) {
		if slices.Contains(stored.Modules, name) {
			if err := t.tryModule(ctx, stored, next, upload, documents); err != nil {
				return err
			}
			affected = append(affected, stored)
		}
	}
	if err := t.saveModules(ctx, name, next, documents); err != nil {
		return err
	}
	for _, stored := range affected {
		t.redeploy(ctx, stored)
	}
	return nil
}

// saveModules stores next, in which only name has changed, with the documents.
func (t *Tenant) saveModules(ctx context.Context, name string, next modules, documents changes) error {
	documents[moduleFolder+name] = nil
	if record, exists := next[name]; exists {
		documents[moduleFolder+name] = record
	}
	remaining := versionSizes(next)
	var dropped []string
	for _, version := range t.modules[name].Versions {
		if _, kept := remaining[version.Digest]; !kept {
			documents[wasmFolder+version.Digest], documents[manifestFolder+version.Digest] = nil, nil
			dropped = append(dropped, version.Digest)
		}
	}
	if err := t.save(documents); err != nil {
		return err
	}
	t.mu.Lock()
	t.modules = next
	t.mu.Unlock()
	for _, digest := range dropped {
		t.workspace.forgetCompiled(ctx, digest)
	}
	return nil
}

// DeleteModule deletes every version under a name, or the one that
// "name@digest" picks. It refuses what a flow uses.
func (t *Tenant) DeleteModule(ctx context.Context, reference string) error {
	return t.change(func() error {
		name, version, err := t.modules.find(reference)
		if err != nil {
			return err
		}
		users, next := t.using(name), maps.Clone(t.modules)
		delete(next, name)
		if reference != name {
			users = t.pinning(name, version.Digest)
			others := slices.DeleteFunc(slices.Clone(t.modules[name].Versions), func(v ModuleVersion) bool { return v.Digest == version.Digest })
			if len(others) > 0 {
				next = t.withVersions(name, others)
			}
		}
		if len(users) > 0 {
			return refuse(engine.ErrConflict, "module %q is in use by %s", reference, describeFlows(users))
		}
		return t.saveModules(ctx, name, next, changes{})
	})
}

func describeFlows(names []string) string {
	if len(names) == 1 {
		return fmt.Sprintf("flow %q", names[0])
	}
	return fmt.Sprintf("flows %q", names)
}

func (t *Tenant) using(name string) []string {
	return t.flowsWhere(func(stored *storedFlow) bool { return stored.usesModule(name) })
}

func (t *Tenant) following(name string) []string {
	return t.flowsWhere(func(stored *storedFlow) bool { return slices.Contains(stored.Modules, name) })
}

// pinning names the flows whose references resolve to this version.
func (t *Tenant) pinning(name, digest string) []string {
	current := t.currentModules()
	return t.flowsWhere(func(stored *storedFlow) bool {
		return slices.ContainsFunc(stored.Modules, func(reference string) bool {
			found, version, err := current.find(reference)
			return err == nil && found == name && version.Digest == digest
		})
	})
}

func (t *Tenant) currentModules() modules {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.modules
}

// Module describes "name" or "name@digest".
func (t *Tenant) Module(reference string) (ModuleInfo, error) {
	current := t.currentModules()
	name, version, err := current.find(reference)
	if err != nil {
		return ModuleInfo{}, err
	}
	var manifest hostabi.Manifest
	if err := t.decode(manifestFolder+version.Digest, &manifest); err != nil {
		return ModuleInfo{}, err
	}
	return ModuleInfo{
		Name: name, ModuleVersion: version, Components: manifest.Components, Needs: Needs(manifest.Components),
		Versions: current[name].Versions, UsedBy: t.using(name), Following: t.following(name),
	}, nil
}

// Needs lists the kinds of grant that any of the components asks for.
func Needs(components []hostabi.Descriptor) []hostabi.Need {
	needs := []hostabi.Need{}
	for _, component := range components {
		needs = append(needs, component.Needs...)
	}
	slices.Sort(needs)
	return slices.Compact(needs)
}

// Modules describes the current version of each module, by name.
func (t *Tenant) Modules() ([]ModuleInfo, error) {
	list := []ModuleInfo{}
	for _, name := range slices.Sorted(maps.Keys(t.currentModules())) {
		info, err := t.Module(name)
		if err == nil {
			list = append(list, info)
		} else if len(t.currentModules()[name].Versions) > 0 { // else it was deleted just now
			return nil, err
		}
	}
	return list, nil
}

// ModuleWasm returns "name" or "name@digest" as it was uploaded.
func (t *Tenant) ModuleWasm(reference string) ([]byte, error) {
	_, version, err := t.currentModules().find(reference)
	if err != nil {
		return nil, err
	}
	return t.read(wasmFolder + version.Digest)
}
