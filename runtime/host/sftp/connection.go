package sftp

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"strings"
	"sync/atomic"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/internal/remote"
)

// connection is a logged-in session, used by one request at a time.
type connection struct {
	server  server
	socket  net.Conn
	files   *sftp.Client
	answers *answers
	// ended is set once the connection is of no more use, and cause may say why.
	ended atomic.Bool
	cause atomic.Pointer[error]
}

var errSilent = errors.New("it has been silent for longer than the data timeout")

func connect(ctx context.Context, access *host.Access, resolver host.Resolver, to server) (*connection, error) {
	config, err := to.configure(access)
	if err != nil {
		return nil, err
	}
	opening, cancel := remote.Within(ctx, to.connectTimeout)
	defer cancel()
	c := &connection{server: to}
	if c.socket, err = access.Dial(opening, resolver, to.host, to.port); err != nil {
		return nil, err
	}
	detach := context.AfterFunc(opening, c.Quit)
	if err = c.logIn(config); !detach() {
		err = errors.New("the connection timeout has passed")
	}
	if err != nil {
		c.Quit()
		reason := strings.TrimPrefix(err.Error(), "ssh: handshake failed: ")
		if strings.Contains(reason, "unable to authenticate") {
			return nil, host.Errorf(hostabi.Unavailable, "%s refused the login of %q", to.address(), to.user)
		}
		return nil, host.Errorf(hostabi.Unavailable, "cannot log in to %s: %.400s", to.address(), reason)
	}
	return c, nil
}

func (c *connection) logIn(config *ssh.ClientConfig) error {
	transport, channels, requests, err := ssh.NewClientConn(c.socket, c.server.address(), config)
	if err != nil {
		return err
	}
	channel, notices, err := ssh.NewClient(transport, channels, requests).OpenChannel("session", nil)
	if err != nil {
		return err
	}
	go ssh.DiscardRequests(notices)
	if granted, err := channel.SendRequest("subsystem", true, ssh.Marshal(struct{ Name string }{"sftp"})); err != nil || !granted {
		return errors.Join(errors.New("it does not offer SFTP"), err)
	}
	c.answers = &answers{from: channel}
	if c.files, err = sftp.NewClientPipe(c.answers, channel, sftp.UseConcurrentWrites(true)); err != nil {
		return err
	}
	go func() { c.end(c.files.Wait()) }()
	return nil
}

// Quit implements what remote.Idle asks for.
func (c *connection) Quit() { c.end(net.ErrClosed) }

func (c *connection) end(cause error) {
	c.cause.CompareAndSwap(nil, &cause)
	c.ended.Store(true)
	_ = c.socket.Close()
}

// lend runs work, and then keeps the connection if it is sound.
func (c *connection) lend(ctx context.Context, idle *pool, work func() error) error {
	detach := context.AfterFunc(ctx, c.Quit)
	c.answers.begin(c.server.dataTimeout, func() { c.end(errSilent) })
	returned := false // the engine may end work by a panic, in mid-transfer
	defer func() {
		if c.answers.finish(); detach() && returned && !c.ended.Load() {
			idle.Put(c.server, c)
		} else {
			c.Quit()
		}
	}()
	err := work()
	returned = true
	return err
}

// explain gives an error about a path its code.
func (c *connection) explain(path string, err error) error {
	address := c.server.address()
	_, hasCode := errors.AsType[*hostabi.Error](err)
	status, isStatus := errors.AsType[*sftp.StatusError](err)
	_, isPathError := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil || hasCode:
		return err
	case errors.Is(err, fs.ErrNotExist):
		return host.Errorf(hostabi.NotFound, "%s has no %q", address, path)
	case errors.Is(err, fs.ErrPermission):
		return host.Errorf(hostabi.Denied, "%s denies %q access to %q", address, c.server.user, path)
	case isStatus:
		return host.Errorf(hostabi.Failed, "%s refused that for %q: %.200s", address, path, status.Error())
	case isPathError && !errors.Is(err, sftp.ErrSSHFxConnectionLost) && !errors.Is(err, io.EOF) && !c.ended.Load():
		return host.Errorf(hostabi.Failed, "%s: %.300s", address, err.Error())
	}
	c.end(err)
	if c.answers.overran() {
		return host.Errorf(hostabi.Limit, "the listing of %q has more than %d entries or %d MiB", path, maxEntries, maxListing>>20)
	}
	return host.Errorf(hostabi.Unavailable, "the connection to %s was lost: %.200v", address, *c.cause.Load())
}
