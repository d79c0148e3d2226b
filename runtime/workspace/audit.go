package workspace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/weirflow/weir/runtime/engine"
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

	// auditAge is how long an entry stays however many follow it, so that nobody
	// can bury an act under others.
	auditAge = 7 * 24 * time.Hour
	// auditPage is how many entries are read or deleted at once.
	auditPage = 1000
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

// AuditLog keeps the newest entries of one tenant, or of the operator, and all
// that are younger than auditAge.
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
	next, documents := auditRange{Dropped: l.held.Dropped, Last: l.held.Last + 1}, map[string][]byte{}
	for next.Last-next.Dropped > l.keep && len(documents) < auditPage {
		// A damaged entry goes too.
		if oldest, err := l.read(next.Dropped + 1); err == nil && entry.Time.Sub(oldest.Time) < auditAge {
			break
		}
		next.Dropped++
		documents[l.key(next.Dropped)] = nil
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

func (l *AuditLog) read(number int64) (entry AuditEntry, err error) {
	stored, err := l.store.Load(l.key(number))
	if err == nil {
		err = json.Unmarshal(stored, &entry)
	}
	return entry, err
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
		entry, err := l.read(number + 1)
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
	keys, err := l.store.Keys(l.prefix)
	for page := range slices.Chunk(keys, auditPage) {
		documents := map[string][]byte{}
		for _, key := range page {
			documents[key] = nil
		}
		err = cmp.Or(err, l.store.Save(documents))
	}
	l.closed = true
	return err
}

// newChangeBudgets gives each role its own, so that none can use up a stronger one's.
func newChangeBudgets(daily int) map[Role]*rate.Limiter {
	budgets := map[Role]*rate.Limiter{}
	for _, role := range TenantRoles() {
		budgets[role] = rate.NewLimiter(rate.Limit(float64(daily)/(24*time.Hour).Seconds()), daily)
	}
	return budgets
}

// AdmitChange takes one entry from what a role may add to the audit log. That
// bounds the log, which drops no young entry.
func (t *Tenant) AdmitChange(role Role) error {
	if budget := t.gate.changes[role]; !budget.AllowN(t.workspace.runtime.Settings.Clock.Now(), 1) {
		return refuse(engine.ErrBackPressure, "the role %s may attempt %d changes a day in this tenant, and has used them; the operator can raise --audit-entries",
			role, budget.Burst())
	}
	return nil
}
