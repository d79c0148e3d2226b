package ftp

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
)

const (
	// protocol prefixes the host's operations and the attributes that are written.
	protocol = "ftp"

	hostname            = "Hostname"
	port                = "Port"
	username            = "Username"
	password            = "Password"
	tlsMode             = "TLS Mode"
	trustedCertificates = "Trusted Certificates"
	connectionTimeout   = "Connection Timeout"
	dataTimeout         = "Data Timeout"
	connectionMode      = "Connection Mode"
	transferMode        = "Transfer Mode"
	useCompression      = "Use Compression"
	bufferSize          = "Internal Buffer Size"
	useUTF8             = "Use UTF-8 Encoding"
)

// withConnection puts the properties that say how to reach the server before a processor's own.
func withConnection(scope hostabi.Scope, own ...sdk.Property) []sdk.Property {
	return slices.Concat([]sdk.Property{
		{Name: hostname, Description: "The server's name or address.", Required: true, Kind: hostabi.KindHost, Expressions: scope},
		{Name: port, Description: "The server's control port. Implicit TLS is usually on 990.", Default: "21", Kind: hostabi.KindPort, Expressions: scope},
		{Name: username, Description: "The user to log in as.", Required: true, Expressions: scope},
		{Name: password, Description: "The user's password.", Sensitive: true, Expressions: scope},
	}, own, []sdk.Property{
		{
			Name: tlsMode, Extension: true, Default: "None", Allowed: []string{"None", "Explicit", "Implicit"},
			Description: "Explicit asks for TLS before the login, and Implicit starts with it. Both cover the data too, and verify the server.",
		},
		{
			Name: trustedCertificates, Extension: true,
			Description: "PEM text of the authorities to trust instead of the system's, or of the server's own certificate.",
		},
		{Name: connectionTimeout, Description: "The time allowed to connect and log in.", Default: "30 sec", Kind: hostabi.KindDuration},
		{Name: dataTimeout, Description: "How long the server may be silent.", Default: "30 sec", Kind: hostabi.KindDuration},
		{
			Name: transferMode, Default: "Binary", Allowed: []string{"Binary", "ASCII"},
			Description: "ASCII sends line ends as CR LF and receives them as LF.",
		},
		{
			Name: connectionMode, Default: "Passive", Allowed: []string{"Passive"},
			Description: "Weir opens every connection itself, so there is no active mode.",
		},
		{Name: useCompression, Description: "Transfers are not compressed.", Default: "false", Allowed: []string{"false"}},
		{Name: bufferSize, Description: "How much content moves at a time, from 1 KB to 1 MB.", Default: "256 KB", NiFiDefault: "16 KB", Kind: hostabi.KindSize},
		{
			Name: useUTF8, FormerNames: []string{"ftp-use-utf8"}, Kind: hostabi.KindBoolean, Default: "true", NiFiDefault: "false",
			Description: "Whether names travel as UTF-8 or as ISO 8859-1.",
		},
	})
}

func validateConnection(c sdk.Context) error {
	var problems []error
	if size := c.Property(bufferSize).Size(); size < units.KiB || size > units.MiB {
		problems = append(problems, invalid(bufferSize+" must be from 1 KB to 1 MB"))
	}
	switch trusted := c.Property(trustedCertificates).Text; {
	case trusted == "":
	case c.Property(tlsMode).Text == "None":
		problems = append(problems, invalid(trustedCertificates+" is set, but "+tlsMode+" is None, so nothing would be encrypted"))
	case !strings.Contains(trusted, "-----BEGIN CERTIFICATE-----"):
		problems = append(problems, invalid(trustedCertificates+" must be PEM text; to read it from a file, use a parameter with `file:`"))
	}
	return errors.Join(problems...)
}

// connector holds the options that are the same for every FlowFile.
type connector struct {
	options hostabi.Fields
	scheme  string
}

func newConnector(c sdk.Context) connector {
	mode, scheme := strings.ToLower(c.Property(tlsMode).Text), protocol
	if mode != "none" {
		scheme += "s"
	}
	return connector{scheme: scheme, options: hostabi.Fields(nil).
		Text("tls").Text(mode).
		Text("trusted").Text(c.Property(trustedCertificates).Text).
		Text("connectTimeout").Int(c.Property(connectionTimeout).Duration().Milliseconds()).
		Text("dataTimeout").Int(c.Property(dataTimeout).Duration().Milliseconds()).
		Text("ascii").Bool(c.Property(transferMode).Text == "ASCII").
		Text("latin1").Bool(!c.Property(useUTF8).Bool()).
		Text("buffer").Int(c.Property(bufferSize).Size())}
}

// remote is the server that the properties name for the evaluator's FlowFile.
func (c connector) remote(values *evaluator) *remote {
	r := &remote{
		scheme: c.scheme,
		host:   strings.TrimSpace(values.required(hostname)),
		port:   strings.TrimSpace(values.required(port)),
		user:   values.required(username),
	}
	number, err := strconv.ParseUint(r.port, 10, 16)
	if err != nil || number == 0 {
		values.fail(port, strconv.Quote(r.port)+" is not a port")
	}
	r.options = slices.Clip(c.options).
		Text("host").Text(r.host).
		Text("port").Int(int64(number)).
		Text("user").Text(r.user).
		Text("password").Text(values.optional(password))
	return r
}
