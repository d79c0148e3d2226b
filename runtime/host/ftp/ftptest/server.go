// Package ftptest runs an FTP server on loopback whose every command a test
// can watch, refuse or garble. Its replies are worded as vsftpd's are.
package ftptest

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// The login that the server accepts.
const (
	User     = "weir"
	Password = "s3cret-of-the-test"
)

// Options choose a server's abilities.
type Options struct {
	// Certificate makes the server insist on TLS, by AUTH TLS unless Implicit
	// is set, and on data connections that resume the session.
	Certificate *Certificate
	Implicit    bool
	// Modern adds MLSD and MFMT.
	Modern bool
}

// Hook sees each command first, and returns true if it has answered it.
type Hook func(session *Session, verb, argument string) (answered bool)

// Server serves Home as "/", until the test ends.
type Server struct {
	Home
	Port int

	options  Options
	tls      *tls.Config
	root     *os.Root
	mutex    sync.Mutex
	hook     Hook
	commands []string
	open     map[net.Conn]bool
}

// Start starts a server on an empty directory.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	s, stop, err := Serve(NewHome(t), options)
	require.NoError(t, err)
	t.Cleanup(stop)
	return s
}

// Serve is Start for a program that is no test.
func Serve(home Home, options Options) (s *Server, stop func(), err error) {
	s = &Server{Home: home, options: options, open: map[net.Conn]bool{}}
	if options.Certificate != nil {
		pair, err := tls.X509KeyPair([]byte(options.Certificate.PEM), []byte(options.Certificate.KeyPEM))
		if err != nil {
			return nil, nil, err
		}
		s.tls = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	}
	if s.root, err = os.OpenRoot(s.Dir); err != nil {
		return nil, nil, err
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, errors.Join(err, s.root.Close())
	}
	s.Port = portOf(listener)
	var accepting, sessions sync.WaitGroup
	accepting.Go(func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			s.track(socket, true)
			sessions.Go(func() {
				defer s.track(socket, false)
				(&Session{server: s, directory: "/"}).serve(socket)
			})
		}
	})
	return s, func() {
		_ = listener.Close()
		accepting.Wait()
		s.HangUp()
		sessions.Wait()
		_ = s.root.Close()
	}, nil
}

func portOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

func (s *Server) track(socket net.Conn, open bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.open[socket] = open; !open {
		_ = socket.Close()
		delete(s.open, socket)
	}
}

// Connections counts the open control connections.
func (s *Server) Connections() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(s.open)
}

// HangUp closes every control connection.
func (s *Server) HangUp() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for socket := range s.open {
		_ = socket.Close()
	}
}

// Intercept replaces the hook; nil removes it.
func (s *Server) Intercept(hook Hook) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.hook = hook
}

// Refuse gives one reply to every command that starts with a prefix.
func (s *Server) Refuse(prefix, reply string) {
	s.Intercept(func(session *Session, verb, argument string) bool {
		refused := strings.HasPrefix(verb+" "+argument, prefix)
		if refused {
			session.Reply(reply)
		}
		return refused
	})
}

// Commands lists the commands so far that start with a prefix.
func (s *Server) Commands(prefix string) []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(s.commands), func(line string) bool { return !strings.HasPrefix(line, prefix) })
}

func (s *Server) note(line string) Hook {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.commands = append(s.commands, line)
	return s.hook
}
