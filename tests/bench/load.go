//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const connections = 64

// load posts events over connections that each wait for an answer before the
// next post. It shares the cores with the server, so it is one thread on epoll
// with ready-made requests, and costs little but two system calls a post.
type load struct {
	address  netip.AddrPort
	requests [][]byte
	sent     int
	poller   int
	// answers holds what has arrived on each socket that awaits an answer.
	answers           map[int][]byte
	accepted, refused int
}

// post loads a server for a time, and counts the posts accepted and those
// refused under back pressure.
func post(address netip.AddrPort, path, token string, duration time.Duration) (accepted, refused int, err error) {
	l := &load{address: address, answers: map[int][]byte{}}
	for id := range 4096 {
		head := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n",
			path, address, token, eventBytes)
		l.requests = append(l.requests, appendEvent(head, id))
	}
	if l.poller, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return 0, 0, err
	}
	defer unix.Close(l.poller)
	err = l.run(time.Now().Add(duration))
	for socket := range l.answers {
		l.hangUp(socket)
	}
	return l.accepted, l.refused, err
}

func (l *load) run(end time.Time) error {
	for range connections {
		if err := l.connect(); err != nil {
			return err
		}
	}
	events, buffer := make([]unix.EpollEvent, connections), make([]byte, 4096)
	for len(l.answers) > 0 {
		ready, err := unix.EpollWait(l.poller, events, 30_000)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return err
		case ready == 0:
			return errors.New("the server stopped answering")
		}
		more := time.Now().Before(end)
		for _, event := range events[:ready] {
			if err := l.receive(int(event.Fd), buffer, more); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *load) connect() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	l.answers[socket] = nil
	if err := unix.Connect(socket, &unix.SockaddrInet4{Addr: l.address.Addr().As4(), Port: int(l.address.Port())}); err != nil {
		return err
	}
	if err := unix.EpollCtl(l.poller, unix.EPOLL_CTL_ADD, socket, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(socket)}); err != nil {
		return err
	}
	return l.send(socket)
}

func (l *load) hangUp(socket int) {
	delete(l.answers, socket)
	unix.Close(socket)
}

func (l *load) send(socket int) error {
	l.sent++
	_, err := unix.Write(socket, l.requests[l.sent%len(l.requests)])
	return err
}

func (l *load) receive(socket int, buffer []byte, more bool) error {
	n, err := unix.Read(socket, buffer)
	if err != nil {
		return err
	}
	if n == 0 {
		return errors.New("the server hung up without an answer")
	}
	answer := l.answers[socket]
	answer = append(answer, buffer[:n]...)
	head, complete := splitAnswer(answer)
	if !complete {
		l.answers[socket] = answer
		return nil
	}
	l.answers[socket] = answer[:0]
	switch status, _ := strconv.Atoi(string(head[len("HTTP/1.1 "):][:3])); status {
	case http.StatusOK, http.StatusAccepted:
		l.accepted++
	case http.StatusTooManyRequests:
		l.refused++
	default:
		return fmt.Errorf("the server answered %s", answer)
	}
	switch {
	case !more:
		l.hangUp(socket)
		return nil
	case bytes.Contains(head, []byte("Connection: close")):
		l.hangUp(socket)
		return l.connect()
	}
	return l.send(socket)
}

// splitAnswer returns an answer's head once its body has arrived too.
func splitAnswer(answer []byte) (head []byte, complete bool) {
	head, body, complete := bytes.Cut(answer, []byte("\r\n\r\n"))
	_, field, _ := bytes.Cut(head, []byte("Content-Length: "))
	field, _, _ = bytes.Cut(field, []byte("\r"))
	length, _ := strconv.Atoi(string(field))
	return head, complete && len(body) >= length
}
