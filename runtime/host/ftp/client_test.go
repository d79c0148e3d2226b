package ftp

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
	"github.com/weirflow/weir/runtime/host/hosttest"
)

// client calls the operations as a guest would.
type client struct {
	*hosttest.Call
	t       *testing.T
	options hostabi.Fields
}

func newClient(t *testing.T, server *ftptest.Server, options ...any) *client {
	t.Helper()
	access := host.Access{Policy: host.Policy{Operator: true}, Grants: flow.Grants{Sockets: []string{"*.invalid:*"}}}
	login := []any{"host", ftptest.Host, "port", server.Port, "user", ftptest.User, "password", ftptest.Password}
	return &client{hosttest.New(t, access, Operations(&ftptest.Resolver{})), t, hosttest.Fields(append(login, options...)...)}
}

func start(t *testing.T, options ...any) (*ftptest.Server, *client) {
	t.Helper()
	server := ftptest.Start(t, ftptest.Options{})
	return server, newClient(t, server, options...)
}

func (c *client) ask(operation string, arguments ...any) (*hostabi.FieldReader, error) {
	return c.Run("ftp."+operation, append([]any{c.options}, arguments...)...)
}

func (c *client) do(operation string, arguments ...any) error {
	_, err := c.ask(operation, arguments...)
	return err
}

func (c *client) put(path, content string) error { return c.do("store", path, c.Add(content), false) }

func (c *client) get(path string) (string, error) {
	file := c.Add("")
	err := c.do("retrieve", path, file)
	return c.Written(file), err
}

func (c *client) list(directory string, hidden bool) []entry {
	c.t.Helper()
	answer, err := c.ask("list", directory, hidden)
	require.NoError(c.t, err)
	var entries []entry
	for answer.Text(); answer.More(); {
		f := hostabi.ReadFields(answer.Bytes())
		entries = append(entries, entry{f.Text(), f.Text(), f.Int(), f.Int(), f.Text(), f.Text(), f.Text()})
	}
	return entries
}

// on answers one verb in the test's own way.
func on(server *ftptest.Server, verb string, answer func(session *ftptest.Session, argument string)) {
	server.Intercept(func(session *ftptest.Session, got, argument string) bool {
		if got == verb {
			answer(session, argument)
		}
		return got == verb
	})
}
