package database

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/certificates"
	"github.com/weirflow/weir/runtime/internal/jdbc"
)

const (
	urlProperty      = "Database Connection URL"
	userProperty     = "Database User"
	passwordProperty = "Password"
	tlsProperty      = "SSL Context Service"
	waitProperty     = "Max Wait Time"
	totalProperty    = "Max Total Connections"
	checkProperty    = "Validation Query"
	idleProperty     = "Maximum Idle Connections"
	lifetimeProperty = "Maximum Connection Lifetime"
	evictProperty    = "Minimum Evictable Idle Time"

	mostConnections = 1000
)

// Service is DBCPConnectionPool.
func Service() host.Service {
	setting := func(name, byDefault string, kind hostabi.Kind, description string, former ...string) hostabi.Property {
		return hostabi.Property{Name: name, FormerNames: former, Default: byDefault, Kind: kind, Description: description, Expressions: hostabi.ScopeEnvironment}
	}
	unneeded := func(name, reason string, former ...string) hostabi.Property {
		return setting(name, "", "", "NiFi's setting, which is not needed: "+reason+".", former...)
	}
	address := setting(urlProperty, "", hostabi.KindDatabase, "Such as `jdbc:postgresql://db:5432/shop`, `jdbc:mariadb://db/shop` or `jdbc:sqlite:shop.db`.", "hikaricp-connection-url")
	password := setting(passwordProperty, "", "", "The user's password.", "hikaricp-password")
	address.Required, password.Sensitive = true, true
	const builtIn, ownTimer = "the URL chooses a built-in driver", "each idle connection is closed on time"
	return host.Service{
		Descriptor: hostabi.Descriptor{
			Type:        "DBCPConnectionPool",
			FormerTypes: []string{"org.apache.nifi.dbcp.DBCPConnectionPool", "HikariCPConnectionPool", "org.apache.nifi.dbcp.HikariCPConnectionPool"},
			Summary:     "Lends connections to a PostgreSQL, MySQL, MariaDB or SQLite database.",
			Provides:    []string{hostabi.DatabaseService},
			Needs:       []hostabi.Need{hostabi.NeedSockets, hostabi.NeedFiles},
			Properties: []hostabi.Property{
				address,
				setting(userProperty, "", "", "The user to log in as.", "hikaricp-username"),
				password,
				{Name: "Password Source", Default: "PASSWORD", Allowed: []string{"PASSWORD"}, Description: "Where the password comes from."},
				{Name: tlsProperty, Service: hostabi.SSLContextService, Extension: true, Description: "The certificates for TLS. With it, the server is verified unless the URL says otherwise."},
				setting(waitProperty, "500 millis", "", "How long to wait for a connection while all are in use. -1 waits as long as any wait may.", "hikaricp-max-wait-time"),
				setting(totalProperty, "8", hostabi.KindInteger, "How many connections may be in use. -1 means the limit, 1,000.", "hikaricp-max-total-conns"),
				setting(checkProperty, "", "", "A query that an idle connection must pass before it is used again.", "Validation-query", "hikaricp-validation-query"),
				setting(idleProperty, "8", hostabi.KindInteger, "How many idle connections to keep. -1 keeps all.", "dbcp-max-idle-conns"),
				setting(lifetimeProperty, "-1", "", "The age at which a connection is no longer used again, or -1.", "dbcp-max-conn-lifetime", "Max Connection Lifetime", "hikaricp-max-conn-lifetime"),
				setting(evictProperty, "30 mins", "", "How long an idle connection is kept, or -1.", "dbcp-min-evictable-idle-time"),
				unneeded("Database Driver Class Name", builtIn, "hikaricp-driver-classname"),
				unneeded("Database Driver Locations", builtIn, "database-driver-locations", "Database Driver Location(s)", "hikaricp-driver-locations"),
				unneeded("Minimum Idle Connections", "connections are opened on demand", "dbcp-min-idle-conns", "hikaricp-min-idle-conns"),
				unneeded("Time Between Eviction Runs", ownTimer, "dbcp-time-between-eviction-runs"),
				unneeded("Soft Minimum Evictable Idle Time", ownTimer, "dbcp-soft-min-evictable-idle-time"),
			},
			Dynamic: &hostabi.Dynamic{Description: "A parameter of the connection, as in the URL.", Expressions: hostabi.ScopeEnvironment},
		},
		Validate: func(given host.Settings) error {
			if given.Values[urlProperty] == "" {
				return nil
			}
			_, err := readSettings(given)
			return err
		},
		Enable: func(given host.Settings) (any, error) {
			read, err := readSettings(given)
			if err == nil {
				err = read.secure(given)
			}
			if err != nil {
				return nil, err
			}
			return &pool{settings: read, owner: given.Component, places: make(chan struct{}, read.total)}, nil
		},
	}
}

type security int

const (
	unstated security = iota
	plain
	preferred
	encrypted
	verifyAuthority
	verifyHost
)

// securityMode reads the values of sslmode in the drivers for PostgreSQL, MySQL and MariaDB.
func securityMode(name string) security {
	switch strings.ReplaceAll(strings.ToLower(name), "_", "-") {
	case "disable", "disabled":
		return plain
	case "allow", "prefer", "preferred":
		return preferred
	case "require", "required", "trust":
		return encrypted
	case "verify-ca":
		return verifyAuthority
	case "verify-full", "verify-identity":
		return verifyHost
	}
	return unstated
}

// settings is all that a driver is told. No text of the URL reaches one unread.
type settings struct {
	jdbc.URL
	user, password, application, searchPath string
	security                                security
	tls                                     *tls.Config
	connectTimeout                          time.Duration

	total, mostIdle int
	// Each of these is 0 for no limit.
	wait, lifetime, idleTime time.Duration
	check                    string
}

// tuning lists parameters of Java's drivers that change no result here.
const tuning = " stringtype rewritebatchedinserts rewritebatchedstatements preferquerymode preparethreshold tcpkeepalive defaultrowfetchsize" +
	" useunicode characterencoding autoreconnect allowpublickeyretrieval allowmultiqueries usecursorfetch useserverprepstmts" +
	" cacheprepstmts prepstmtcachesize prepstmtcachesqllimit uselegacydatetimecode usejdbccomplianttimezoneshift "

func readSettings(given host.Settings) (s settings, err error) {
	if s.URL, err = jdbc.Parse(given.Values[urlProperty]); err != nil {
		return s, err
	}
	for _, name := range given.Dynamic {
		s.Parameters[strings.TrimPrefix(name, "SENSITIVE.")] = given.Values[name]
	}
	s.application, s.connectTimeout = "Weir", 10*time.Second
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(s.Parameters)) {
		if err := s.set(strings.ToLower(name), s.Parameters[name]); err != nil {
			problems = append(problems, fmt.Errorf("the connection parameter %.60q %w", name, err))
		}
	}
	s.user, s.password = cmp.Or(given.Values[userProperty], s.user), cmp.Or(given.Values[passwordProperty], s.password)
	if strings.ContainsRune(s.user+s.Database+s.application+s.searchPath, 0) {
		problems = append(problems, errors.New("a name has a NUL character"))
	}
	duration := func(name string) time.Duration {
		text := strings.TrimSpace(given.Values[name])
		if text == "-1" || text == "" {
			return 0
		}
		value, err := units.ParseDuration(text)
		if err != nil {
			problems = append(problems, fmt.Errorf("property %q: %w", name, err))
		}
		return value
	}
	count := func(name string) int {
		if value, err := strconv.Atoi(given.Values[name]); err == nil && value >= 0 {
			return min(value, mostConnections)
		}
		return mostConnections
	}
	s.wait, s.lifetime, s.idleTime = duration(waitProperty), duration(lifetimeProperty), duration(evictProperty)
	s.total, s.mostIdle, s.check = count(totalProperty), count(idleProperty), given.Values[checkProperty]
	if s.total == 0 {
		problems = append(problems, fmt.Errorf("property %q cannot be 0", totalProperty))
	}
	return s, errors.Join(problems...)
}

func (s *settings) set(name, value string) error {
	isOn := !strings.EqualFold(value, "false")
	switch name {
	case "user":
		s.user = value
	case "password":
		s.password = value
	case "applicationname", "application_name":
		s.application = value
	case "currentschema", "search_path":
		s.searchPath = value
	case "sslmode":
		if s.security = securityMode(value); s.security == unstated {
			return errors.New("must be disable, prefer, require, verify-ca or verify-full")
		}
	case "ssl", "usessl", "requiressl", "verifyservercertificate":
		switch {
		case isOn && (name == "ssl" || name == "verifyservercertificate"):
			s.security = max(s.security, verifyHost)
		case isOn:
			s.security = max(s.security, encrypted)
		case name == "ssl" || name == "usessl":
			s.security = max(s.security, plain)
		}
	case "connecttimeout", "connect_timeout":
		count, err := strconv.ParseUint(value, 10, 31)
		if err != nil {
			return errors.New("must be a whole number")
		}
		if s.connectTimeout = time.Duration(count) * time.Second; s.Dialect == jdbc.MySQL {
			s.connectTimeout /= 1000
		}
	case "servertimezone", "connectiontimezone":
		if !strings.EqualFold(value, "UTC") {
			return errors.New("can only be UTC, which every connection works in")
		}
	case "sslrootcert", "sslcert", "sslkey", "serversslcert", "trustcertificatekeystoreurl", "clientcertificatekeystoreurl":
		return fmt.Errorf("is not supported, since a URL cannot name files; use the property %q", tlsProperty)
	default:
		if name == "" || !strings.Contains(tuning, " "+name+" ") {
			return errors.New("is not supported")
		}
	}
	return nil
}

// secure turns the mode and the certificates into the settings for TLS.
func (s *settings) secure(given host.Settings) error {
	config, err := certificates.Config(given, tlsProperty)
	switch {
	case err != nil || s.security == plain:
		return err
	case config == nil:
		config, s.security = &tls.Config{MinVersion: tls.VersionTLS12}, cmp.Or(s.security, preferred)
	case s.security == unstated:
		s.security = verifyHost
	case s.security == encrypted && config.RootCAs != nil:
		s.security = verifyAuthority
	}
	config.ServerName, config.InsecureSkipVerify = s.Host, s.security != verifyHost
	if s.security == verifyAuthority {
		config.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		}
	}
	s.tls = config
	return nil
}
