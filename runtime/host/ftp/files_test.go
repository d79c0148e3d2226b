package ftp

import (
	"errors"
	"hash/crc32"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
	"github.com/weirflow/weir/runtime/host/hosttest"
)

func TestAFileGoesUpAndComesBack(t *testing.T) {
	certificate := ftptest.NewCertificate(t, ftptest.Host)
	for mode, options := range map[string]ftptest.Options{
		"none":     {},
		"explicit": {Certificate: certificate, Modern: true},
		"implicit": {Certificate: certificate, Implicit: true},
	} {
		t.Run(mode, func(t *testing.T) {
			server := ftptest.Start(t, options)
			c := newClient(t, server, "tls", mode, "trusted", certificate.AuthorityPEM)
			want := map[string]string{"empty": "", "-l 北京 *": "a\r\nb\n", "large": strings.Repeat("0123456789", 300_000)}
			for name, content := range want {
				require.NoError(t, c.put(name, content))
				_, err := c.get("missing")
				require.ErrorIs(t, err, hostabi.NotFound, "which must not cost the TLS session")
				got, err := c.get(name)
				require.NoError(t, err)
				assert.Equal(t, content, got)
			}
			assert.Equal(t, want, server.Files())
			assert.Len(t, c.list("", false), len(want))
			assert.Len(t, server.Commands("USER"), 1, "one connection serves every operation")
		})
	}
}

func TestRetrieveAnswersWithTheChecksum(t *testing.T) {
	server, c := start(t)
	server.Write("a", "content")
	answer, err := c.ask("retrieve", "a", c.Add(""))
	require.NoError(t, err)
	assert.EqualValues(t, crc32.ChecksumIEEE([]byte("content")), answer.Int())
}

func TestEveryChangeWaitsForTheDiskAndNoLookDoes(t *testing.T) {
	server := ftptest.Start(t, ftptest.Options{Modern: true})
	c := newClient(t, server)
	modified := time.Date(2020, 2, 29, 1, 2, 3, 0, time.UTC)
	for i, change := range [][]any{
		{"mkdir", "x/y"},
		{"store", "x/y/a", c.Add("a"), false},
		{"store", "x/y/b", c.Add("b"), false},
		{"rename", "x/y/a", "/x/c", false},
		{"chmod", "x/c", 0o640},
		{"touch", "x/c", modified.UnixMilli()},
		{"delete", "x/y/b"},
		{"command", "x", "NOOP"},
	} {
		require.NoError(t, c.do(change[0].(string), change[1:]...))
		assert.Equal(t, i+1, c.Effects, change[0])
	}
	c.Effects = 0
	assert.Equal(t, entry{"c", kindFile, 1, modified.UnixMilli(), "rw-r-----", "ann", "staff"}, c.list("x", false)[0])
	answer, err := c.ask("stat", "x/c")
	require.NoError(t, err)
	assert.Equal(t, []any{kindFile, int64(1), modified.UnixMilli()}, []any{answer.Text(), answer.Int(), answer.Int()})
	assert.Equal(t, map[string]string{"x/c": "a"}, server.Files())
	assert.Zero(t, c.Effects)
}

func TestAMissingFileIsToldFromAForbiddenOne(t *testing.T) {
	server, c := start(t)
	server.Write("there", "x")
	for _, missing := range [][]any{{"stat"}, {"delete"}, {"list", false}, {"retrieve", c.Add("")}, {"rename", "b", false}} {
		require.ErrorIs(t, c.do(missing[0].(string), append([]any{"gone"}, missing[1:]...)...), hostabi.NotFound, missing[0])
	}
	server.Refuse("RETR", "550 Failed to open file.")
	_, err := c.get("there")
	require.ErrorIs(t, err, hostabi.Denied)
	server.Refuse("DELE", "550 Delete operation failed.")
	require.ErrorIs(t, c.do("delete", "there"), hostabi.Denied)
}

func TestNothingIsOverwrittenUnasked(t *testing.T) {
	for _, size := range []string{"", "502 Not implemented.", "550 Permission denied."} {
		server, c := start(t)
		if size != "" {
			server.Refuse("SIZE", size)
		}
		server.Write(".old", "old")
		require.NoError(t, c.put("new", "new"))
		require.ErrorIs(t, c.put(".old", "x"), hostabi.Exists, size)
		require.ErrorIs(t, c.do("rename", "new", ".old", false), hostabi.Exists, size)
		assert.Equal(t, map[string]string{".old": "old", "new": "new"}, server.Files())
	}
}

func TestReplacingWhereRenameDoesNotOverwrite(t *testing.T) {
	server, c := start(t)
	server.Write("old", "old")
	server.Write("new", "new")
	refusals := 2
	on(server, "RNTO", func(session *ftptest.Session, to string) {
		if to == "/old" && refusals > 0 {
			refusals--
			session.Reply("550 Cannot rename.")
			return
		}
		session.Obey("RNTO", to)
	})
	require.Error(t, c.do("rename", "new", "old", true))
	assert.Equal(t, map[string]string{"old": "old", "new": "new"}, server.Files(), "a failure puts the old file back")

	on(server, "RNTO", func(session *ftptest.Session, to string) {
		if _, err := os.Stat(server.Path(to)); err == nil {
			session.Reply("550 It exists.")
			return
		}
		session.Obey("RNTO", to)
	})
	require.NoError(t, c.do("rename", "new", "old", true))
	assert.Equal(t, map[string]string{"old": "new"}, server.Files())
}

// task is another task of the same component.
type task struct {
	*hosttest.Call
	component host.Component
}

func (t task) Component() host.Component { return t.component }

func TestOfConcurrentTasksOneGetsAName(t *testing.T) {
	server, c := start(t)
	store := Operations(&ftptest.Resolver{})["ftp.store"]
	results := make([]error, 8)
	var tasks sync.WaitGroup
	for i := range results {
		call := task{hosttest.New(t, host.Access{}, nil), c.Call}
		tasks.Go(func() {
			arguments := hostabi.ReadFields(hosttest.Fields(c.options, "same", call.Add(strconv.Itoa(i)), false))
			_, results[i] = store(call, &arguments, nil)
		})
	}
	tasks.Wait()
	for i, err := range results {
		if strconv.Itoa(i) == server.Files()["same"] {
			require.NoError(t, err)
		} else {
			require.ErrorIs(t, err, hostabi.Exists)
		}
	}
}

func TestACutDownloadFails(t *testing.T) {
	for name, cut := range map[string]func(*ftptest.Session){
		"the server admits it":      func(s *ftptest.Session) { s.Send("01234", "426 Aborted.") },
		"the server claims success": func(s *ftptest.Session) { s.Send("01234", "226 Transfer complete.") },
		"the server dies": func(s *ftptest.Session) {
			s.Transfer(func(data net.Conn) error {
				defer s.HangUp()
				_, err := io.WriteString(data, "0123456789")
				return err
			}, "226 Never sent.")
		},
	} {
		t.Run(name, func(t *testing.T) {
			server, c := start(t)
			server.Write("a", "0123456789")
			on(server, "RETR", func(session *ftptest.Session, _ string) { cut(session) })
			_, err := c.get("a")
			require.Error(t, err)

			server.Intercept(nil)
			content, err := c.get("a")
			require.NoError(t, err)
			assert.Equal(t, "0123456789", content)
		})
	}
}

func TestACutUploadFailsAndLeavesNoStump(t *testing.T) {
	for last, message := range map[string]string{"452 The disk is full.": "The disk is full", "226 Transfer complete.": "stored 4 of the"} {
		server, c := start(t)
		on(server, "STOR", func(session *ftptest.Session, name string) {
			session.Transfer(func(data net.Conn) error {
				if last[0] == '2' {
					_, _ = io.Copy(io.Discard, data)
				}
				return os.WriteFile(server.Path(name), []byte("part"), 0o600)
			}, last)
		})
		require.ErrorContains(t, c.put("a", strings.Repeat("x", 8<<20)), message)
		assert.Empty(t, server.Files())
	}
}

func TestARefusedUploadLeavesTheOldFile(t *testing.T) {
	server, c := start(t)
	server.Write("a", "old")
	server.Refuse("STOR", "553 Could not create file.")
	require.ErrorIs(t, c.do("store", "a", c.Add("new"), true), hostabi.Denied)
	assert.Equal(t, map[string]string{"a": "old"}, server.Files())
}

// stopped ends the guest's call in mid-transfer, as the engine does.
type stopped struct{ *hosttest.Call }

func (stopped) Writer(hostabi.Handle) io.Writer { return stopped{} }

func (stopped) Write([]byte) (int, error) { panic(errors.New("stopped")) }

func TestAConnectionIsNotReusedAfterAPanic(t *testing.T) {
	server, c := start(t)
	server.Write("a", "content")
	arguments := hostabi.ReadFields(hosttest.Fields(c.options, "a", 1))
	assert.PanicsWithError(t, "stopped", func() {
		_, _ = Operations(&ftptest.Resolver{})["ftp.retrieve"](stopped{c.Call}, &arguments, nil)
	})
	content, err := c.get("a")
	require.NoError(t, err)
	assert.Equal(t, "content", content)
	assert.Len(t, server.Commands("USER"), 2)
}

func TestASCIIModeConvertsLineEnds(t *testing.T) {
	server, c := start(t, "ascii", true)
	require.NoError(t, c.put("a", "one\ntwo\r\nthree\r"))
	assert.Equal(t, "one\r\ntwo\r\nthree\r", server.Files()["a"])
	content, err := c.get("a")
	require.NoError(t, err)
	assert.Equal(t, "one\ntwo\nthree\r", content)
	assert.Equal(t, []string{"TYPE I", "TYPE A", "TYPE I", "TYPE A", "TYPE I"}, server.Commands("TYPE"))
}

func TestLatin1Names(t *testing.T) {
	server, c := start(t, "latin1", true)
	require.NoError(t, c.put("Grüße", "x"))
	assert.Equal(t, map[string]string{"Gr\xfc\xdfe": "x"}, server.Files())
	assert.Equal(t, "Grüße", c.list("", false)[0].name)
	require.ErrorIs(t, c.put("北京", "x"), hostabi.Invalid)
	require.ErrorIs(t, c.put("ÿ", "x"), hostabi.Invalid, "byte 255 is Telnet's escape")
	assert.Equal(t, kindUnreadable, newClient(t, server).list("", false)[0].kind)
}

func TestRawCommandsShareTheUploadsConnection(t *testing.T) {
	server, c := start(t)
	require.NoError(t, c.do("mkdir", "in"))
	require.NoError(t, c.do("store", "in/a", c.Add("x"), true, "noop", "MKD made"))
	assert.DirExists(t, server.Path("in/made"))
	assert.Len(t, server.Commands("USER"), 1)

	err := c.do("command", "in", "SITE token hush-hush", "DELE a")
	require.ErrorContains(t, err, "answered SITE with 500")
	assert.NotContains(t, err.Error(), "hush-hush")
	assert.Equal(t, map[string]string{"in/a": "x"}, server.Files(), "a refusal ends the commands")
	assert.Len(t, server.Commands("USER"), 2, "a connection is not reused after raw commands")
}
