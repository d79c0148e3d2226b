package ftp

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/host"
)

const (
	tlsNone     = "none"
	tlsExplicit = "explicit"
	tlsImplicit = "implicit"

	defaultTimeout = 30 * time.Second
	defaultBuffer  = 256 * units.KiB
	minBuffer      = units.KiB
	maxBuffer      = units.MiB
	maxArgument    = 4 * units.KiB
	maxOptions     = 512 * units.KiB
)

// server says where and how to log in. Connections are shared only between
// requests whose servers are equal.
type server struct {
	host, user, password string
	port                 int
	tls, trusted         string
	ascii, latin1        bool
	buffer               int
	// A timeout of zero leaves only the engine's limit on a wait.
	connectTimeout, dataTimeout time.Duration
}

func readServer(options []byte) (server, error) {
	if len(options) > maxOptions {
		return server{}, host.Errorf(hostabi.Limit, "the FTP options are larger than %s", units.FormatSize(maxOptions))
	}
	s := server{port: 21, tls: tlsNone, buffer: defaultBuffer, connectTimeout: defaultTimeout, dataTimeout: defaultTimeout}
	fields := hostabi.ReadFields(options)
	for fields.More() {
		switch key := fields.Text(); key {
		case "host":
			s.host = fields.Text()
		case "port":
			s.port = int(min(max(fields.Int(), 0), 1<<30))
		case "user":
			s.user = fields.Text()
		case "password":
			s.password = fields.Text()
		case "tls":
			s.tls = fields.Text()
		case "trusted":
			s.trusted = fields.Text()
		case "ascii":
			s.ascii = fields.Bool()
		case "latin1":
			s.latin1 = fields.Bool()
		case "buffer":
			s.buffer = int(min(max(fields.Int(), minBuffer), maxBuffer))
		case "connectTimeout":
			s.connectTimeout = time.Duration(fields.Int()) * time.Millisecond
		case "dataTimeout":
			s.dataTimeout = time.Duration(fields.Int()) * time.Millisecond
		default:
			return s, host.Errorf(hostabi.Invalid, "%.40q is not an FTP option", key)
		}
	}
	s.user = cmp.Or(s.user, "anonymous")
	return s, cmp.Or(fields.Err(), s.check())
}

func (s *server) check() error {
	if s.tls != tlsNone && s.tls != tlsExplicit && s.tls != tlsImplicit {
		return host.Errorf(hostabi.Invalid, `the FTP option "tls" must be none, explicit or implicit`)
	}
	if _, err := s.encode(s.password); err != nil {
		return host.Errorf(hostabi.Invalid, "the password is too long, or has a line break or another character that FTP cannot carry")
	}
	_, err := s.encode(s.user)
	return err
}

func (s *server) address() string { return net.JoinHostPort(s.host, strconv.Itoa(s.port)) }

// encode gives the bytes of a command's argument. It refuses whatever a server
// could read as the end of the command, and byte 255, which is Telnet's escape.
func (s *server) encode(text string) (string, error) {
	switch {
	case len(text) > maxArgument:
		return "", host.Errorf(hostabi.Invalid, "%.60q… is longer than the %d bytes that an FTP command may carry", text, maxArgument)
	case strings.ContainsAny(text, "\r\n\x00"):
		return "", host.Errorf(hostabi.Invalid, "%q has a line break or a NUL, which FTP cannot carry", text)
	case !utf8.ValidString(text):
		return "", host.Errorf(hostabi.Invalid, "%q is not UTF-8", text)
	case !s.latin1:
		return text, nil
	}
	encoded, err := charmap.ISO8859_1.NewEncoder().String(text)
	if err != nil || strings.Contains(encoded, "\xff") {
		return "", host.Errorf(hostabi.Invalid, "%q cannot be sent in ISO 8859-1; use UTF-8", text)
	}
	return encoded, nil
}

func (s *server) decode(text string) string {
	if s.latin1 {
		text, _ = charmap.ISO8859_1.NewDecoder().String(text) // every byte has a meaning
	}
	return text
}

// tlsConfig is for one control connection and its data connections, which must
// resume its session and no other.
func (s *server) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{ServerName: s.host, MinVersion: tls.VersionTLS12, ClientSessionCache: sessionKeeper{tls.NewLRUClientSessionCache(1)}}
	if s.trusted == "" {
		return config, nil
	}
	var trusted []*x509.Certificate
	for block, rest := pem.Decode([]byte(s.trusted)); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			trusted = append(trusted, certificate)
		}
	}
	if len(trusted) == 0 {
		return nil, host.Errorf(hostabi.Invalid, "the trusted certificates hold no certificate in PEM form")
	}
	config.InsecureSkipVerify = true // VerifyConnection takes its place
	config.VerifyConnection = func(state tls.ConnectionState) error { return verify(state.PeerCertificates, trusted, s.host) }
	return config, nil
}

// sessionKeeper keeps the session when a handshake fails, as one does whenever
// the server refuses a transfer. Without it no later transfer could resume.
type sessionKeeper struct{ tls.ClientSessionCache }

func (k sessionKeeper) Put(key string, session *tls.ClientSessionState) {
	if session != nil {
		k.ClientSessionCache.Put(key, session)
	}
}

// verify accepts a chain that a trusted certificate issued for the name, or a
// trusted certificate itself: FTP servers' self-signed ones seldom name a host.
func verify(chain, trusted []*x509.Certificate, name string) error {
	if slices.ContainsFunc(trusted, chain[0].Equal) {
		name = ""
	}
	_, err := chain[0].Verify(x509.VerifyOptions{DNSName: name, Roots: certificatePool(trusted), Intermediates: certificatePool(chain[1:])})
	return err
}

func certificatePool(certificates []*x509.Certificate) *x509.CertPool {
	set := x509.NewCertPool()
	for _, certificate := range certificates {
		set.AddCert(certificate)
	}
	return set
}
