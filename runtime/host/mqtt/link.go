package mqtt

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"golang.org/x/net/websocket"

	"github.com/weirflow/weir/runtime/host/messaging"
)

// mostPacketBytes bounds what a broker may send.
const mostPacketBytes = 64 << 20

// link is one connection. One goroutine reads from it, and any may write.
type link struct {
	*client
	broker  string
	version byte
	// socket lies beneath any TLS and WebSocket.
	socket    net.Conn
	in        *bufio.Reader
	welcome   *packets.Connack
	keepAlive time.Duration

	mu  sync.Mutex
	out *bufio.Writer

	closed  chan struct{}
	closing sync.Once
}

// connect gives a link to the first broker that accepts the client.
func (c *client) connect(ctx context.Context) (l *link, err error) {
	for _, b := range c.brokers {
		for _, version := range c.versions {
			if l, err = c.connectTo(ctx, b, version); err == nil {
				return l, nil
			} else if !errors.Is(err, errVersion) {
				break
			}
		}
	}
	return nil, err
}

func (c *client) connectTo(ctx context.Context, b broker, version byte) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	socket, err := messaging.Dial(ctx, c.component, c.component.Access(), c.resolver, b.endpoint)
	if err != nil {
		return nil, err
	}
	l := &link{client: c, broker: b.uri.String(), version: version, socket: socket, closed: make(chan struct{})}
	defer context.AfterFunc(ctx, l.drop)()
	if err := l.greet(b); err != nil {
		l.drop()
		return nil, cmp.Or(ctx.Err(), err)
	}
	if l.keepAlive > 0 {
		go l.ping()
	}
	return l, nil
}

func (l *link) greet(b broker) error {
	stream := l.socket
	if scheme := b.uri.Scheme; scheme == "ssl" || scheme == "mqtts" || scheme == "wss" {
		config := l.tls.Clone()
		config.ServerName = b.uri.Hostname()
		stream = tls.Client(stream, config)
	}
	if strings.HasPrefix(b.uri.Scheme, "ws") {
		_ = l.socket.SetDeadline(time.Now().Add(l.timeout))
		bounded := &boundedHandshake{Conn: stream, left: 64 << 10}
		framed, err := websocket.NewClient(&websocket.Config{Location: b.uri, Origin: b.uri, Protocol: []string{"mqtt"}, Version: websocket.ProtocolVersionHybi13}, bounded)
		if err != nil {
			return err
		}
		bounded.done, framed.PayloadType, stream = true, websocket.BinaryFrame, framed
	}
	l.in, l.out = bufio.NewReaderSize(stream, 64<<10), bufio.NewWriterSize(stream, 64<<10)
	hello := l.hello
	if hello.ProtocolName, hello.ProtocolVersion = "MQTT", l.version; l.version == 3 {
		hello.ProtocolName = "MQIsdp"
	}
	if err := l.write(&hello); err != nil {
		return err
	}
	reply, err := l.read()
	if err != nil {
		return err
	}
	if l.welcome, _ = reply.(*packets.Connack); l.welcome == nil {
		return errors.New("the server does not speak MQTT")
	} else if l.welcome.ReasonCode != 0 {
		return fmt.Errorf("connection refused: %s", l.welcome.Reason())
	}
	l.keepAlive = time.Duration(*cmp.Or(l.welcome.Properties.ServerKeepAlive, &hello.KeepAlive)) * time.Second
	return nil
}

// boundedHandshake limits the HTTP reply that precedes a WebSocket.
type boundedHandshake struct {
	net.Conn
	left int
	done bool
}

func (b *boundedHandshake) Read(into []byte) (int, error) {
	n, err := b.Conn.Read(into)
	if b.done {
		return n, err
	} else if b.left -= n; b.left < 0 {
		return 0, errors.New("the server's HTTP header is larger than 64 KiB")
	}
	return n, err
}

// ping goes on while nothing is read, so that back pressure does not cost the connection.
func (l *link) ping() {
	ticker := time.NewTicker(l.keepAlive * 3 / 4)
	defer ticker.Stop()
	for {
		select {
		case <-l.closed:
			return
		case <-ticker.C:
			_ = l.write(&packets.Pingreq{}) // the reader learns of a failure
		}
	}
}

// write drops the link if it fails.
func (l *link) write(all ...packets.Packet) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := 0; i < len(all) && err == nil; i++ {
		if i%64 == 0 {
			_ = l.socket.SetWriteDeadline(time.Now().Add(l.timeout))
		}
		if l.version == 5 {
			_, err = all[i].WriteTo(l.out)
		} else {
			err = writeVersion3(l.out, all[i])
		}
	}
	if err = cmp.Or(err, l.out.Flush()); err != nil {
		l.drop()
	}
	return err
}

// read gives the next packet. The broker answers pings, so a long silence is a failure.
func (l *link) read() (packet packets.Packet, err error) {
	var deadline time.Time
	if l.keepAlive > 0 {
		deadline = time.Now().Add(l.keepAlive + l.timeout)
	}
	_ = l.socket.SetReadDeadline(deadline)
	size, err := l.peekSize()
	if err != nil {
		return nil, err
	} else if size > 64<<10 {
		if !l.component.Keep(size) {
			return nil, messaging.ErrNoMemory
		}
		defer l.component.Keep(-size)
	}
	defer func() {
		// This runs outside any guest's call, on bytes that a tenant may choose.
		if recover() != nil {
			packet, err = nil, errors.New("the broker sent a malformed packet")
		}
	}()
	if l.version != 5 {
		return readVersion3(l.in)
	}
	control, err := packets.ReadPacket(l.in)
	if err != nil {
		return nil, err
	} else if farewell, ok := control.Content.(*packets.Disconnect); ok {
		return nil, fmt.Errorf("the broker disconnected: %s", farewell.Reason())
	}
	return control.Content, nil
}

// peekSize checks the length of a packet, for which the codecs would allocate unseen.
func (l *link) peekSize() (int64, error) {
	for length := 2; length <= 5; length++ {
		header, err := l.in.Peek(length)
		if err != nil {
			return 0, err
		}
		if size, used := binary.Uvarint(header[1:]); size > mostPacketBytes {
			return 0, fmt.Errorf("a message of %d bytes is larger than the limit of %d MiB", size, mostPacketBytes>>20)
		} else if used > 0 {
			return int64(size), nil
		}
	}
	return 0, errors.New("the server does not speak MQTT")
}

func (l *link) drop() {
	l.closing.Do(func() {
		close(l.closed)
		_ = l.socket.Close()
	})
}

// leave disconnects in good order, so that the broker does not publish the will.
// The reader drops the link once the broker has closed it, since a reset could
// discard the last acknowledgements.
func (l *link) leave() {
	defer time.AfterFunc(time.Second, l.drop).Stop()
	_ = l.write(&packets.Disconnect{})
	<-l.closed
}
