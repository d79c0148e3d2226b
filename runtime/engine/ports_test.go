package engine_test

import (
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
)

func (r *rig) lease(options engine.LeaseOptions) *engine.Lease {
	r.t.Helper()
	lease, err := r.Flow.Lease(r.t.Context(), "out", options)
	require.NoError(r.t, err)
	return lease
}

func TestAFullQueueRefusesIntakeByCountOrSize(t *testing.T) {
	for _, threshold := range []string{"count: 2", "size: 6 B"} {
		r := newRig(t)
		r.Deploy(pipeFlow("backPressure: {" + threshold + "}"))
		r.Send("in", "one")
		r.Send("in", "two")
		_, err := r.trySend("", "x")
		require.ErrorIs(t, err, engine.ErrBackPressure)
		r.Receive("out", 1)
		r.Send("in", "x")
	}
}

func TestACutUploadLeavesNothing(t *testing.T) {
	r, cut := newRig(t), errors.New("cut")
	r.Deploy(pipeFlow(""))
	_, err := r.Flow.Send(t.Context(), "in", "key", func(in *engine.Intake) error {
		require.NoError(t, in.AddBytes(nil, []byte("whole")))
		return in.Add(nil, io.MultiReader(strings.NewReader(strings.Repeat("x", 3<<20)), iotest.ErrReader(cut)))
	})
	require.ErrorIs(t, err, cut)
	require.Zero(t, r.Status().Queued+r.Tenant.Usage().DiskBytes)
	receipt, err := r.trySend("key", "again")
	require.NoError(t, err)
	require.False(t, receipt.Repeated)
}

func TestAnIdempotencyKeyCountsOnceForADay(t *testing.T) {
	r := newTimedRig(t)
	r.Deploy(pipeFlow(""))
	r.clock.Advance(23 * time.Hour)
	var (
		senders  sync.WaitGroup
		receipts [8]engine.Receipt
	)
	for i := range receipts {
		senders.Go(func() {
			var err error
			receipts[i], err = r.trySend("key", "first")
			assert.NoError(t, err)
		})
	}
	senders.Wait()
	require.Equal(t, receipts[0].UUIDs, receipts[7].UUIDs)
	r.PowerCut(nil)
	r.clock.Advance(23 * time.Hour)
	repeat, err := r.trySend("key", "second")
	require.NoError(t, err)
	require.Equal(t, engine.Receipt{UUIDs: receipts[0].UUIDs, Count: 1, Repeated: true}, repeat)

	r.clock.Advance(3 * time.Hour)
	_, err = r.trySend("key", "third")
	require.NoError(t, err)
	require.Equal(t, []string{"first", "third"}, r.received("out", 2))
	r.Await("the old key to be dropped", func() bool {
		state, err := r.Flow.State("in")
		return err == nil && len(state) == 1
	})
}

func TestALeaseLapsesUnlessExtendedOrAcknowledged(t *testing.T) {
	r := newTimedRig(t)
	r.Deploy(pipeFlow(""))
	require.Nil(t, r.lease(engine.LeaseOptions{}))
	r.SendAll("in", numbered(4)...)
	lapsing, extended, released := r.lease(engine.LeaseOptions{}), r.lease(engine.LeaseOptions{}), r.lease(engine.LeaseOptions{})
	_, err := r.Flow.Extend("out", extended.ID, time.Hour)
	require.NoError(t, err)
	require.NoError(t, r.Flow.Release("out", released.ID))
	r.clock.Advance(30 * time.Second)
	r.Await("the lapse", func() bool { return r.connection("queue").InFlight == 1 })

	require.ErrorIs(t, r.Flow.Acknowledge("out", lapsing.ID), engine.ErrNotFound)
	require.ErrorIs(t, r.Flow.Acknowledge("other", extended.ID), engine.ErrNotFound)
	require.NoError(t, r.Flow.Acknowledge("out", extended.ID))
	r.lease(engine.LeaseOptions{Max: 2})
	r.PowerCut(nil)
	require.Equal(t, []string{"0", "2", "3"}, r.received("out", 3))
}

func TestALeaseKeepsToItsSizeAndWaitsForArrivals(t *testing.T) {
	r := newRig(t)
	r.Deploy(pipeFlow(""))
	go func() {
		_, err := r.trySend("", strings.Repeat("x", 1000))
		assert.NoError(t, err)
	}()
	_, err := r.Flow.Lease(t.Context(), "out", engine.LeaseOptions{MaxBytes: 999, Wait: time.Minute})
	require.ErrorIs(t, err, engine.ErrTooLarge)
	r.Send("in", strings.Repeat("x", 1000))
	require.Equal(t, 1, r.lease(engine.LeaseOptions{Max: 10, MaxBytes: 1500}).Count)
}
