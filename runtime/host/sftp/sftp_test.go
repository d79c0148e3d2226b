package sftp

import (
	"crypto/ed25519"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"testing"
	"testing/fstest"

	"github.com/pkg/sftp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/hosttest"
)

// serve runs a server on loopback that asks for the password as a challenge, and gives a way to call it.
func serve(t *testing.T, handlers sftp.Handlers, options ...any) (*hosttest.Call, hostabi.Fields) {
	signer, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	require.NoError(t, err)
	config := &ssh.ServerConfig{KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
		if answers, err := ask("", "", []string{"Password: "}, []bool{false}); err != nil || answers[0] != "right" {
			return nil, errors.New("wrong")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(signer)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			go serveSession(socket, config, handlers)
		}
	}()
	login := []any{
		"host", "127.0.0.1", "port", listener.Addr().(*net.TCPAddr).Port, "user", "weir", "password", "right", "hostKey", ssh.FingerprintSHA256(signer.PublicKey()),
	}
	access := host.Access{Policy: host.Policy{Operator: true}, Grants: flow.Grants{Sockets: []string{"127.0.0.1:*"}}}
	return hosttest.New(t, access, Operations(nil)), hosttest.Fields(append(login, options...)...)
}

func serveSession(socket net.Conn, config *ssh.ServerConfig, handlers sftp.Handlers) {
	defer socket.Close()
	_, channels, requests, err := ssh.NewServerConn(socket, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	if channel, requests, err := (<-channels).Accept(); err == nil && (<-requests).Reply(true, nil) == nil {
		_ = sftp.NewRequestServer(channel, handlers).Serve()
	}
}

func TestAPasswordOpensTheServerAndChangesWaitForTheDisk(t *testing.T) {
	call, options := serve(t, sftp.InMemHandler())
	_, err := call.Run("sftp.store", options, "/a", call.Add("content"), false)
	require.NoError(t, err)
	_, err = call.Run("sftp.store", options, "/a", call.Add("other"), false)
	require.ErrorIs(t, err, hostabi.Exists)
	file := call.Add("")
	_, err = call.Run("sftp.retrieve", options, "/a", file)
	require.NoError(t, err)
	assert.Equal(t, "content", call.Written(file))
	assert.Equal(t, 2, call.Effects)
	assert.Zero(t, call.Memory)

	for path, code := range map[string]hostabi.Code{"/b": hostabi.NotFound, "/": hostabi.NotFound, "/a\x00": hostabi.Invalid} {
		_, err = call.Run("sftp.retrieve", options, path, file)
		require.ErrorIs(t, err, code, path)
	}
	_, err = call.Run("sftp.stat", options.Text("password").Text("wrong"), "/a")
	require.ErrorContains(t, err, `refused the login of "weir"`)
}

func TestHostsAndKeyFilesNeedGrants(t *testing.T) {
	call, options := serve(t, sftp.InMemHandler())
	_, err := call.Run("sftp.stat", hosttest.Fields("host", "localhost"), "/")
	require.ErrorIs(t, err, hostabi.Denied)
	for _, option := range []string{"keyFile", "knownHostsFile"} {
		_, err = call.Run("sftp.stat", options.Text(option).Text(t.TempDir()), "/")
		require.ErrorContains(t, err, "grant", option)
	}
}

// endless lists one file again and again, or with hang set says nothing.
type endless struct{ hang <-chan struct{} }

func (e endless) Filelist(*sftp.Request) (sftp.ListerAt, error) { return e, nil }

func (e endless) ListAt(entries []fs.FileInfo, _ int64) (int, error) {
	if e.hang != nil {
		<-e.hang
		return 0, io.EOF
	}
	info, err := fstest.MapFS{"a": {}}.Stat("a")
	for i := range entries {
		entries[i] = info
	}
	return len(entries), err
}

func TestAnEndlessListingAndASilentServerAreGivenUp(t *testing.T) {
	call, options := serve(t, sftp.Handlers{FileList: endless{}})
	_, err := call.Run("sftp.list", options, "/", true)
	require.ErrorIs(t, err, hostabi.Limit)

	call, options = serve(t, sftp.Handlers{FileList: endless{t.Context().Done()}}, "dataTimeout", 50)
	_, err = call.Run("sftp.list", options, "/", true)
	require.ErrorIs(t, err, hostabi.Unavailable)
	require.ErrorContains(t, err, "silent")
}

func TestEntriesAreCountedHoweverPacketsAreCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var stream []byte
	var entries int64
	for range 500 {
		packet := make([]byte, 1+random.IntN(30))
		if packet[0] = byte(packetName - random.IntN(2)); len(packet) >= 9 {
			if packet[8] = byte(random.IntN(100)); packet[0] == packetName {
				entries += int64(packet[8])
			}
		}
		stream = append(binary.BigEndian.AppendUint32(stream, uint32(len(packet))), packet...)
	}
	var counted answers
	for len(stream) > 0 {
		cut := min(len(stream), 1+random.IntN(40))
		counted.note(stream[:cut])
		stream = stream[cut:]
	}
	assert.Equal(t, entries, counted.entries)
}
