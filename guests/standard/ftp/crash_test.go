package ftp_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
	"github.com/weirflow/weir/runtime/store"
)

// cutPowerAt starts the flow and cuts the power just before or after the server
// obeys its nth command. It reports false if the work took fewer commands.
func (r *rig) cutPowerAt(n int, obeyed bool, done func() bool) (cut bool) {
	var (
		seen     atomic.Int64
		survivor atomic.Pointer[store.MemoryDisk]
	)
	disk := r.disk
	r.server.Intercept(func(session *ftptest.Session, verb, argument string) bool {
		switch count := seen.Add(1); {
		case count < int64(n):
			return false
		case count == int64(n):
			if session.Mute(); obeyed {
				session.Obey(verb, argument)
			}
			survivor.Store(disk.PowerCut(nil))
		}
		session.HangUp() // the old engine must have no further effect
		return true
	})
	r.Start()
	r.eventually(func() bool { return survivor.Load() != nil || (done() && r.Node("ftp").ActiveTasks == 0) })
	if r.survivor = survivor.Load(); r.survivor == nil {
		r.server.Intercept(nil)
		return false
	}
	r.Restart()
	return true
}

func (r *rig) powerOn(options *store.Options) {
	if r.survivor != nil {
		options.Disk = r.survivor
		r.server.Intercept(nil)
	}
	r.disk = options.Disk
}

// eachCrash runs a test with the power cut at each command after the login.
func eachCrash(t *testing.T, test func(t *testing.T, n int, obeyed bool) (cut bool)) {
	const login = 5
	n := login
	for cut := true; cut && !t.Failed(); {
		n++
		for _, obeyed := range []bool{false, true} {
			t.Run(fmt.Sprintf("command %d obeyed %t", n, obeyed), func(t *testing.T) { cut = test(t, n, obeyed) })
		}
	}
	assert.Greater(t, n, login+8)
}

func TestACrashAtAnyStepOfAPickUpNeitherLosesNorDoubles(t *testing.T) {
	eachCrash(t, func(t *testing.T, n int, obeyed bool) bool {
		r := deploy(t, "GetFTP", atOnce)
		r.server.Write("a", "content")
		gone := func() bool { return len(r.server.Files()) == 0 }
		cut := r.cutPowerAt(n, obeyed, gone)
		r.eventually(gone)
		require.NoError(t, r.Flow.Stop("ftp"))
		assert.Equal(t, []string{"content"}, flowtest.Contents(r.poll(time.Hour)))
		return cut
	})
}

func TestACrashAtAnyStepOfAFetchNeitherLosesNorDoubles(t *testing.T) {
	eachCrash(t, func(t *testing.T, n int, obeyed bool) bool {
		r := deploy(t, "FetchFTP", byAttribute+"Completion Strategy: Delete File")
		r.server.Write("a", "content")
		r.Send("in", "", "wanted", "a")
		cut := r.cutPowerAt(n, obeyed, func() bool { return len(r.server.Files()) == 0 })
		assert.Equal(t, []string{"content"}, flowtest.Contents(r.Receive("success", 1)))
		assert.Zero(t, r.Status().Queued)
		return cut
	})
}
