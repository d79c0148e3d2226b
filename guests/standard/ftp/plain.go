package ftp

import (
	"errors"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
)

const (
	tlsMode             = "TLS Mode"
	trustedCertificates = "Trusted Certificates"
	connectionMode      = "Connection Mode"
	transferMode        = "Transfer Mode"
	bufferSize          = "Internal Buffer Size"
	useUTF8             = "Use UTF-8 Encoding"
)

// plainFTP is FTP, with or without TLS.
func plainFTP() *protocol {
	return &protocol{
		name: "ftp", title: "FTP", needs: []hostabi.Need{hostabi.NeedSockets}, hasCommands: true,
		port:       sdk.Property{Description: "The server's control port. Implicit TLS is usually on 990.", Default: "21"},
		properties: ftpProperties(), validate: validateFTP, options: ftpOptions,
	}
}

func ftpProperties() []sdk.Property {
	return []sdk.Property{
		{
			Name: tlsMode, Extension: true, Default: "None", Allowed: []string{"None", "Explicit", "Implicit"},
			Description: "Explicit asks for TLS before the login, and Implicit starts with it. Both cover the data too, and verify the server.",
		},
		{
			Name: trustedCertificates, Extension: true,
			Description: "PEM text of the authorities to trust instead of the system's, or of the server's own certificate.",
		},
		{
			Name: transferMode, Default: "Binary", Allowed: []string{"Binary", "ASCII"},
			Description: "ASCII sends line ends as CR LF and receives them as LF.",
		},
		{
			Name: connectionMode, Default: "Passive", Allowed: []string{"Passive"},
			Description: "Weir opens every connection itself, so there is no active mode.",
		},
		{Name: bufferSize, Description: "How much content moves at a time, from 1 KB to 1 MB.", Default: "256 KB", NiFiDefault: "16 KB", Kind: hostabi.KindSize},
		{
			Name: useUTF8, FormerNames: []string{"ftp-use-utf8"}, Kind: hostabi.KindBoolean, Default: "true", NiFiDefault: "false",
			Description: "Whether names travel as UTF-8 or as ISO 8859-1.",
		},
	}
}

func validateFTP(c sdk.Context) error {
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

func ftpOptions(c sdk.Context) (options hostabi.Fields, scheme string) {
	mode, scheme := strings.ToLower(c.Property(tlsMode).Text), "ftps"
	if mode == "none" {
		scheme = "ftp"
	}
	return options.
		Text("tls").Text(mode).
		Text("trusted").Text(c.Property(trustedCertificates).Text).
		Text("ascii").Bool(c.Property(transferMode).Text == "ASCII").
		Text("latin1").Bool(!c.Property(useUTF8).Bool()).
		Text("buffer").Int(c.Property(bufferSize).Size()), scheme
}
