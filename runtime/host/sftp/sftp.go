// Package sftp offers SFTP to any guest that has a socket grant. Its operations
// are those of package ftp, as docs/ftp.md describes them, but for raw commands.
package sftp

import (
	"context"
	"io"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/internal/remote"
)

// transferBytes is about what a connection buffers: SSH's window, and the requests in flight.
const transferBytes = 5 << 20

// Operations returns the sftp.* operations. A nil resolver is the system's.
func Operations(resolver host.Resolver) host.Operations {
	operation := func(serve func(*request) error) host.Operation {
		return func(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
			to, err := readServer(arguments.Bytes())
			if err != nil {
				return nil, err
			}
			r := request{call: call, resolver: resolver, server: to, path: arguments.Text(), arguments: arguments, answer: answer}
			err = serve(&r)
			return r.answer, err
		}
	}
	return host.Operations{
		"sftp.list":     operation((*request).list),
		"sftp.stat":     operation((*request).stat),
		"sftp.retrieve": operation((*request).retrieve),
		"sftp.store":    operation((*request).store),
		"sftp.rename":   operation((*request).rename),
		"sftp.delete":   operation((*request).remove),
		"sftp.mkdir":    operation((*request).makeDirectory),
		"sftp.chmod":    operation((*request).setMode),
		"sftp.touch":    operation((*request).setModified),
	}
}

// request is one operation in progress.
type request struct {
	call      host.Call
	resolver  host.Resolver
	server    server
	path      string
	arguments *hostabi.FieldReader
	answer    hostabi.Fields
}

// list ignores whether hidden files were asked for, since SFTP always has them.
func (r *request) list() error {
	r.arguments.Bool()
	return r.look(func(c *connection) (err error) {
		r.answer, err = c.list(r.answer, r.path)
		return err
	})
}

func (r *request) stat() error {
	return r.look(func(c *connection) error {
		info, err := c.files.Stat(r.path)
		if err == nil {
			r.answer = r.answer.Text(kindOf(info)).Int(info.Size()).Int(info.ModTime().UnixMilli())
		}
		return err
	})
}

func (r *request) retrieve() error {
	file := r.arguments.Handle()
	return r.look(func(c *connection) error {
		checksum, err := c.retrieve(r.path, r.call.Writer(file))
		r.answer = r.answer.Int(int64(checksum))
		return err
	})
}

func (r *request) store() error {
	file, replace := r.arguments.Handle(), r.arguments.Bool()
	partial := false
	err := r.change(func(c *connection) (err error) {
		partial, err = c.store(r.path, r.call.Content(file), replace)
		return err
	})
	if partial {
		// A reader could take the stump for the whole file. If the server
		// cannot be reached, the first error already says so.
		_ = r.remove()
	}
	return err
}

func (r *request) rename() error {
	to, replace := r.arguments.Text(), r.arguments.Bool()
	return r.change(func(c *connection) error { return c.rename(r.path, to, replace) })
}

func (r *request) remove() error {
	return r.change(func(c *connection) error { return c.remove(r.path) })
}

func (r *request) makeDirectory() error {
	return r.change(func(c *connection) error { return c.files.MkdirAll(r.path) })
}

func (r *request) setMode() error {
	mode := r.arguments.Int()
	if mode < 0 || mode > 0o7777 {
		return host.Errorf(hostabi.Invalid, "%o is not a file mode", mode)
	}
	return r.change(func(c *connection) error { return c.setMode(r.path, mode) })
}

func (r *request) setModified() error {
	modified := time.UnixMilli(r.arguments.Int())
	return r.change(func(c *connection) error { return c.files.Chtimes(r.path, modified, modified) })
}

// change is look for work that alters the server.
func (r *request) change(work func(*connection) error) error {
	r.call.BeforeEffect()
	return r.look(work)
}

type pool = remote.Idle[server, *connection]

type poolKey struct{}

// look runs work on one of the component's connections.
func (r *request) look(work func(*connection) error) error {
	if err := r.arguments.Err(); err != nil {
		return err
	}
	if err := checkPath(r.path); err != nil {
		return err
	}
	component := r.call.Component()
	if err := component.Access().CheckSocket(r.server.host, r.server.port); err != nil {
		return err
	}
	resource, err := component.Resource(poolKey{}, func() (io.Closer, error) { return new(pool), nil })
	if err != nil {
		return err
	}
	idle := resource.(*pool)
	r.call.Use(transferBytes)
	defer r.call.Use(-transferBytes)
	return r.call.Wait(func(ctx context.Context) (err error) {
		c, found := idle.Take(r.server)
		if !found || c.ended.Load() {
			if c, err = connect(ctx, component.Access(), r.resolver, r.server); err != nil {
				return err
			}
		}
		return c.lend(ctx, idle, func() error { return c.explain(r.path, work(c)) })
	})
}
