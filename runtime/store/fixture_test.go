package store

import (
	"bytes"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// fixture is a small store with one tenant, so that little data reaches every limit.
type fixture struct {
	*Store
	t       *testing.T
	options Options
	tenant  *Tenant
	logs    bytes.Buffer
}

func newFixture(t *testing.T, options Options) *fixture {
	t.Helper()
	f := &fixture{t: t, options: options}
	f.options.Edge, f.options.Logger = true, slog.New(slog.NewTextHandler(&f.logs, nil))
	if options.Dir == "" {
		f.options.Disk = NewMemoryDisk()
	}
	f.open()
	t.Cleanup(func() { require.NoError(t, f.Close()) })
	return f
}

func (f *fixture) open() {
	var err error
	f.Store, err = Open(f.options)
	require.NoError(f.t, err)
	f.tenant, err = f.Tenant("tenant")
	require.NoError(f.t, err)
}

func (f *fixture) restart() {
	require.NoError(f.t, f.Close())
	f.open()
}

func (f *fixture) powerCut(random *rand.Rand) {
	f.options.Disk = f.options.Disk.PowerCut(random)
	f.restart()
}

func (f *fixture) queue(name string) *Queue { return f.tenant.Queue("flow", name) }

func (f *fixture) txn() *Txn { return f.tenant.NewTxn("flow", "component") }

func (f *fixture) record(txn *Txn, content []byte) *Record {
	var w Writer
	w.Reset(txn)
	_, err := w.Write(content)
	require.NoError(f.t, err)
	r := &Record{ID: txn.NewID()}
	r.Content, err = w.Finish()
	require.NoError(f.t, err)
	return r
}

func (f *fixture) put(queue string, contents ...[]byte) {
	txn := f.txn()
	for _, content := range contents {
		require.NoError(f.t, txn.Put(f.queue(queue), Placement{}, f.record(txn, content)))
	}
	txn.Commit()
}

func (f *fixture) take(queue string) (Claim, *Record) {
	r := new(Record)
	claim, found, err := f.queue(queue).Take(r)
	require.NoError(f.t, err)
	require.True(f.t, found, "queue %s is empty", queue)
	return claim, r
}

func (f *fixture) drain(queue string) (count int) {
	txn, q := f.txn(), f.queue(queue)
	for r := new(Record); ; count++ {
		claim, found, err := q.Take(r)
		require.NoError(f.t, err)
		if !found {
			txn.Commit()
			return count
		}
		txn.Remove(claim, &r.Content)
	}
}

func (f *fixture) read(c *Content) []byte {
	content, err := io.ReadAll(f.NewReader().Open(c))
	require.NoError(f.t, err)
	return content
}

func (f *fixture) countKeys(space byte) (count int) {
	require.NoError(f.t, f.each(key{space}, key{space + 1}, func(_, _ []byte) (bool, error) {
		count++
		return true, nil
	}))
	return count
}

func (f *fixture) eventually(what string, holds func() bool) {
	f.t.Helper()
	require.Eventually(f.t, holds, 30*time.Second, 5*time.Millisecond, what)
}

func attributeMap(a *Attributes) map[string]string { return maps.Collect(a.All()) }

func noise(seed uint64, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data)
	return data
}
