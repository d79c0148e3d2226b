// Package certificates is StandardSSLContextService. Its value is a *tls.Config,
// which host services use and guests never see.
package certificates

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

const (
	keystore    = "Keystore"
	truststore  = "Truststore"
	keyPassword = "Key Password"
	protocol    = "TLS Protocol"

	mostStoreBytes = 4 << 20
)

// Service returns the type of controller service.
func Service() host.Service {
	properties := storeProperties(keystore, "The file with the private key and the certificate that Weir presents.")
	properties = append(properties, hostabi.Property{
		Name: keyPassword, FormerNames: []string{"key-password"}, Sensitive: true,
		Description: "The password of the key in a JKS keystore, if it differs from the keystore's.",
	})
	properties = append(properties, storeProperties(truststore, "The file with the certificates to trust, in place of the system's.")...)
	properties = append(properties, hostabi.Property{
		Name: protocol, FormerNames: []string{"SSL Protocol"}, Default: "TLS", Allowed: []string{"TLS", "SSL", "TLSv1.2", "TLSv1.3"},
		Description: "The one version to speak. TLS and SSL both mean 1.2 or later.",
	})
	return host.Service{
		Descriptor: hostabi.Descriptor{
			Type:        "StandardSSLContextService",
			FormerTypes: []string{"org.apache.nifi.ssl.StandardSSLContextService", "org.apache.nifi.ssl.StandardRestrictedSSLContextService"},
			Summary:     "Holds the certificates to trust and a client certificate, for TLS.",
			Provides:    []string{hostabi.SSLContextService},
			Needs:       []hostabi.Need{hostabi.NeedFiles},
			Properties:  properties,
		},
		Validate: validate,
		Enable:   func(settings host.Settings) (any, error) { return enable(settings) },
	}
}

func storeProperties(store, description string) []hostabi.Property {
	return []hostabi.Property{
		{Name: store + " Filename", Description: description, Kind: hostabi.KindFile, Expressions: hostabi.ScopeEnvironment},
		{Name: store + " Password", Description: "The password of that file.", Sensitive: true},
		{Name: store + " Type", Description: "The format of that file. Unset, it is told from the content.", Allowed: []string{formatPEM, formatPKCS12, formatJKS}},
	}
}

// validate leaves the files alone, as a flow may be checked on another machine.
func validate(settings host.Settings) error {
	var problems []error
	for _, store := range []string{keystore, truststore} {
		if values := settings.Values; values[store+" Filename"] == "" && values[store+" Password"]+values[store+" Type"] != "" {
			problems = append(problems, fmt.Errorf("property %q is required with a password or type for it", store+" Filename"))
		}
	}
	return errors.Join(problems...)
}

func enable(settings host.Settings) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	switch settings.Values[protocol] {
	case "TLSv1.2":
		config.MaxVersion = tls.VersionTLS12
	case "TLSv1.3":
		config.MinVersion = tls.VersionTLS13
	}
	return config, cmp.Or(
		withStore(settings, keystore, func(s store) error {
			identity, err := s.identity(cmp.Or(settings.Values[keyPassword], s.password))
			config.Certificates = []tls.Certificate{identity}
			return err
		}),
		withStore(settings, truststore, func(s store) error {
			trusted, err := s.certificates()
			if err == nil && len(trusted) == 0 {
				err = errors.New("it holds no certificate")
			}
			config.RootCAs = x509.NewCertPool()
			for _, certificate := range trusted {
				config.RootCAs.AddCert(certificate)
			}
			return err
		}),
	)
}

// withStore passes a store to use, if its file is set.
func withStore(settings host.Settings, which string, use func(store) error) error {
	path := settings.Values[which+" Filename"]
	if path == "" {
		return nil
	}
	file, err := settings.Access().OpenFile(path)
	if err != nil {
		return fmt.Errorf("%s Filename: %w", which, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, mostStoreBytes+1))
	if err == nil && len(data) > mostStoreBytes {
		err = errors.New("it is larger than 4 MiB")
	}
	format := cmp.Or(settings.Values[which+" Type"], formatOf(data))
	// Java reads either format under either name, and flows rely on that.
	if format != formatPEM && formatOf(data) != formatPEM {
		format = formatOf(data)
	}
	if err == nil {
		err = use(store{format, data, settings.Values[which+" Password"]})
	}
	if err != nil {
		return fmt.Errorf("%s Filename: %q cannot be read as %s: %w", which, path, format, err)
	}
	return nil
}

// Config gives a copy of the settings of the service that a property names, or nil if it is unset.
func Config(component host.Component, property string) (*tls.Config, error) {
	service, err := component.Service(property)
	if service == nil {
		return nil, err
	}
	config, isTLS := service.(*tls.Config)
	if !isTLS {
		return nil, fmt.Errorf("property %q does not name an SSL context service", property)
	}
	return config.Clone(), nil
}
