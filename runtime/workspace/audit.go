package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weirflow/weir/runtime/store"
)

// An audit log is stored under "audit/TENANT/", the server's under "audit//", as:
//
//	range    auditRange
//	NUMBER   an AuditEntry
//
// That is apart from the tenant's other documents, which are all listed at start.
const (
	auditPrefix   = "audit/"
	rangeDocument = "range"

	maxAuditTarget = 400
	maxAuditDetail = 2000
)

// AuditEntry records one attempt at a change.
type AuditEntry struct {
	// Number counts from 1 in each log.
	Number int64     `json:"number"`
	Time   time.Time `json:"time"`
	Tenant string    `json:"tenant,omitempty"`
	// Actor is the token's name, or else its id, which Token always is.
	Actor   string `json:"actor"`
	Token   string `json:"token"`
	Role    Role   `json:"role"`
	Address string `json:"address"`
	// Action is the request's operation id in OpenAPI.
	Action string `json:"action"`
	Target string `json:"target,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Status is the answer's. It is 0 if the request is under way, or the server ended during it.
	Status int `json:"status"`
}

// Tidied bounds what a request brought, and hides a token that was given
// where its id belongs.
func (e AuditEntry) Tidied() AuditEntry {
	for field, most := range map[*string]int{&e.Tenant: maxAuditTarget, &e.Actor: maxAuditTarget, &e.Target: maxAuditTarget, &e.Detail: maxAuditDetail} {
		if *field = tokenPattern.ReplaceAllString(*field, tokenPrefix+"…"); len(*field) > most {
			*field = strings.ToValidUTF8((*field)[:most], "") + "…"
		}
	}
	return e
}

type auditRange struct {
	// Dropped entries are those up to this number.
	Dropped int64 `json:"dropped"`
	Last    int64 `json:"last"`
}

// AuditLog keeps the newest entries of one tenant, or of the operator. Each has
// its own, so that no tenant can push out what others did.
type AuditLog struct {
	store  *store.Store
	prefix string
	keep   int64

	mu     sync.Mutex
	held   auditRange
	closed bool
}

func (w *Workspace) openAuditLog(tenant string) (*AuditLog, error) {
	l := &AuditLog{store: w.runtime.Store, prefix: auditPrefix + tenant + "/", keep: int64(w.options.AuditEntries)}
	stored, err := l.store.Load(l.prefix + rangeDocument)
	if err == nil {
		err = json.Unmarshal(stored, &l.held)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("cannot read %s: %w", l.prefix+rangeDocument, err)
	}
	return l, nil
}

// Audit is the log of what the operator did.
func (w *Workspace) Audit() *AuditLog { return w.audit }

// Audit is the log of what was done in the tenant.
func (t *Tenant) Audit() *AuditLog { return t.audit }

func (l *AuditLog) key(number int64) string { return l.prefix + strconv.FormatInt(number, 10) }

// Append stores an entry durably and gives its number. Called before a change,
// it ensures that not even a crash leaves the change unrecorded.
func (l *AuditLog) Append(entry AuditEntry) (int64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := auditRange{Dropped: max(l.held.Dropped, l.held.Last+1-l.keep), Last: l.held.Last + 1}
	documents := map[string][]byte{}
	for number := l.held.Dropped + 1; number <= next.Dropped; number++ {
		documents[l.key(number)] = nil
	}
	documents[l.prefix+rangeDocument], _ = json.Marshal(next) // numbers always encode
	if err := l.write(next.Last, entry, documents); err != nil {
		return 0, err
	}
	l.held = next
	return next.Last, nil
}

// Complete replaces an entry once its outcome is known.
func (l *AuditLog) Complete(number int64, entry AuditEntry) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if number <= l.held.Dropped {
		return nil
	}
	return l.write(number, entry, map[string][]byte{})
}

func (l *AuditLog) write(number int64, entry AuditEntry, documents map[string][]byte) (err error) {
	entry.Number = number
	if documents[l.key(number)], err = json.Marshal(entry.Tidied()); err != nil || l.closed {
		return err
	}
	return l.store.Save(documents)
}

// Newest asks Entries for the end of the log.
const Newest = -1

// Entries lists up to most of those that follow a number, oldest first.
func (l *AuditLog) Entries(after int64, most int) ([]AuditEntry, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if after == Newest {
		after = l.held.Last - int64(most)
	}
	entries := []AuditEntry{}
	for number := max(after, l.held.Dropped); number < l.held.Last && len(entries) < most && !l.closed; number++ {
		var entry AuditEntry
		stored, err := l.store.Load(l.key(number + 1))
		if err == nil {
			err = json.Unmarshal(stored, &entry)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", l.key(number+1), err)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// erase deletes the log, which then ignores entries.
func (l *AuditLog) erase() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	documents := map[string][]byte{l.prefix + rangeDocument: nil}
	for number := l.held.Dropped + 1; number <= l.held.Last; number++ {
		documents[l.key(number)] = nil
	}
	err := l.store.Save(documents)
	l.closed = err == nil
	return err
}
