package ftp

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
)

func TestNoArgumentBecomesACommand(t *testing.T) {
	server, c := start(t)
	for _, text := range []string{"a\r\nDELE b", "a\nDELE b", "a\rDELE b", "a\x00", "a\xff\xf4", strings.Repeat("a", 5000)} {
		for _, operation := range [][]any{
			{"list", text, false},
			{"stat", text},
			{"retrieve", text, c.Add("")},
			{"store", text, c.Add(""), true},
			{"store", "a", c.Add(""), true, "SITE " + text},
			{"rename", text, "a", true},
			{"rename", "a", text, true},
			{"delete", text},
			{"mkdir", text},
			{"chmod", text, 0o600},
			{"touch", text, 0},
			{"command", text, "NOOP"},
			{"command", "", "NOOP", text},
		} {
			require.ErrorIs(t, c.do(operation[0].(string), operation[1:]...), hostabi.Invalid, "%q", operation)
		}
		require.ErrorIs(t, newClient(t, server, "user", text).do("stat", "a"), hostabi.Invalid)
		err := newClient(t, server, "password", "hush"+text).do("stat", "a")
		require.ErrorIs(t, err, hostabi.Invalid)
		assert.NotContains(t, err.Error(), "hush")
	}
	for _, command := range []string{"PORT 127,0,0,1,4,0", " eprt |1|127.0.0.1|1024|", "PORT\t1", "PROT C", "USER other", ""} {
		require.ErrorIs(t, c.do("command", "", command), hostabi.Invalid, command)
	}
	assert.Empty(t, server.Commands(""))
}

func TestMalformedRequestsAreRefused(t *testing.T) {
	server, c := start(t)
	require.ErrorIs(t, c.do("store", "a"), hostabi.Invalid)
	require.ErrorIs(t, c.do("chmod", "a", -1), hostabi.Invalid)
	for _, option := range [][]any{{"tls", "maybe"}, {"colour", "red"}, {"port", "21"}, {"port", 1 << 40}, {"tls", "explicit", "trusted", "not PEM"}} {
		require.ErrorIs(t, newClient(t, server, option...).do("stat", "a"), hostabi.Invalid, option)
	}
	assert.Empty(t, server.Commands(""))
}

func TestTheGrantIsCheckedOnEveryOperation(t *testing.T) {
	server, c := start(t)
	require.NoError(t, c.put("a", "x"))
	c.Access().Grants.Sockets = nil
	require.ErrorIs(t, c.do("delete", "a"), hostabi.Denied)
	assert.Len(t, server.Files(), 1)
}

func TestAnUnknownHostIsUnavailable(t *testing.T) {
	_, c := start(t, "host", "unknown.invalid")
	err := c.do("stat", "a")
	require.ErrorIs(t, err, hostabi.Unavailable)
	assert.Contains(t, err.Error(), "unknown.invalid")
}

func TestAnotherPasswordDoesNotRideOnAnOpenConnection(t *testing.T) {
	server, c := start(t)
	require.NoError(t, c.put("a", "x"))
	on(server, "PASS", func(session *ftptest.Session, password string) { session.Reply("530 " + password + " is wrong.") })
	c.options = c.options.Text("password").Text("hush-hush")
	err := c.do("stat", "a")
	require.ErrorIs(t, err, hostabi.Unavailable)
	assert.Contains(t, err.Error(), `refused the login of "weir": 530`)
	assert.NotContains(t, err.Error(), "hush-hush")
}

func TestTheServerIsVerified(t *testing.T) {
	right, other := ftptest.NewCertificate(t, ftptest.Host), ftptest.NewCertificate(t, "other.invalid")
	for name, test := range map[string]struct {
		served           *ftptest.Certificate
		trusted, problem string
	}{
		"by the system's authorities": {right, "", "certificate"},
		"by another authority":        {right, other.AuthorityPEM, "unknown authority"},
		"for another name":            {other, other.AuthorityPEM, "not ftp.invalid"},
		"against another certificate": {right, other.PEM, "unknown authority"},
		"without TLS":                 {nil, right.AuthorityPEM, "refused AUTH TLS"},
	} {
		t.Run(name, func(t *testing.T) {
			server := ftptest.Start(t, ftptest.Options{Certificate: test.served})
			require.ErrorContains(t, newClient(t, server, "tls", "explicit", "trusted", test.trusted).put("a", "x"), test.problem)
			assert.Equal(t, []string{"AUTH TLS"}, server.Commands(""), "the login is never sent")
		})
	}
	server := ftptest.Start(t, ftptest.Options{Certificate: other})
	require.NoError(t, newClient(t, server, "tls", "explicit", "trusted", other.PEM).put("a", "x"), "its own certificate needs no name")
}

func TestDataGoesOnlyToTheControlAddress(t *testing.T) {
	server, c := start(t)
	server.Intercept(func(session *ftptest.Session, verb, _ string) bool {
		switch verb {
		case "EPSV":
			session.Reply("500 Unknown command.")
		case "PASV": // the port is open on 127.0.0.1 alone
			port := session.Listen()
			session.Reply(fmt.Sprintf("227 Entering Passive Mode (127,0,0,2,%d,%d).", port>>8, port&0xff))
		}
		return verb == "EPSV" || verb == "PASV"
	})
	require.NoError(t, c.put("a", "x"))
	server.Refuse("PASV", "227 Entering Passive Mode (127,0,0,1,0,0).")
	require.ErrorContains(t, c.put("b", "x"), "named no data port")
}

func TestAConnectionThatDiedWhileIdleIsReplaced(t *testing.T) {
	server, c := start(t)
	require.NoError(t, c.put("a", "x"))
	server.HangUp()
	require.NoError(t, c.put("b", "x"))
	assert.Len(t, server.Files(), 2)
}

func TestStoppingLogsOut(t *testing.T) {
	server, c := start(t)
	require.NoError(t, c.put("a", "x"))
	c.Stop()
	require.Eventually(t, func() bool { return server.Connections() == 0 }, 10*time.Second, time.Millisecond)
}

func TestSilenceTimesOutAndAStopEndsIt(t *testing.T) {
	for _, verb := range []string{"USER", "SIZE", "RETR"} {
		for _, timeout := range []int{250, 0} {
			server, c := start(t, "connectTimeout", timeout, "dataTimeout", timeout)
			server.Write("a", "x")
			ctx, stop := context.WithCancel(t.Context())
			c.Context = ctx
			stall := func() {
				if timeout == 0 {
					stop()
				}
			}
			on(server, verb, func(session *ftptest.Session, _ string) {
				if verb != "RETR" {
					stall()
					return
				}
				session.Transfer(func(data net.Conn) error {
					stall()
					_, err := io.Copy(io.Discard, data)
					return err
				}, "226 Late.")
			})
			_, err := c.get("a")
			stop()
			require.ErrorIs(t, err, hostabi.Unavailable, verb)
			assert.Contains(t, err.Error(), "timed out", verb)
		}
	}
}

func TestRepliesAreBounded(t *testing.T) {
	for reply, problem := range map[string]string{
		"213 " + strings.Repeat("9", 1<<20):          "longer than 64 KiB",
		"213-" + strings.Repeat(" more\r\n", 20_000): "longer than 64 KiB",
		"SSH-2.0 " + ftptest.Password:                "not FTP",
	} {
		server, c := start(t)
		server.Refuse("SIZE", reply)
		err := c.do("stat", "a")
		require.ErrorContains(t, err, problem)
		assert.NotContains(t, err.Error(), ftptest.Password)
	}
}
