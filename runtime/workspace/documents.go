package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
)

// A tenant's documents are stored under "tenants/NAME/", as:
//
//	settings           tenantRecord
//	suspension         Suspension, while there is one
//	members            a list of Member
//	usage              Counters
//	tokens/ID          tokenRecord
//	modules/NAME       moduleRecord
//	wasm/DIGEST        a module's bytes
//	manifests/DIGEST   its hostabi.Manifest
//	flows/NAME         flowRecord
//	revisions/NAME/N   a flow's source, with its sensitive values sealed
const (
	documentPrefix     = "tenants/"
	settingsDocument   = "settings"
	suspensionDocument = "suspension"
	membersDocument    = "members"
	usageDocument      = "usage"
	tokenFolder        = "tokens/"
	moduleFolder       = "modules/"
	wasmFolder         = "wasm/"
	manifestFolder     = "manifests/"
	flowFolder         = "flows/"
	revisionFolder     = "revisions/"
)

func revisionDocument(flow string, revision int) string {
	return revisionFolder + flow + "/" + strconv.Itoa(revision)
}

// changes maps a tenant's documents to their new values: bytes, a record to
// encode, or nil to delete.
type changes map[string]any

func (t *Tenant) key(document string) string { return documentPrefix + t.name + "/" + document }

// removalOf deletes the tenant's documents that have these keys in the store.
func (t *Tenant) removalOf(keys []string) changes {
	removals := changes{}
	for _, key := range keys {
		removals[strings.TrimPrefix(key, t.key(""))] = nil
	}
	return removals
}

// save makes all of the changes durable, or none.
func (t *Tenant) save(documents changes) error {
	encoded := make(map[string][]byte, len(documents))
	for document, value := range documents {
		data, isBytes := value.([]byte)
		if value != nil && !isBytes {
			var err error
			if data, err = json.Marshal(value); err != nil {
				return err
			}
		}
		encoded[t.key(document)] = data
	}
	return t.workspace.runtime.Store.Save(encoded)
}

func (t *Tenant) read(document string) ([]byte, error) {
	data, err := t.workspace.runtime.Store.Load(t.key(document))
	if err != nil {
		return nil, fmt.Errorf("cannot read the stored %s: %w", document, err)
	}
	return data, nil
}

func (t *Tenant) decode(document string, record any) error {
	data, err := t.read(document)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, record); err != nil {
		return fmt.Errorf("the stored %s is damaged: %w", document, err)
	}
	return nil
}

// load reads the tenant's documents and resumes its flows. A damaged document
// costs only what it describes.
func (t *Tenant) load(ctx context.Context, documents []string) error {
	for _, document := range documents {
		if err := t.loadDocument(document); err != nil {
			t.logger.Error("Skipping a document", "error", err)
			if document == settingsDocument || document == suspensionDocument {
				// Going on without them could lift a restriction.
				t.suspension.Store(&Suspension{Since: t.workspace.now(), Reason: "its stored settings cannot be read"})
			}
		}
	}
	if err := t.configure(t.record); err != nil {
		return err
	}
	t.pauseIfSuspended()
	t.countDocuments()
	t.resumeAtStart(ctx)
	return nil
}

func (t *Tenant) loadDocument(document string) error {
	folder, name, _ := strings.Cut(document, "/")
	switch folder + "/" {
	case settingsDocument + "/":
		return t.decode(document, &t.record)
	case suspensionDocument + "/":
		t.suspension.Store(&Suspension{})
		return t.decode(document, t.suspension.Load())
	case membersDocument + "/":
		return t.decode(document, &t.members)
	case usageDocument + "/":
		return t.decode(document, &t.account.total)
	case tokenFolder:
		var record tokenRecord
		if err := t.decode(document, &record); err != nil {
			return err
		}
		t.indexTokens(nil, &record)
	case moduleFolder:
		var record moduleRecord
		if err := t.decode(document, &record); err != nil {
			return err
		}
		t.modules[name] = record
	case flowFolder:
		// The flow is listed even if damaged, so that it can be replaced or deleted.
		stored := &storedFlow{name: name}
		t.flows[name] = stored
		return t.decode(document, &stored.flowRecord)
	}
	return nil
}

// documentBytes is the size of the tenant's modules and revisions.
func (t *Tenant) documentBytes() (total int64) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, size := range versionSizes(t.modules) {
		total += size
	}
	for _, stored := range t.flows {
		total += revisionBytes(stored.Revisions)
	}
	return total
}

func (t *Tenant) countDocuments() { t.engine.SetDocumentBytes(t.documentBytes()) }

// checkRoom refuses a document that, added to what is used, passes the disk quota.
func (t *Tenant) checkRoom(used, size int64) error {
	if quota := int64(t.quotas().Disk); used+size > quota {
		return refuse(engine.ErrStorageFull, "storing %s would pass the tenant's disk quota of %s, of which %s is used",
			units.FormatSize(size), units.FormatSize(quota), units.FormatSize(used))
	}
	return nil
}
