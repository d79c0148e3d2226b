//go:build integration

package integration

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
)

// As the user who runs the tests, and by key, sshd needs no account of its own.
const sshdConfiguration = `HostKey %[2]s/host
HostKey %[2]s/host-rsa
AuthorizedKeysFile %[2]s/user.pub
StrictModes no
UsePAM no
PermitRootLogin yes
PasswordAuthentication no
KbdInteractiveAuthentication no
LogLevel QUIET
Subsystem sftp internal-sftp -d %[1]s %[3]s
`

// sshd is Debian's OpenSSH, whose SFTP sessions start in Home.
type sshd struct {
	ftptest.Home
	*inetd
	keys ftptest.Home
	user string
}

func keygen(t *testing.T, arguments ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "ssh-keygen", arguments...).Output()
	require.NoError(t, err)
	return strings.TrimSpace(string(output))
}

// startSshd takes flags for the SFTP server.
func startSshd(t *testing.T, flags string) *sshd {
	t.Helper()
	self, err := user.Current()
	require.NoError(t, err)
	s := &sshd{Home: ftptest.NewHome(t), keys: ftptest.NewHome(t), user: self.Username}
	keygen(t, "-q", "-t", "ed25519", "-N", "", "-f", s.keys.Path("host"))
	keygen(t, "-q", "-t", "rsa", "-b", "2048", "-N", "", "-f", s.keys.Path("host-rsa"))
	keygen(t, "-q", "-t", "ed25519", "-a", "1", "-N", ftptest.Password, "-f", s.keys.Path("user"))
	s.keys.Write("sshd_config", fmt.Sprintf(sshdConfiguration, s.Dir, s.keys.Dir, flags))
	s.inetd = startInetd(t, "/usr/sbin/sshd", "-i", "-f", s.keys.Path("sshd_config"))
	return s
}

func (s *sshd) fingerprint(t *testing.T, key string) string {
	return keygen(t, "-l", "-f", s.keys.Path(key+".pub"))
}

// loginWith gives the properties that reach the server, given those that say how to trust it.
func (s *sshd) loginWith(trust string) string {
	return fmt.Sprintf("Hostname: %s, Port: %d, Username: %s, Private Key Path: %q, Private Key Passphrase: %s, %s",
		ftptest.Host, s.port, s.user, s.keys.Path("user"), ftptest.Password, trust)
}

func (s *sshd) login(t *testing.T) string {
	return s.loginWith(fmt.Sprintf("Host Key: %q", s.fingerprint(t, "host")))
}

func overSSH(flow string) string { return strings.ReplaceAll(flow, "FTP", "SFTP") }

func TestFilesTravelThroughAllFourSFTPProcessors(t *testing.T) {
	t.Parallel()
	server, files := startSshd(t, ""), awkwardFiles()
	files["line\nbreak"] = "FTP cannot carry this name"
	travel(t, overSSH, server.Home, server.login(t), files)
}

func TestSFTPChecksTheHostKey(t *testing.T) {
	t.Parallel()
	server := startSshd(t, "")
	public := server.keys.Files()
	name := fmt.Sprintf("[%s]:%d ", ftptest.Host, server.port)
	knownHosts := func(file, text string) string {
		server.keys.Write(file, text)
		return fmt.Sprintf("Host Key File: %q", server.keys.Path(file))
	}
	hashed := knownHosts("hashed", name+public["host-rsa.pub"])
	keygen(t, "-H", "-f", server.keys.Path("hashed"))
	for login, refusal := range map[string]string{
		server.loginWith(hashed): "",
		server.loginWith(fmt.Sprintf("Host Key: %q", public["host-rsa.pub"])):                                  "",
		server.loginWith(knownHosts("wild", "# note\nnonsense\n[*.invalid]:* "+public["host.pub"])):            "",
		server.loginWith("Strict Host Key Checking: false"):                                                    "",
		server.login(t) + ", Algorithm Negotiation: CUSTOM, Ciphers Allowed: 'future, aes256-ctr'":             "",
		server.loginWith("Strict Host Key Checking: true"):                                                     strings.Fields(server.fingerprint(t, "host"))[1] + " is not known",
		server.loginWith(fmt.Sprintf("Strict Host Key Checking: false, Host Key: %q", public["user.pub"])):     "it may be another machine",
		server.loginWith(knownHosts("other", ftptest.Host+" "+public["host.pub"])):                             "is not known",
		server.loginWith(knownHosts("gone", name+public["host.pub"]+"@revoked * "+public["host.pub"])):         "is revoked",
		server.login(t) + ", Algorithm Negotiation: CUSTOM, Ciphers Allowed: 3des-cbc":                         "no common algorithm",
		strings.Replace(server.login(t), ftptest.Password, "hush-hush", 1):                                     "cannot be used",
		strings.Replace(server.login(t), strconv.Quote(server.keys.Path("user")), server.keys.Path("host"), 1): "refused the login",
	} {
		rig := deploy(t, strings.NewReplacer("FTP", "SFTP", "100 ms", "1 hour", "concurrentTasks: 3, ", "").Replace(putFlow), login)
		rig.Send("in", "x")
		rig.Send("in", "y")
		rig.Start()
		if refusal == "" {
			eventually(t, func() bool { return rig.Status().Queued == 0 })
			continue
		}
		eventually(t, func() bool { return strings.Contains(rig.Logs(), "goes to failure") })
		assert.Equal(t, 1, strings.Count(rig.Logs(), refusal), rig.Logs())
		assert.NotContains(t, rig.Logs(), "hush-hush")
	}
	assert.Len(t, server.Files(), 10)
}

func TestSFTPReplacesOnlyWhenToldTo(t *testing.T) {
	t.Parallel()
	// The second server is one of the many that cannot rename onto a file.
	for _, flags := range []string{"", "-P posix-rename"} {
		server := startSshd(t, flags)
		server.Write("a dir/a", "old")
		for conflict, settings := range map[string]string{"REJECT": "Dot Rename: false", "RENAME": "Dot Rename: true"} {
			rig := deploy(t, overSSH(putFlow), server.login(t)+", Conflict Resolution: "+conflict+", "+settings)
			rig.Send("in", conflict, "filename", "a")
			rig.RunUntilIdle()
		}
		require.Equal(t, map[string]string{"a dir/a": "old", "a dir/1.a": "RENAME"}, server.Files())

		rig := deploy(t, overSSH(putFlow), server.login(t)+`, Conflict Resolution: REPLACE, Permissions: rw-r-----, Last Modified Time: "2020-01-31T13:00:00+0100"`)
		rig.Send("in", "new", "filename", "a")
		rig.RunUntilIdle()
		assert.Equal(t, map[string]string{"a dir/a": "new", "a dir/1.a": "RENAME"}, server.Files())

		list := deploy(t, strings.Replace(overSSH(listAndFetchFlow), "Settle Time", "Minimum File Age: 1 day, Settle Time", 1), server.login(t), "Completion Strategy: Delete File")
		list.RunUntilIdle()
		listed := list.Drain("out")
		require.Len(t, listed, 1)
		assert.Subset(t, listed[0].Attributes, map[string]string{
			"file.permissions": "rw-r-----", "file.lastModifiedTime": "2020-01-31T12:00:00+0000", "file.owner": strconv.Itoa(os.Getuid()), "sftp.listing.user": server.user,
		})
		assert.Equal(t, map[string]string{"a dir/1.a": "RENAME"}, server.Files())
	}
}

func TestSFTPLosesNothingWhenEitherSideDies(t *testing.T) {
	t.Parallel()
	server, files := startSshd(t, ""), map[string]string{}
	put := deploy(t, overSSH(putFlow), server.login(t)+", Conflict Resolution: REPLACE")
	for i := range 60 {
		name := strconv.Itoa(i)
		files[name] = name + noise(1<<20)
		put.Send("in", files[name], "filename", name)
	}
	count := func() int {
		entries, _ := os.ReadDir(server.Path("a dir"))
		return len(entries)
	}
	suffer := func(rig *flowtest.Rig, operation string, progress func() int) {
		for i, after := range []bool{false, true} {
			rig.PowerCutAt(flowtest.CutPoint{Operation: operation, Skip: 4, After: after}, rand.New(rand.NewPCG(1, uint64(i))), rig.Start)
		}
		rig.Start()
		// Each crash waits for progress, so that it comes in mid-stream.
		for _, done := range []int{20, 35} {
			require.Eventually(t, func() bool { return progress() > done }, time.Minute, time.Millisecond)
			server.crash(t)
		}
	}
	suffer(put, "sftp.rename", count)
	eventually(t, func() bool { return put.Status().Queued == 0 })
	require.Equal(t, digests("a dir/", files), digests("", server.Files()))

	get := deploy(t, strings.Replace(overSSH(getFlow), "1 sec", "0 sec", 1), server.login(t))
	suffer(get, "sftp.delete", func() int { return len(files) - count() })
	eventually(t, func() bool { return count() == 0 })
	assert.Equal(t, digests("", files), received(t, get))
}

func TestTheSFTPReferenceExamples(t *testing.T) {
	t.Parallel()
	server := startSshd(t, "")
	run := func(name string, parameters map[string]string) *flowtest.Rig {
		rig := flowtest.New(t)
		parameters["port"], parameters["user"], parameters["hostKey"] = strconv.Itoa(server.port), server.user, server.fingerprint(t, "host")
		parameters["key"], parameters["passphrase"] = server.keys.Path("user"), ftptest.Password
		rig.DeployExample(name, parameters)
		rig.RunUntilIdle()
		return rig
	}
	run("PutSFTP.example.yaml", map[string]string{})
	require.Equal(t, map[string]string{"hello.txt": "hello"}, server.Files())
	server.Write("outbox/a.txt", "hello")
	for _, name := range []string{"FetchSFTP.example.yaml", "GetSFTP.example.yaml"} {
		saved, err := os.ReadFile(run(name, map[string]string{"settle": "0 sec"}).Path("inbox/a.txt"))
		require.NoError(t, err, name)
		assert.Equal(t, "hello", string(saved), name)
	}
	assert.Len(t, server.Files(), 1)
}
