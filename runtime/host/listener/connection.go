package listener

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/hostabi"
)

// timePerByte is the slowest that a body may move, on top of the time-out.
const timePerByte = time.Millisecond

// The values of restsSince that are not times.
const (
	busy    = 0
	evicted = -1
)

type connection struct {
	// Conn is the socket, or TLS over it.
	net.Conn
	socket net.Conn
	server *server
	// restsSince is when it began to wait for a request, in Unix nanoseconds.
	restsSince atomic.Int64

	// The rest belongs to the connection's goroutine.
	due   time.Time
	timer *time.Timer
	// unread is set if the client may still be sending.
	unread bool
	// peer is what describe says of both ends, once it is known.
	peer hostabi.Fields
}

func (c *connection) rest() {
	if c.restsSince.CompareAndSwap(busy, time.Now().UnixNano()); c.server.isStopping() {
		c.evict()
	}
}

// evict closes the connection unless a request is under way on it.
func (c *connection) evict() bool {
	since := c.restsSince.Load()
	if since <= busy || !c.restsSince.CompareAndSwap(since, evicted) {
		return false
	}
	_ = c.socket.Close()
	return true
}

func (c *connection) startPacing() { c.due = time.Now().Add(c.server.patience) }

// deadline allows neither a long pause nor a trickle.
func (c *connection) deadline(moved int) time.Time {
	c.due = c.due.Add(time.Duration(moved) * timePerByte)
	if pause := time.Now().Add(c.server.patience); pause.Before(c.due) {
		c.due = pause
	}
	return c.due
}

func (c *connection) Write(data []byte) (int, error) {
	if c.restsSince.Load() != busy { // it is "100 Continue"
		c.startPacing()
	}
	if err := c.SetWriteDeadline(c.deadline(len(data))); err != nil {
		return 0, err
	}
	return c.Conn.Write(data)
}

// Close lets a client that is still sending read its answer, which a reset would destroy.
func (c *connection) Close() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok && c.unread && half.CloseWrite() == nil && c.SetReadDeadline(time.Now().Add(grace)) == nil {
		_, _ = io.Copy(io.Discard, c.socket)
	}
	return c.Conn.Close()
}

// describePeer gives the addresses, and the names in any certificate of the client's.
func (c *connection) describePeer() hostabi.Fields {
	if c.peer != nil {
		return c.peer
	}
	remote, local := c.RemoteAddr().(*net.TCPAddr), c.LocalAddr().(*net.TCPAddr)
	secured, isTLS := c.Conn.(*tls.Conn)
	var names hostabi.Fields
	if isTLS {
		if chain := secured.ConnectionState().PeerCertificates; len(chain) > 0 {
			names = namesIn(chain[0])
		}
	}
	c.peer = c.peer.Text(remote.IP.String()).Text(local.IP.String()).Text(strconv.Itoa(local.Port)).Bool(isTLS).Bytes(names)
	return c.peer
}

func namesIn(certificate *x509.Certificate) (names hostabi.Fields) {
	names = names.Text(distinguishedName(certificate.RawSubject)).Text(distinguishedName(certificate.RawIssuer))
	for _, name := range certificate.DNSNames {
		names = names.Text("dNSName").Text(name)
	}
	for _, name := range certificate.EmailAddresses {
		names = names.Text("rfc822Name").Text(name)
	}
	for _, name := range certificate.IPAddresses {
		names = names.Text("iPAddress").Text(name.String())
	}
	for _, name := range certificate.URIs {
		names = names.Text("uniformResourceIdentifier").Text(name.String())
	}
	return names
}

// distinguishedName has NiFi's order and spaces, which flows' patterns rely on.
func distinguishedName(raw []byte) string {
	var sequence pkix.RDNSequence
	_, _ = asn1.Unmarshal(raw, &sequence) // the certificate has been parsed and verified
	var parts []string
	for _, part := range slices.Backward(sequence) {
		parts = append(parts, pkix.RDNSequence{part}.String())
	}
	return strings.Join(parts, ", ")
}
