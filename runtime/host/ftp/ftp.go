// Package ftp offers FTP and FTPS to any guest that has a socket grant.
// docs/ftp.md lists the operations, and says why the client stands on
// net/textproto and not on an FTP library.
package ftp

import (
	"context"
	"io"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
)

// Operations returns the ftp.* operations. Every host name goes to the
// resolver; nil is the system's.
func Operations(resolver host.Resolver) host.Operations {
	operation := func(serve func(*request) error) host.Operation {
		return func(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
			to, err := readServer(arguments.Bytes())
			if err != nil {
				return nil, err
			}
			r := request{call: call, resolver: resolver, server: to, arguments: arguments, answer: answer}
			err = serve(&r)
			return r.answer, err
		}
	}
	return host.Operations{
		"ftp.list":     operation((*request).list),
		"ftp.stat":     operation((*request).stat),
		"ftp.retrieve": operation((*request).retrieve),
		"ftp.store":    operation((*request).store),
		"ftp.rename":   operation((*request).rename),
		"ftp.delete":   operation((*request).remove),
		"ftp.mkdir":    operation((*request).makeDirectory),
		"ftp.chmod":    operation((*request).setMode),
		"ftp.touch":    operation((*request).setModified),
		"ftp.command":  operation((*request).runCommands),
	}
}

// request is one operation in progress.
type request struct {
	call      host.Call
	resolver  host.Resolver
	server    server
	arguments *hostabi.FieldReader
	answer    hostabi.Fields
	// invalid is the first argument that cannot be sent to a server.
	invalid error
}

func (r *request) list() error {
	directory, hidden := r.text(), r.arguments.Bool()
	return r.look(func(c *connection) error {
		resolved, entries, err := c.list(c.absolute(directory), hidden)
		if err != nil {
			return err
		}
		r.answer = r.answer.Text(resolved)
		var line hostabi.Fields
		for _, e := range entries {
			line = line[:0].Text(e.name).Text(e.kind).Int(e.size).Int(e.modified).Text(e.permissions).Text(e.owner).Text(e.group)
			r.answer = r.answer.Bytes(line)
		}
		return nil
	})
}

func (r *request) stat() error {
	path := r.text()
	return r.look(func(c *connection) error {
		e, err := c.stat(c.absolute(path))
		if err == nil {
			r.answer = r.answer.Text(e.kind).Int(e.size).Int(e.modified)
		}
		return err
	})
}

func (r *request) retrieve() error {
	path, file := r.text(), r.arguments.Handle()
	return r.look(func(c *connection) error {
		checksum, err := c.retrieve(c.absolute(path), r.call.Writer(file))
		r.answer = r.answer.Int(int64(checksum))
		return err
	})
}

func (r *request) store() error {
	path, file, replace, commands := r.text(), r.arguments.Handle(), r.arguments.Bool(), r.commands()
	partial := false
	err := r.change(func(c *connection) error {
		return c.claim(c.absolute(path), replace, func(target string) (err error) {
			partial, err = c.store(target, r.call.Content(file), commands)
			return err
		})
	})
	if partial {
		// A reader could take the stump for the whole file. If the server
		// cannot be reached, the first error already says so.
		_ = r.change(func(c *connection) error { return c.remove(c.absolute(path)) })
	}
	return err
}

func (r *request) rename() error {
	from, to, replace := r.text(), r.text(), r.arguments.Bool()
	return r.change(func(c *connection) error {
		return c.claim(c.absolute(to), replace, func(target string) error {
			return c.rename(c.absolute(from), target, replace)
		})
	})
}

func (r *request) remove() error {
	path := r.text()
	return r.change(func(c *connection) error { return c.remove(c.absolute(path)) })
}

func (r *request) makeDirectory() error {
	path := r.text()
	return r.change(func(c *connection) error { return c.makeDirectory(c.absolute(path)) })
}

func (r *request) setMode() error {
	path, mode := r.text(), r.arguments.Int()
	if mode < 0 || mode > 0o7777 {
		return host.Errorf(hostabi.Invalid, "%o is not a file mode", mode)
	}
	return r.change(func(c *connection) error { return c.setMode(c.absolute(path), mode) })
}

func (r *request) setModified() error {
	path, modified := r.text(), time.UnixMilli(r.arguments.Int())
	return r.change(func(c *connection) error { return c.setModified(c.absolute(path), modified) })
}

func (r *request) runCommands() error {
	directory, commands := r.text(), r.commands()
	return r.change(func(c *connection) error {
		replies, err := c.runCommands(c.absolute(directory), commands)
		for _, answer := range replies {
			r.answer = r.answer.Int(int64(answer.code)).Text(answer.text)
		}
		return err
	})
}

// text reads an argument that will be part of a command.
func (r *request) text() string {
	text := r.arguments.Text()
	if r.invalid == nil {
		_, r.invalid = r.server.encode(text)
	}
	return text
}

// commands reads the remaining arguments as raw commands.
func (r *request) commands() []string {
	var commands []string
	for r.arguments.More() {
		commands = append(commands, r.text())
	}
	if r.invalid == nil {
		r.invalid = checkCommands(commands)
	}
	return commands
}

// change is look for work that alters the server.
func (r *request) change(work func(*connection) error) error {
	r.call.BeforeEffect()
	return r.look(work)
}

// look runs work on one of the component's connections.
func (r *request) look(work func(*connection) error) error {
	if err := r.arguments.Err(); err != nil {
		return err
	}
	if r.invalid != nil {
		return r.invalid
	}
	component := r.call.Component()
	if err := component.Access().CheckSocket(r.server.host, r.server.port); err != nil {
		return err
	}
	connections, err := component.Resource(poolKey{}, func() (io.Closer, error) { return newPool(), nil })
	if err != nil {
		return err
	}
	listings := tab.Tab{Payer: r.call}
	defer listings.Close()
	charged := func(c *connection) error {
		c.tab = &listings
		return work(c)
	}
	return r.call.Wait(func(ctx context.Context) error {
		return connections.(*pool).use(ctx, r.server, charged, func() (*connection, error) {
			return connect(ctx, component.Access(), r.resolver, r.server)
		})
	})
}
