package ftp

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"
	"regexp"
	"strconv"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/internal/remote"
)

// No server picks a data port below this; other services listen there.
const lowestDataPort = 1024

var (
	extendedPassiveReply = regexp.MustCompile(`\(\D{3}(\d{1,5})\D\)`)
	passiveReply         = regexp.MustCompile(`(?:\d{1,3}, ?){4}(\d{1,3}), ?(\d{1,3})`)
)

// channel is a data connection. Each read and write has the data timeout.
type channel struct {
	control *connection
	wire    net.Conn
}

func (d *channel) Read(into []byte) (int, error) {
	d.control.renewDeadline(d.wire)
	n, err := d.wire.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = d.control.lost(err)
	}
	return n, err
}

func (d *channel) Write(data []byte) (int, error) {
	d.control.renewDeadline(d.wire)
	n, err := d.wire.Write(data)
	if err != nil {
		err = d.control.lost(err)
	}
	return n, err
}

// finish ends an upload and waits for the server to close its side. Closing
// with TLS tickets unread would reset the connection and cost the file its end.
func (d *channel) finish() {
	if half, ok := d.wire.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		d.control.renewDeadline(d.wire)
		_, _ = io.Copy(io.Discard, d.wire) // the reply says how the upload went
	}
}

// transfer runs a command that moves data. It succeeds only if move does and
// the server then confirms it, and gives that last reply or the refusal.
func (c *connection) transfer(verb, argument string, move func(*channel) error) (reply, error) {
	socket, err := c.openData()
	if err != nil {
		return reply{}, err
	}
	// Until the data has moved, closing resets the connection, so that the
	// server cannot take the end of a cut upload for the end of the file.
	_ = socket.SetLinger(0)
	defer socket.Close()
	defer context.AfterFunc(c.ctx, func() { _ = socket.Close() })()

	if err := c.write(verb, argument); err != nil {
		return reply{}, err
	}
	data := &channel{c, socket}
	secured := make(chan error, 1)
	if c.tls == nil {
		secured <- nil
	} else {
		// Some servers shake hands before their first reply, and some after it.
		wire := tls.Client(socket, c.tls)
		data.wire = wire
		c.renewDeadline(wire)
		go func() { secured <- wire.Handshake() }()
	}
	answer, err := c.receive()
	if err != nil {
		return answer, err
	}
	if !answer.preliminary() {
		return answer, c.refusal(verb, argument, answer)
	}
	if err = <-secured; err != nil {
		return reply{}, c.lost(err)
	}
	if err = move(data); err != nil {
		c.spent = true
		_ = socket.Close()
		return reply{}, c.explain(verb, argument, err)
	}
	_ = socket.SetLinger(-1)
	_ = data.wire.Close()
	if answer, err = c.receive(); err == nil && !answer.done() {
		err = c.refusal(verb, argument, answer)
	}
	return answer, err
}

// explain prefers the server's reason, such as a full disk, to the bare fact
// that it dropped the data connection.
func (c *connection) explain(verb, argument string, cause error) error {
	if c.hungUp {
		if answer, err := c.receive(); err == nil && !answer.done() {
			return c.refusal(verb, argument, answer)
		}
	}
	return cause
}

// openData connects to the port that the server names, but always at the
// control connection's address: only that one was checked against the grants.
func (c *connection) openData() (*net.TCPConn, error) {
	port, err := c.passivePort()
	if err != nil {
		return nil, err
	}
	if port < lowestDataPort || port > 1<<16-1 {
		c.spent = true
		return nil, host.Errorf(hostabi.Unavailable, "%s named no data port from %d to 65535", c.server.address(), lowestDataPort)
	}
	ctx, cancel := remote.Within(c.ctx, c.server.connectTimeout)
	defer cancel()
	address := c.socket.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", netip.AddrPortFrom(address, uint16(port)).String())
	if err != nil {
		c.spent = true
		return nil, host.Errorf(hostabi.Unavailable, "cannot open a data connection to %s: %v", c.server.host, err)
	}
	return socket.(*net.TCPConn), nil
}

// passivePort gives 0 if the reply names no port.
func (c *connection) passivePort() (int, error) {
	if !c.noEPSV {
		answer, err := c.send("EPSV", "")
		if err != nil {
			return 0, err
		}
		if match := extendedPassiveReply.FindStringSubmatch(answer.text); answer.done() && match != nil {
			return number(match[1]), nil
		}
		c.noEPSV = true
	}
	answer, err := c.send("PASV", "")
	if err != nil {
		return 0, err
	}
	if !answer.done() {
		c.spent = true
		return 0, host.Errorf(hostabi.Unavailable, "%s refused passive mode: %s", c.server.address(), c.quote(answer))
	}
	if match := passiveReply.FindStringSubmatch(answer.text); match != nil {
		return number(match[1])<<8 + number(match[2]), nil
	}
	return 0, nil
}

// number reads digits that a pattern has matched.
func number(digits string) int {
	value, _ := strconv.Atoi(digits)
	return value
}
