package database

import (
	"context"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/jdbc"
)

func settingsFor(url string) (settings, error) {
	return readSettings(host.Settings{Values: map[string]string{urlProperty: url}})
}

func TestAURLNamesOneHostAndNoFiles(t *testing.T) {
	for url, problem := range map[string]string{
		"jdbc:postgresql://db/shop?passfile=/etc/x":        `"passfile" is not supported`,
		"jdbc:postgresql://db/shop?service=x":              `"service" is not supported`,
		"jdbc:postgresql://db/shop?host=/run/postgresql":   `"host" is not supported`,
		"jdbc:postgresql://db/shop?sslrootcert=/etc/x":     "SSL Context Service",
		"jdbc:postgresql://%2Frun%2Fpostgresql/shop":       "one host",
		"jdbc:postgresql:///shop":                          "one host",
		"jdbc:postgresql://a,b/shop":                       "one host",
		"jdbc:postgresql://*/shop":                         "one host",
		"jdbc:mysql://db/shop?allowLoadLocalInfile=true":   "is not supported",
		"jdbc:mysql://db/shop?serverTimezone=Europe/Paris": "can only be UTC",
		"jdbc:sqlite:shop.db?vfs=os":                       "is not supported",
		"jdbc:sqlite::memory:":                             "must name a file",
		"jdbc:oracle:thin:scott/tiger@db":                  "no other database",
	} {
		_, err := settingsFor(url)
		assert.ErrorContains(t, err, problem, url)
	}
	read, err := settingsFor("jdbc:mariadb://[::1]/shop?user=a&password=b%26c&useSSL=true&characterEncoding=utf8")
	require.NoError(t, err)
	assert.Equal(t, []any{"::1", 3306, "shop", "a", "b&c", encrypted}, []any{read.Host, read.Port, read.Database, read.user, read.password, read.security})
}

func TestPostgreSQLLearnsNothingFromTheEnvironment(t *testing.T) {
	passwords := filepath.Join(t.TempDir(), "passwords")
	require.NoError(t, os.WriteFile(passwords, []byte("*:*:*:*:operators\n"), 0o600))
	for _, name := range strings.Fields("PGHOST PGPORT PGUSER PGDATABASE PGPASSWORD PGOPTIONS PGAPPNAME PGTZ PGSSLMODE PGSSLROOTCERT PGREQUIREAUTH") {
		t.Setenv(name, "operators")
	}
	t.Setenv("PGPASSFILE", passwords)
	near, far := net.Pipe()
	heard := make(chan []pgproto3.FrontendMessage)
	go func() {
		server := pgproto3.NewBackend(far, far)
		startUp, _ := server.ReceiveStartupMessage()
		server.Send(&pgproto3.AuthenticationCleartextPassword{})
		_ = server.Flush()
		password, _ := server.Receive()
		_ = far.Close()
		heard <- []pgproto3.FrontendMessage{startUp, password}
	}()
	read, err := settingsFor("jdbc:postgresql://db/shop?user=tenant")
	require.NoError(t, err)
	_, err = openPostgreSQL(t.Context(), &read, func(context.Context, string, string) (net.Conn, error) { return near, nil })
	require.Error(t, err)
	messages := <-heard
	assert.Equal(t, map[string]string{
		"user": "tenant", "database": "shop", "application_name": "Weir", "client_encoding": "UTF8", "DateStyle": "ISO", "TimeZone": "UTC", "standard_conforming_strings": "on",
	}, messages[0].(*pgproto3.StartupMessage).Parameters)
	assert.Equal(t, &pgproto3.PasswordMessage{}, messages[1])
}

func TestSplittingPassesOverQuotesAndComments(t *testing.T) {
	assert.Equal(t, []statement{{`SELECT ';?', E'\';', $a$;?$a$, "?;", j ?? 'k', ?`, 1}, {"SELECT ?, ?", 2}},
		split(`SELECT ';?', E'\';', $a$;?$a$, "?;", j ?? 'k', ?; /* ; /* ; */ ? */ ; SELECT ?, ? -- ;?`, jdbc.PostgreSQL))
	assert.Equal(t, []statement{{"SELECT '\\';', `?;`, 1--?", 1}}, split("SELECT '\\';', `?;`, 1--?; # ;?", jdbc.MySQL))
}

func TestNoInsertedTextChangesAStatementsShape(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"'", `"`, "`", `\`, ";", "--", "/*", "*/", "$$", "\n", " OR ", "1", "a", "?", "]", ")"}
	shape := func(text string, dialect jdbc.Dialect) (kinds []tokenKind) {
		for each := range tokens(text, dialect) {
			if each.kind != tokenSpace {
				kinds = append(kinds, each.kind)
			}
		}
		return kinds
	}
	accepted := 0
	for range 20000 {
		dialect := []jdbc.Dialect{jdbc.PostgreSQL, jdbc.MySQL, jdbc.SQLite}[random.IntN(3)]
		places := [][2]string{{"a = '", "' AND b"}, {`"`, `" b`}, {"E'", "' b"}, {"a = ", " AND b"}, {"FROM ", " b"}, {"a /* ", " */ b"}, {"a -- ", "\nb"}, {`'\`, "' b"}}
		place, value := places[random.IntN(len(places))], ""
		for range 1 + random.IntN(4) {
			value += parts[random.IntN(len(parts))]
		}
		if joined, err := join([]piece{{place[0], false}, {value, true}, {place[1], false}}, dialect); err == nil {
			accepted++
			require.True(t, slices.Equal(shape(place[0]+"1"+place[1], dialect), shape(joined, dialect)), "%s: %s", dialect, joined)
		}
	}
	assert.Greater(t, accepted, 5000)
}
