package sftp

import (
	"cmp"
	"errors"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/host"
)

const (
	defaultTimeout = 30 * time.Second
	maxOptions     = 512 * units.KiB
	maxKeyFile     = units.MiB
)

// server says where and how to log in. Connections are shared only between
// requests whose servers are equal.
type server struct {
	host, user, password    string
	port                    int
	keyFile, passphrase     string
	hostKey, knownHostsFile string
	trustAny                bool
	// These are separated by commas, and empty for the library's choice.
	ciphers, keyExchanges, macs, hostKeyAlgorithms string
	// A timeout of zero leaves only the engine's limit on a wait.
	connectTimeout, dataTimeout time.Duration
}

func readServer(options []byte) (server, error) {
	if len(options) > maxOptions {
		return server{}, host.Errorf(hostabi.Limit, "the SFTP options are larger than %s", units.FormatSize(maxOptions))
	}
	s := server{port: 22, connectTimeout: defaultTimeout, dataTimeout: defaultTimeout}
	texts := map[string]*string{
		"host": &s.host, "user": &s.user, "password": &s.password, "keyFile": &s.keyFile, "passphrase": &s.passphrase,
		"hostKey": &s.hostKey, "knownHostsFile": &s.knownHostsFile,
		"ciphers": &s.ciphers, "keyExchanges": &s.keyExchanges, "macs": &s.macs, "hostKeyAlgorithms": &s.hostKeyAlgorithms,
	}
	fields := hostabi.ReadFields(options)
	for fields.More() {
		switch key := fields.Text(); key {
		case "port":
			s.port = int(min(max(fields.Int(), 0), 1<<30))
		case "trustAny":
			s.trustAny = fields.Bool()
		case "connectTimeout":
			s.connectTimeout = time.Duration(fields.Int()) * time.Millisecond
		case "dataTimeout":
			s.dataTimeout = time.Duration(fields.Int()) * time.Millisecond
		default:
			if texts[key] == nil {
				return s, host.Errorf(hostabi.Invalid, "%.40q is not an SFTP option", key)
			}
			*texts[key] = fields.Text()
		}
	}
	return s, fields.Err()
}

func (s *server) address() string { return net.JoinHostPort(s.host, strconv.Itoa(s.port)) }

// configure reads only files that the component was granted, and nothing of the machine's own SSH set-up.
func (s *server) configure(access *host.Access) (*ssh.ClientConfig, error) {
	trust, err := s.trustedKeys(access)
	if err != nil {
		return nil, err
	}
	config := &ssh.ClientConfig{User: s.user, HostKeyCallback: trust.check, HostKeyAlgorithms: trust.algorithms()}
	supported, insecure := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	if err := cmp.Or(
		restrict(&config.Ciphers, s.ciphers, supported.Ciphers, insecure.Ciphers),
		restrict(&config.KeyExchanges, s.keyExchanges, supported.KeyExchanges, insecure.KeyExchanges),
		restrict(&config.MACs, s.macs, supported.MACs, insecure.MACs),
		restrict(&config.HostKeyAlgorithms, s.hostKeyAlgorithms, supported.HostKeys, insecure.HostKeys),
	); err != nil {
		return nil, err
	}
	if s.keyFile != "" {
		signer, err := s.readKey(access)
		if err != nil {
			return nil, err
		}
		config.Auth = append(config.Auth, ssh.PublicKeys(signer))
	}
	if s.password != "" {
		// Many servers ask for the password only as a challenge.
		config.Auth = append(config.Auth, ssh.Password(s.password), ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
			return slices.Repeat([]string{s.password}, len(questions)), nil
		}))
	}
	return config, nil
}

// restrict keeps those of a list that the library has, as other clients do with a list that names newer ones.
func restrict(chosen *[]string, list string, supported, insecure []string) error {
	if strings.TrimSpace(list) == "" {
		return nil
	}
	*chosen = slices.DeleteFunc(strings.Fields(strings.ReplaceAll(list, ",", " ")), func(name string) bool {
		return !slices.Contains(supported, name) && !slices.Contains(insecure, name)
	})
	if len(*chosen) == 0 {
		return host.Errorf(hostabi.Unavailable, "Weir has none of the algorithms %.200q; it has %s", list, strings.Join(supported, ", "))
	}
	return nil
}

func (s *server) readKey(access *host.Access) (ssh.Signer, error) {
	text, err := readGranted(access, s.keyFile)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.ParsePrivateKey(text)
	if _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); encrypted && s.passphrase != "" {
		signer, err = ssh.ParsePrivateKeyWithPassphrase(text, []byte(s.passphrase))
	}
	if err != nil {
		return nil, host.Errorf(hostabi.Unavailable, "the private key in %q cannot be used: %v", s.keyFile, err)
	}
	return signer, nil
}

// readGranted fails with Unavailable, since a missing key must not pass for a missing file on the server.
func readGranted(access *host.Access, path string) ([]byte, error) {
	file, err := access.OpenFile(path)
	if err != nil {
		return nil, host.Errorf(hostabi.Unavailable, "%v", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxKeyFile+1))
	if len(text) > maxKeyFile {
		err = errors.New("it is larger than " + units.FormatSize(maxKeyFile))
	}
	if err != nil {
		return nil, host.Errorf(hostabi.Unavailable, "cannot read %q: %v", path, err)
	}
	return text, nil
}
