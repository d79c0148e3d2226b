package workspace

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/runtime/engine"
)

// usageInterval is how often disk use is sampled and the counters are saved. A
// crash forgets what was counted since.
const usageInterval = time.Minute

// UsageReport is what a tenant has used from its creation until a moment. Its
// counters never fall, so the use in a period is the difference of two reports.
type UsageReport struct {
	Tenant string `json:"tenant"`
	// Since tells the tenant from an earlier one of the same name.
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	Counters
}

// Counters are cumulative.
type Counters struct {
	CPUSeconds        float64 `json:"cpuSeconds"`
	MemoryByteSeconds float64 `json:"memoryByteSeconds"`
	DiskByteSeconds   float64 `json:"diskByteSeconds"`
	// Requests are those of the tenant's tokens that its quotas admitted.
	Requests int64 `json:"requests"`
	// FlowFiles and bytes are those that entered and left by root ports.
	FlowFilesIn  int64 `json:"flowFilesIn"`
	BytesIn      int64 `json:"bytesIn"`
	FlowFilesOut int64 `json:"flowFilesOut"`
	BytesOut     int64 `json:"bytesOut"`
}

// Meter counts a tenant's traffic as it happens.
type Meter struct {
	Requests, FlowFilesIn, BytesIn, FlowFilesOut, BytesOut atomic.Int64
}

// account adds up a tenant's usage. The workspace's accounting lock guards it.
type account struct {
	total, saved Counters
	// last is what the engine said when it was sampled.
	last    engine.Usage
	sampled time.Time
	closed  bool
}

// Meter is where the server counts the tenant's traffic.
func (t *Tenant) Meter() *Meter { return &t.meter }

func (t *Tenant) sampleUsage() UsageReport {
	a, now, usage := &t.account, t.workspace.runtime.Settings.Clock.Now(), t.engine.Usage()
	seconds := max(now.Sub(a.sampled), 0).Seconds()
	a.total.CPUSeconds += max(usage.CPU-a.last.CPU, 0).Seconds()
	a.total.MemoryByteSeconds += max(usage.MemoryByteSeconds-a.last.MemoryByteSeconds, 0)
	a.total.DiskByteSeconds += float64(max(usage.DiskBytes, 0)) * seconds
	a.total.Requests += t.meter.Requests.Swap(0)
	a.total.FlowFilesIn += t.meter.FlowFilesIn.Swap(0)
	a.total.BytesIn += t.meter.BytesIn.Swap(0)
	a.total.FlowFilesOut += t.meter.FlowFilesOut.Swap(0)
	a.total.BytesOut += t.meter.BytesOut.Swap(0)
	a.sampled, a.last = now, usage
	return UsageReport{Tenant: t.name, Since: t.settings().Created, Until: t.workspace.now(), Counters: a.total}
}

// Usage reports on tenants once the figures are on disk, so that no later
// report is lower, even after a crash.
func (w *Workspace) Usage(tenants ...*Tenant) ([]UsageReport, error) {
	w.accounting.Lock()
	defer w.accounting.Unlock()
	reports, documents := []UsageReport{}, map[string][]byte{}
	for _, t := range tenants {
		if t.account.closed {
			continue
		}
		if reports = append(reports, t.sampleUsage()); t.account.total != t.account.saved {
			documents[t.key(usageDocument)], _ = json.Marshal(t.account.total) // finite numbers always encode
		}
	}
	if len(documents) > 0 {
		if err := w.runtime.Store.Save(documents); err != nil {
			return nil, err
		}
	}
	for _, t := range tenants {
		t.account.saved = t.account.total
	}
	return reports, nil
}

// Usage is [Workspace.Usage] for one tenant.
func (t *Tenant) Usage() (UsageReport, error) {
	reports, err := t.workspace.Usage(t)
	if err != nil {
		return UsageReport{}, err
	} else if len(reports) == 0 {
		return UsageReport{}, notFound("tenant", t.name)
	}
	return reports[0], nil
}

// closeAccount gives the last report, after which nothing more is saved.
func (t *Tenant) closeAccount() UsageReport {
	t.workspace.accounting.Lock()
	defer t.workspace.accounting.Unlock()
	t.account.closed = true
	return t.sampleUsage()
}

// keepAccounts saves usage until stop, which saves it once more.
func (w *Workspace) keepAccounts() (stop func() error) {
	save := w.runtime.Settings.Clock.NewTicker(usageInterval)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		defer save.Stop()
		for {
			select {
			case <-save.Chan():
				if _, err := w.Usage(w.Tenants()...); err != nil {
					w.runtime.Settings.Logger.Error("Cannot save the tenants' usage", "error", err)
				}
			case <-ctx.Done():
				return
			}
		}
	})
	return func() error {
		cancel()
		running.Wait()
		_, err := w.Usage(w.Tenants()...)
		return err
	}
}
