package ftp

import (
	"errors"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	privateKeyPath = "Private Key Path"
	hostKey        = "Host Key"
	hostKeyFile    = "Host Key File"
	strictChecking = "Strict Host Key Checking"
	negotiation    = "Algorithm Negotiation"
)

// algorithmLists has each property that limits algorithms, and the host's option for it.
var algorithmLists = [][2]string{
	{"Ciphers Allowed", "ciphers"}, {"Key Algorithms Allowed", "hostKeyAlgorithms"},
	{"Key Exchange Algorithms Allowed", "keyExchanges"}, {"Message Authentication Codes Allowed", "macs"},
}

// overSSH is SFTP.
func overSSH() *protocol {
	properties := []sdk.Property{
		{Name: hostKey, Extension: true, Description: "The server's public key or its SHA256 fingerprint. Several may stand on a line each."},
		{Name: hostKeyFile, Kind: hostabi.KindFile, Description: "A file of known hosts in OpenSSH's format, which has the server's key."},
		{
			Name: strictChecking, Kind: hostabi.KindBoolean, Default: "true", NiFiDefault: "false",
			Description: "With false, and neither a Host Key nor a Host Key File, any machine is taken for the server.",
		},
		{Name: negotiation, Default: "DEFAULT", Allowed: []string{"DEFAULT", "CUSTOM"}, Description: "Whether to choose the algorithms yourself."},
	}
	for _, list := range algorithmLists {
		properties = append(properties, sdk.Property{
			Name: list[0], Expressions: hostabi.ScopeEnvironment, When: kit.When(negotiation, "CUSTOM"),
			Description: "Their names in SSH, best first, separated by commas.",
		})
	}
	return &protocol{
		name: "sftp", title: "SFTP", needs: []hostabi.Need{hostabi.NeedSockets, hostabi.NeedFiles},
		port: sdk.Property{Description: "The server's port.", Default: "22"},
		logins: []login{
			{sdk.Property{Name: privateKeyPath, Kind: hostabi.KindFile, Description: "A file with the user's private key, in OpenSSH's format or PEM."}, "keyFile"},
			{sdk.Property{Name: "Private Key Passphrase", Sensitive: true, Description: "What opens that key, if it is encrypted."}, "passphrase"},
		},
		properties: properties, validate: validateSSH, options: sshOptions,
	}
}

func validateSSH(c sdk.Context) error {
	var problems []error
	if !c.Property(password).IsSet && !c.Property(privateKeyPath).IsSet {
		problems = append(problems, invalid("set "+password+" or "+privateKeyPath))
	}
	if !c.Property(strictChecking).Bool() && !c.Property(hostKey).IsSet && !c.Property(hostKeyFile).IsSet {
		problems = append(problems, errors.New("warning: "+strictChecking+" is false, so another machine could pose as the server; set "+hostKey))
	}
	return errors.Join(problems...)
}

func sshOptions(c sdk.Context) (options hostabi.Fields, scheme string) {
	for _, list := range algorithmLists {
		options = options.Text(list[1]).Text(c.Property(list[0]).Text)
	}
	return options.
		Text("hostKey").Text(c.Property(hostKey).Text).
		Text("knownHostsFile").Text(c.Property(hostKeyFile).Text).
		Text("trustAny").Bool(!c.Property(strictChecking).Bool()), "sftp"
}
