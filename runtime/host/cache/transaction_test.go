package cache

import (
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/hosttest"
)

// noState leaves the index alone to be looked at. The tests of the processors cover the store.
type noState struct{}

func (noState) Each(func(key, value string) error) error { return nil }
func (noState) Get(host.Call, string) ([]byte, bool)     { return nil, false }
func (noState) Change(host.Call) host.StateChanges       { return noState{} }
func (noState) Set(string, []byte)                       {}
func (noState) Delete(string)                            {}

func settings(t *testing.T, tenant *sync.Map) host.Settings {
	return host.Settings{
		Component: hosttest.New(t, host.Access{}, nil), State: noState{}, Tenant: tenant,
		Values: map[string]string{portProperty: "1", maxEntries: "2", eviction: firstIn, maxReadSize: "4 B"},
	}
}

func putAll(t *testing.T, s *server, keys ...string) *transaction {
	txn, err := s.begin(hosttest.New(t, host.Access{}, nil), 0)
	require.NoError(t, err)
	for _, key := range keys {
		_, err := txn.put(key, []byte("x"))
		require.NoError(t, err)
	}
	return txn
}

func TestARollbackBringsBackWhatWasEvicted(t *testing.T) {
	s, err := openServer(settings(t, new(sync.Map)))
	require.NoError(t, err)
	first := putAll(t, s, "a", "b")
	first.Committed()
	require.NoError(t, first.Close())
	require.NoError(t, putAll(t, s, "a", "c", "d").Close())
	require.Equal(t, []string{"a", "b"}, slices.Sorted(maps.Keys(s.index.byKey)))
	putAll(t, s, "e")
	require.Equal(t, []string{"b", "e"}, slices.Sorted(maps.Keys(s.index.byKey)))
}

func TestAServerRefusesWhatItCannotDo(t *testing.T) {
	tenant := new(sync.Map)
	s, err := openServer(settings(t, tenant))
	require.NoError(t, err)
	_, err = openServer(settings(t, tenant))
	require.ErrorContains(t, err, "has the port 1")

	txn := putAll(t, s, "a")
	_, err = txn.put("b", []byte("large"))
	require.ErrorIs(t, err, hostabi.Limit)
	_, err = s.begin(hosttest.New(t, host.Access{}, nil), time.Millisecond)
	require.ErrorContains(t, err, timeout)

	require.NoError(t, s.Close())
	require.ErrorIs(t, txn.prepare(), hostabi.Unavailable)
	require.NoError(t, txn.Close())
}
