// Package jdbc reads the URLs of databases, so that a flow's grants and the
// client agree on the place that one names.
package jdbc

import (
	"cmp"
	"errors"
	"net/url"
	"strconv"
	"strings"
)

// Dialect is a family of databases.
type Dialect string

// The dialects. MySQL includes MariaDB.
const (
	PostgreSQL Dialect = "PostgreSQL"
	MySQL      Dialect = "MySQL"
	SQLite     Dialect = "SQLite"
)

// URL is a server with a database on it, or the file of an SQLite database.
type URL struct {
	Dialect Dialect
	Host    string
	Port    int
	// Database is a name, or for SQLite a path.
	Database string
	// Parameters include user and password.
	Parameters map[string]string
}

// Parse reads a URL, with or without "jdbc:". Its errors repeat none of it, since it may hold a password.
func Parse(text string) (URL, error) {
	text = strings.TrimSpace(text)
	scheme, rest, _ := strings.Cut(text, ":")
	if strings.EqualFold(scheme, "jdbc") {
		scheme, rest, _ = strings.Cut(rest, ":")
	}
	rest, query, _ := strings.Cut(rest, "?")
	values, err := url.ParseQuery(query)
	if err != nil {
		return URL{}, errors.New("the URL's parameters must be name=value&name=value, with % and ; percent-encoded")
	}
	parsed := URL{Parameters: map[string]string{}}
	for name, given := range values {
		parsed.Parameters[name] = given[len(given)-1]
	}
	switch strings.ToLower(scheme) {
	case "postgresql", "postgres":
		parsed.Dialect, parsed.Port = PostgreSQL, 5432
	case "mysql", "mariadb":
		parsed.Dialect, parsed.Port = MySQL, 3306
	case "sqlite":
		parsed.Dialect, parsed.Database = SQLite, strings.TrimPrefix(rest, "file:")
		if parsed.Database == "" || parsed.Database[0] == ':' || strings.ContainsRune(rest, 0) {
			return URL{}, errors.New("an SQLite URL must name a file, as in jdbc:sqlite:data/shop.db")
		}
		return parsed, nil
	default:
		return URL{}, errors.New("the URL must start with jdbc:postgresql:, jdbc:mysql:, jdbc:mariadb: or jdbc:sqlite:, as no other database is supported")
	}
	err = parsed.readServer(rest)
	return parsed, err
}

func (u *URL) readServer(text string) error {
	address, err := url.Parse(text)
	if err == nil {
		u.Port, err = strconv.Atoi(cmp.Or(address.Port(), strconv.Itoa(u.Port)))
	}
	if err != nil || !strings.HasPrefix(text, "//") || address.Hostname() == "" || strings.ContainsAny(address.Host, ",*()") || address.Fragment != "" || u.Port < 1 || u.Port > 65535 {
		return errors.New("the URL must name one host, as in jdbc:postgresql://db.example.com:5432/shop")
	}
	u.Host, u.Database = address.Hostname(), strings.TrimPrefix(address.Path, "/")
	if address.User != nil {
		u.Parameters["user"] = address.User.Username()
		u.Parameters["password"], _ = address.User.Password()
	}
	return nil
}
