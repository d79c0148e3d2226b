package host_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
)

// machine lays out two tenants' homes, the store and a directory outside.
func machine(t *testing.T) (top string, policy host.Policy) {
	top = t.TempDir()
	for _, directory := range []string{"tenants/a/in", "tenants/a/inbox", "tenants/a/cache", "tenants/b", "store", "shared", "private"} {
		require.NoError(t, os.MkdirAll(filepath.Join(top, directory), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(top, directory, "f"), []byte(directory), 0o600))
	}
	for name, target := range map[string]string{
		"to-private": "../../../private", "to-store": filepath.Join(top, "store"), "to-inbox": "../inbox",
		"to-shared": "../../../shared", "broken": "../../../store/new", "self": ".",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(top, "tenants/a/in", name)))
	}
	return top, host.Policy{
		Home:      filepath.Join(top, "tenants/a"),
		Grants:    flow.Grants{Files: []string{filepath.Join(top, "shared")}},
		Forbidden: []string{filepath.Join(top, "store"), filepath.Join(top, "tenants"), filepath.Join(top, "tenants/a/cache")},
	}
}

func read(access host.Access, path string) (string, error) {
	file, err := access.OpenFile(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	return string(content), err
}

func TestFilesNeedBothGrants(t *testing.T) {
	top, policy := machine(t)
	for _, c := range []struct {
		grant, path string
		operator    bool
		want        string // the content, or "" for denied
	}{
		{grant: "in", path: "in/f", want: "tenants/a/in"},
		{grant: "in/f", path: "in/f", want: "tenants/a/in"},
		{grant: "in", path: "in/self/f", want: "tenants/a/in"},
		{grant: "in", path: "inbox/f"},
		{grant: "in", path: "in/../inbox/f"},
		{grant: "in", path: "in/to-inbox/f"},
		{grant: "in/f", path: "in/other"},
		{grant: ".", path: "in/to-inbox/f", want: "tenants/a/inbox"},
		{grant: ".", path: "cache/f"},
		{grant: top, path: "in/to-shared/f", want: "shared"},
		{grant: top, path: "in/to-private/f"},
		{grant: "in/to-private", path: "in/to-private/f"},
		{grant: top, path: "../b/f"},
		{grant: top, path: "in/to-private/f", operator: true, want: "private"},
		{grant: "in", path: "in/to-private/f", operator: true},
		{grant: top, path: "in/to-store/f", operator: true},
		{grant: top, path: "../b/f", operator: true},
	} {
		policy.Operator = c.operator
		content, err := read(host.Access{Policy: policy, Grants: flow.Grants{Files: []string{c.grant}}}, c.path)
		if assert.Equal(t, c.want, content, "%+v", c); c.want == "" {
			assert.ErrorIs(t, err, hostabi.Denied, "%+v", c)
		}
	}
	_, err := read(host.Access{Policy: policy}, "in/f")
	assert.ErrorIs(t, err, hostabi.Denied, "without any grant")
}

func TestMakeDirectory(t *testing.T) {
	top, policy := machine(t)
	access := host.Access{Policy: policy, Grants: flow.Grants{Files: []string{"new/out", "in"}}}
	_, err := access.OpenDirectory("new/out")
	require.ErrorIs(t, err, hostabi.NotFound)
	require.NotContains(t, err.Error(), top)

	directory, err := access.MakeDirectory("new/out/x/y", 0o700)
	require.NoError(t, err)
	require.NoError(t, directory.Close())
	require.DirExists(t, filepath.Join(policy.Home, "new/out/x/y"))

	for _, path := range []string{"new/other", "in/broken", "in/broken/x", "in/to-private/x"} {
		_, err = access.MakeDirectory(path, 0o700)
		require.ErrorIs(t, err, hostabi.Denied, path)
	}
	require.NoDirExists(t, filepath.Join(top, "store/new"))
}

func TestOpeningAPipeDoesNotBlock(t *testing.T) {
	home := t.TempDir()
	require.NoError(t, syscall.Mkfifo(filepath.Join(home, "pipe"), 0o600))
	access := host.Access{Policy: host.Policy{Home: home}, Grants: flow.Grants{Files: []string{"."}}}
	_, err := read(access, "pipe")
	require.ErrorContains(t, err, "not a regular file")
	_, err = access.OpenDirectory("pipe")
	require.Error(t, err)
}

func TestAFlowGrantsNoMoreThanItsTenantHas(t *testing.T) {
	top, policy := machine(t)
	policy.Grants.Sockets = []string{"*.example.com:21", "192.0.2.0/24:5000-5100"}
	policy.Grants.HTTP = []string{"api.example.com:*"}
	require.NoError(t, policy.Check(flow.Grants{
		Files:   []string{".", "not/yet", filepath.Join(top, "shared/f")},
		Sockets: []string{"FTP.example.com:21", "*.eu.example.com:21", "192.0.2.128/25:5000-5001", "192.0.2.7:5100"},
		HTTP:    []string{"api.example.com:443"},
	}))
	for _, excess := range []flow.Grants{
		{Files: []string{".."}}, {Files: []string{"in/to-private"}}, {Files: []string{"cache"}},
		{Sockets: []string{"*:21"}}, {Sockets: []string{"example.com:21"}}, {Sockets: []string{"badexample.com:21"}},
		{Sockets: []string{"ftp.example.com:*"}}, {Sockets: []string{"192.0.2.0/23:5000"}},
		{Sockets: []string{"api.example.com:443"}}, {HTTP: []string{"ftp.example.com:21"}},
	} {
		assert.ErrorIs(t, policy.Check(excess), hostabi.Denied, "%+v", excess)
	}
	policy.Operator = true
	require.NoError(t, policy.Check(flow.Grants{Files: []string{top}, Sockets: []string{"*:*", "[2001:db8::1]:21"}}))
	for _, malformed := range []string{"example.com", ":21", "a*.example.com:21", "example.com:0", "example.com:9-1", "example.com:ftp"} {
		assert.ErrorIs(t, policy.Check(flow.Grants{Sockets: []string{malformed}}), hostabi.Invalid, malformed)
	}
}

type hosts map[string]string

func (h hosts) LookupNetIP(_ context.Context, _, name string) ([]netip.Addr, error) {
	if address, known := h[name]; known {
		return []netip.Addr{netip.MustParseAddr(address)}, nil
	}
	return nil, errors.New("no such host")
}

func TestAWildcardReachesOnlyPublicAddresses(t *testing.T) {
	resolver := hosts{"public.test": "192.0.2.1", "inner.test": "127.0.0.1", "mapped.test": "::ffff:127.0.0.1"}
	resolve := func(name string, tenantHas ...string) error {
		access := host.Access{Policy: host.Policy{Grants: flow.Grants{Sockets: tenantHas}}, Grants: flow.Grants{Sockets: []string{"*:21"}}}
		_, err := access.Resolve(t.Context(), resolver, name, 21)
		return err
	}
	assert.NoError(t, resolve("public.test", "*.test:21"))
	assert.NoError(t, resolve("inner.test", "inner.test:21"))
	assert.NoError(t, resolve("inner.test", "*:21", "127.0.0.0/8:21"))
	assert.ErrorIs(t, resolve("public.test"), hostabi.Denied)
	assert.ErrorIs(t, resolve("public.test", "public.test:22"), hostabi.Denied)
	for _, name := range []string{"inner.test", "mapped.test", "127.0.0.1"} {
		assert.ErrorIs(t, resolve(name, "*:*"), hostabi.Denied, name)
	}
	assert.ErrorIs(t, resolve("unknown.test", "*:*"), hostabi.Unavailable)
	assert.ErrorIs(t, resolve("*", "*:*"), hostabi.Invalid)
}

func TestDial(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	port, resolver := listener.Addr().(*net.TCPAddr).Port, hosts{"mock.test": "127.0.0.1"}

	access := host.Access{Policy: host.Policy{Operator: true}}
	_, err = access.Dial(t.Context(), resolver, "mock.test", port)
	require.ErrorIs(t, err, hostabi.Denied)

	access.Grants.Sockets = []string{"mock.test:*"}
	connection, err := access.Dial(t.Context(), resolver, "mock.test", port)
	require.NoError(t, err)
	require.NoError(t, connection.Close())
}
