//go:build integration

package integration

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

const (
	putFlow = `
name: put
inputPorts: [{name: in}]
processors:
  - {name: put, type: PutFTP, concurrentTasks: 3, penaltyDuration: 100 ms, yieldDuration: 100 ms, autoTerminate: [success, reject],
     properties: {%s, Remote Path: "a dir/${directory}", Create Directory: true, Reject Zero-Byte Files: false}}
connections:
  - {from: in, to: put}
  - {from: put, relationships: [failure], to: put}
`
	getFlow = `
name: get
outputPorts: [{name: out}]
processors:
  - {name: get, type: GetFTP, yieldDuration: 100 ms,
     properties: {%s, Remote Path: a dir, Search Recursively: true, Ignore Dotted Files: false, Settle Time: 1 sec}}
connections:
  - {from: get, relationships: [success], to: out}
`
	listAndFetchFlow = `
name: list
outputPorts: [{name: out}]
processors:
  - {name: list, type: ListFTP, properties: {%[1]s, Remote Path: a dir, Search Recursively: true, Ignore Dotted Files: false, Settle Time: 0 sec}}
  - {name: fetch, type: FetchFTP, concurrentTasks: 2, autoTerminate: [not.found, permission.denied, comms.failure],
     properties: {%[1]s, Remote File: "${path}/${filename}", %[2]s}}
connections:
  - {from: list, relationships: [success], to: fetch}
  - {from: fetch, relationships: [success], to: out}
`
)

func deploy(t *testing.T, flow string, values ...any) *flowtest.Rig {
	t.Helper()
	rig := flowtest.New(t, flowtest.WithResolver(&ftptest.Resolver{}))
	rig.Deploy(fmt.Sprintf(flow, values...))
	return rig
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, 5*time.Millisecond)
}

func noise(size int) string {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return string(content)
}

// digests keeps a failure's message short.
func digests(prefix string, files map[string]string) map[string]string {
	short := map[string]string{}
	for name, content := range files {
		short[prefix+name] = fmt.Sprintf("%d bytes, %.8x", len(content), sha256.Sum256([]byte(content)))
	}
	return short
}

func received(t *testing.T, rig *flowtest.Rig) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, file := range rig.Drain("out") {
		name := file.Attributes["filename"]
		_, repeated := files[name]
		require.False(t, repeated, name)
		files[name] = file.Content
	}
	return digests("", files)
}

func awkwardFiles() map[string]string {
	files := map[string]string{"empty": "", "large.bin": noise(48 << 20), strings.Repeat("n", 251) + ".txt": "the longest name"}
	for _, name := range []string{
		" leading", "trailing ", "two  spaces", "北京 Grüße.csv", "-l", "~", "*", "{a,b}", `"quoted"`, `back\slash`,
		"tab\there", "a -> b", "100%s", "${name}", ".hidden", "20200101120000 x", "type=file; x",
	} {
		files[name] = "line\r\n" + name + "\n"
	}
	return files
}

func TestFilesTravelThroughAllFourProcessors(t *testing.T) {
	files := awkwardFiles()
	for _, tlsMode := range []string{"None", "Explicit", "Implicit"} {
		t.Run(tlsMode, func(t *testing.T) {
			server := startVsftpd(t, tlsMode, "")
			travel(t, strings.Clone, server.Home, server.login(), files)
		})
	}
}

// travel puts, lists, fetches and gets files, with flows that adapt has fitted to the protocol.
func travel(t *testing.T, adapt func(flow string) string, server ftptest.Home, login string, files map[string]string) {
	put := deploy(t, adapt(putFlow), login)
	for name, content := range files {
		put.Send("in", content, "filename", name, "directory", "[x]*")
	}
	put.RunUntilIdle()
	require.Equal(t, digests("a dir/[x]*/", files), digests("", server.Files()))

	list := deploy(t, adapt(listAndFetchFlow), login, "")
	list.RunUntilIdle()
	assert.Equal(t, digests("", files), received(t, list))
	list.Restart()
	list.RunUntilIdle()
	assert.Empty(t, received(t, list))

	get := deploy(t, adapt(getFlow), login)
	get.RunUntilIdle()
	assert.Equal(t, digests("", files), received(t, get))
	assert.Empty(t, digests("", server.Files()))
	for _, rig := range []*flowtest.Rig{put, list, get} {
		assert.NotRegexp(t, "WARN|ERROR", rig.Logs())
	}
}

func TestFetchMovesAFileAndSurvivesAMissingOne(t *testing.T) {
	server := startVsftpd(t, "Explicit", "deny_file=secret\n")
	for _, name := range []string{"first", "gone", "secret", "z last"} {
		server.Write("a dir/"+name, name)
	}
	rig := deploy(t, listAndFetchFlow, server.login(), "Completion Strategy: Move File, Move Destination Directory: done/today, Create Directory: true")
	require.NoError(t, rig.Flow.RunOnce(t.Context(), "list"))
	require.NoError(t, os.Remove(server.Path("a dir/gone")))
	rig.RunUntilIdle()
	assert.Equal(t, digests("", map[string]string{"first": "first", "z last": "z last"}), received(t, rig))
	assert.Equal(t, map[string]string{"done/today/first": "first", "done/today/z last": "z last", "a dir/secret": "secret"}, server.Files())
	assert.Contains(t, rig.Logs(), "goes to not.found")
	assert.Contains(t, rig.Logs(), "goes to permission.denied")
}

func TestPutSetsTheTimeAndConvertsText(t *testing.T) {
	server := startVsftpd(t, "None", "")
	rig := deploy(t, putFlow, server.login()+`, Transfer Mode: ASCII, Last Modified Time: "2020-01-31T13:00:00+0100", Conflict Resolution: REPLACE, post.cmd.1: MKD sent`)
	server.Write("a dir/a", "old")
	rig.Send("in", "one\r\ntwo\n", "filename", "a")
	rig.RunUntilIdle()
	assert.Equal(t, map[string]string{"a dir/a": "one\ntwo\n"}, server.Files())
	assert.DirExists(t, server.Path("a dir/sent"))
	info, err := os.Stat(server.Path("a dir/a"))
	require.NoError(t, err)
	assert.Equal(t, time.Date(2020, 1, 31, 12, 0, 0, 0, time.UTC), info.ModTime().UTC())
}

func TestAWrongPasswordAndAnUntrustedServerAreNamed(t *testing.T) {
	server := startVsftpd(t, "Explicit", "")
	untrusted, _, _ := strings.Cut(server.login(), ", Trusted")
	for login, message := range map[string]string{strings.Replace(server.login(), ftptest.Password, "hush-hush", 1): "refused the login", untrusted: "certificate"} {
		rig := deploy(t, putFlow, login)
		rig.Send("in", "x")
		rig.Start()
		eventually(t, func() bool { return strings.Contains(rig.Logs(), message) })
		assert.NotContains(t, rig.Logs(), "hush-hush")
	}
	assert.Empty(t, server.Files())
}

func TestKillingTheServerInMidTransferLosesNothing(t *testing.T) {
	for _, tlsMode := range []string{"None", "Explicit"} {
		t.Run(tlsMode, func(t *testing.T) {
			server := startVsftpd(t, tlsMode, "anon_max_rate=2000000\n")
			files := map[string]string{"slow": noise(4 << 20)}

			put := deploy(t, putFlow, server.login())
			put.Send("in", files["slow"], "filename", "slow")
			put.Start()
			eventually(t, func() bool { return len(server.Files()) > 0 })
			server.crash(t)
			eventually(t, func() bool { return put.Status().Queued == 0 })
			assert.Contains(t, put.Logs(), "goes to failure")
			require.Equal(t, digests("a dir/", files), digests("", server.Files()))

			get := deploy(t, strings.Replace(getFlow, "1 sec", "0 sec", 1), server.login())
			get.Start()
			eventually(t, func() bool { return server.busyWith("a dir/slow") })
			server.crash(t)
			eventually(t, func() bool { return len(server.Files()) == 0 })
			assert.Contains(t, get.Logs(), "cannot download")
			assert.Equal(t, digests("", files), received(t, get))
		})
	}
}

func TestThePenalizeAndYieldExample(t *testing.T) {
	server := startVsftpd(t, "None", "")
	server.Write("report.txt", "there first")
	source, err := os.ReadFile("../../examples/penalize-and-yield/flow.yaml")
	require.NoError(t, err)
	rig := flowtest.New(t, flowtest.WithResolver(&ftptest.Resolver{}),
		flowtest.WithParameters(map[string]string{"port": strconv.Itoa(server.port), "password": ftptest.Password}))
	rig.Deploy(string(source))
	uploadIs := func(state engine.NodeState) func() bool {
		return func() bool {
			return slices.ContainsFunc(rig.Status().Nodes, func(node engine.NodeStatus) bool { return node.ID == "upload" && node.State == state })
		}
	}
	start := func(nodes ...string) {
		for _, node := range nodes {
			require.NoError(t, rig.Flow.Start(node))
		}
	}

	start("sources", "upload", "log", "wrong name")
	eventually(t, uploadIs(engine.StatePenalized))
	start("good")
	eventually(t, func() bool { return strings.Contains(rig.Logs(), "ftp.directory") }) // LogAttribute has seen it
	assert.ElementsMatch(t, []string{"there first", "A file with a name of its own"}, slices.Collect(maps.Values(server.Files())))
	start("wrong host")
	eventually(t, uploadIs(engine.StateYielded))
	assert.Contains(t, rig.Logs(), "unknown.invalid")
}
