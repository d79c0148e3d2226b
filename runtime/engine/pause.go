package engine

import "sync"

var errPaused = errorf(ErrClosed, "the tenant's flows are paused, since it is suspended or being exported")

// Pause stops all that the tenant runs, closes its ports and takes back its
// leases, without changing what users asked to run. That resumes once every
// pause has ended.
func (t *Tenant) Pause() (resume func()) {
	t.changePauses(1)
	return sync.OnceFunc(func() { t.changePauses(-1) })
}

func (t *Tenant) changePauses(by int32) {
	t.pauses.Add(by)
	var flows sync.WaitGroup
	for _, f := range t.allFlows() {
		flows.Go(func() {
			f.control.Lock()
			defer f.control.Unlock()
			if f.reconcile(); t.paused() {
				f.edits.Lock()
				defer f.edits.Unlock()
				f.leases.revoke(func(*Lease) bool { return true })
			}
		})
	}
	flows.Wait()
}

func (t *Tenant) paused() bool { return t.pauses.Load() > 0 }
