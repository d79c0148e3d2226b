package ftp

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/textproto"
	"os"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/internal/remote"
	"github.com/weirflow/weir/runtime/internal/tab"
)

const maxReply = 64 * units.KiB

var errNotFTP = errors.New("the reply is not FTP")

// connection is a logged-in control connection, used by one request at a time.
type connection struct {
	server server
	socket net.Conn // beneath any TLS
	wire   net.Conn
	tls    *tls.Config
	// replies reads through allowance, which is renewed for each reply.
	replies   *textproto.Reader
	allowance io.LimitedReader
	home      string
	features  map[string]bool
	buffer    []byte

	// ctx, pool and tab are those of the current request.
	ctx  context.Context
	pool *pool
	tab  *tab.Tab
	// answered is whether the server has replied during the current request.
	answered bool
	// spent is set when the connection's state is unknown, so it is not reused.
	spent  bool
	hungUp bool
	noEPSV bool
}

func connect(ctx context.Context, access *host.Access, resolver host.Resolver, to server) (*connection, error) {
	c := &connection{server: to, features: map[string]bool{}}
	var err error
	if to.tls != tlsNone {
		if c.tls, err = to.tlsConfig(); err != nil {
			return nil, err
		}
	}
	opening, cancel := remote.Within(ctx, to.connectTimeout)
	defer cancel()
	if c.socket, err = access.Dial(opening, resolver, to.host, to.port); err != nil {
		return nil, err
	}
	c.ctx = opening
	detach := context.AfterFunc(opening, c.abort)
	if err = c.logIn(); !detach() {
		err = c.lost(opening.Err())
	}
	if err != nil {
		c.abort()
		return nil, err
	}
	return c, nil
}

func (c *connection) logIn() error {
	if err := c.greet(); err != nil {
		return err
	}
	answer, err := c.send("USER", c.server.user)
	if err == nil && answer.code == codeNeedPassword {
		answer, err = c.send("PASS", c.server.password)
	}
	if err != nil {
		return err
	}
	if !answer.done() {
		return host.Errorf(hostabi.Unavailable, "%s refused the login of %q: %s", c.server.address(), c.server.user, c.quote(answer))
	}
	if c.tls != nil {
		if err := c.require("PBSZ 0", "PROT P"); err != nil {
			return err
		}
	}
	if err := c.learnFeatures(); err != nil {
		return err
	}
	if err := c.require("TYPE I"); err != nil {
		return err
	}
	c.home, err = c.workingDirectory()
	return err
}

// greet reads the server's welcome and starts TLS, before or after it.
func (c *connection) greet() error {
	c.speakOver(c.socket)
	if c.server.tls == tlsImplicit {
		c.speakOver(tls.Client(c.socket, c.tls))
	}
	welcome, err := c.receive()
	if err == nil && welcome.preliminary() {
		welcome, err = c.receive()
	}
	if err != nil {
		return err
	}
	if !welcome.done() {
		return host.Errorf(hostabi.Unavailable, "%s refused the connection: %s", c.server.address(), c.quote(welcome))
	}
	if c.server.tls == tlsExplicit {
		if err := c.require("AUTH TLS"); err != nil {
			return err
		}
		c.speakOver(tls.Client(c.socket, c.tls))
	}
	return nil
}

// speakOver starts a new reader, so nothing sent before TLS counts as sent under it.
func (c *connection) speakOver(wire net.Conn) {
	c.wire, c.allowance.R = wire, wire
	c.replies = textproto.NewReader(bufio.NewReader(&c.allowance))
}

func (c *connection) learnFeatures() error {
	answer, err := c.send("FEAT", "")
	if err != nil || !answer.done() {
		return err
	}
	for line := range strings.Lines(answer.text) {
		name, _, _ := strings.Cut(strings.ToUpper(strings.TrimSpace(line)), " ")
		if name == "MLST" || name == "MFMT" || name == "UTF8" {
			c.features[name] = true
		}
	}
	switch {
	case c.features["UTF8"] && c.server.latin1:
		_, err = c.send("OPTS", "UTF8 OFF")
	case c.features["UTF8"]:
		_, err = c.send("OPTS", "UTF8 ON")
	}
	return err
}

// require sends commands without which the server is of no use.
func (c *connection) require(commands ...string) error {
	for _, command := range commands {
		answer, err := c.send(command, "")
		if err != nil {
			return err
		}
		if !answer.done() {
			c.spent = true
			return host.Errorf(hostabi.Unavailable, "%s refused %s: %s", c.server.address(), command, c.quote(answer))
		}
	}
	return nil
}

// send gives a command's first reply. It fails only if there is none.
func (c *connection) send(verb, argument string) (reply, error) {
	if err := c.write(verb, argument); err != nil {
		return reply{}, err
	}
	return c.receive()
}

// expect is send for a command that must be carried out.
func (c *connection) expect(verb, argument string) error {
	answer, err := c.send(verb, argument)
	if err == nil && !answer.done() {
		err = c.refusal(verb, argument, answer)
	}
	return err
}

// write is the only way to the server, so that every argument passes encode.
func (c *connection) write(verb, argument string) error {
	line, err := c.server.encode(argument)
	if err != nil {
		return err
	}
	if line != "" || verb == "PASS" {
		line = " " + line
	}
	c.renewDeadline(c.wire)
	if _, err := io.WriteString(c.wire, verb+line+"\r\n"); err != nil {
		return c.lost(err)
	}
	return nil
}

func (c *connection) receive() (reply, error) {
	c.allowance.N = maxReply
	c.renewDeadline(c.wire)
	// textproto would take a greeting such as "SSH-2.0" for the first of many lines.
	if first, err := c.replies.R.Peek(1); err != nil {
		return reply{}, c.lost(err)
	} else if first[0] < '1' || first[0] > '6' {
		return reply{}, c.lost(errNotFTP)
	}
	code, text, err := c.replies.ReadResponse(0)
	answer := reply{code, c.server.decode(text)}
	switch _, malformed := errors.AsType[textproto.ProtocolError](err); {
	case c.allowance.N <= 0:
		return reply{}, c.lost(errors.New("a reply is longer than " + units.FormatSize(maxReply)))
	case malformed: // its message repeats the server's words, which may hold anything
		return reply{}, c.lost(errNotFTP)
	case err != nil:
		return reply{}, c.lost(err)
	case code == codeClosing:
		return reply{}, c.lost(errors.New(c.quote(answer)))
	}
	c.answered = true
	return answer, nil
}

func (c *connection) renewDeadline(wire net.Conn) {
	if c.server.dataTimeout > 0 {
		_ = wire.SetDeadline(time.Now().Add(c.server.dataTimeout)) // on a closed socket the next step fails
	}
}

// lost gives up the connection and explains why.
func (c *connection) lost(cause error) error {
	c.spent = true
	address := c.server.address()
	switch {
	case errors.Is(cause, os.ErrDeadlineExceeded):
		return host.Errorf(hostabi.Unavailable, "%s timed out: it was silent for %s", address, c.server.dataTimeout)
	case c.ctx.Err() != nil:
		return host.Errorf(hostabi.Unavailable, "%s timed out: %v", address, context.Cause(c.ctx))
	}
	c.hungUp = true
	if errors.Is(cause, io.EOF) {
		return host.Errorf(hostabi.Unavailable, "%s closed the connection", address)
	}
	if network, ok := errors.AsType[*net.OpError](cause); ok {
		cause = network.Err // without our own address
	}
	return host.Errorf(hostabi.Unavailable, "the connection to %s failed: %v", address, cause)
}

// abort may be called from any goroutine.
func (c *connection) abort() { _ = c.socket.Close() }

// Quit says goodbye without waiting for the answer.
func (c *connection) Quit() {
	_ = c.wire.SetDeadline(time.Now().Add(100 * time.Millisecond))
	_, _ = io.WriteString(c.wire, "QUIT\r\n")
	c.abort()
}
