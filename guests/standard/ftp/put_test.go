package ftp_test

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
)

type files = map[string]string

// fate is what became of the one FlowFile that was sent.
type fate struct {
	relationship       string
	penalized, yielded bool
}

// put sends a FlowFile to the running processor.
func (r *rig) put(content string, attributes ...string) (result fate) {
	r.t.Helper()
	r.Start()
	r.Send("in", content, attributes...)
	r.eventually(func() bool {
		for _, relationship := range []string{"success", "failure", "reject"} {
			if queue := r.connection("to " + relationship); queue.Queued.Count > 0 {
				result = fate{relationship: relationship, penalized: queue.Penalized > 0}
			}
		}
		return result.relationship != "" && r.Node("ftp").ActiveTasks == 0
	})
	result.yielded = r.Node("ftp").State == engine.StateYielded
	require.Len(r.t, r.take(result.relationship), 1)
	return result
}

func TestATakenName(t *testing.T) {
	for resolution, want := range map[string]struct {
		fate
		files
	}{
		"":        {fate{"failure", true, false}, files{"a.txt": "old"}},
		"FAIL":    {fate{"failure", true, false}, files{"a.txt": "old"}},
		"REJECT":  {fate{"reject", false, false}, files{"a.txt": "old"}},
		"IGNORE":  {fate{"success", false, false}, files{"a.txt": "old"}},
		"RENAME":  {fate{"success", false, false}, files{"a.txt": "old", "1.a.txt": "new"}},
		"REPLACE": {fate{"success", false, false}, files{"a.txt": "new"}},
		"NONE":    {fate{"success", false, false}, files{"a.txt": "new"}},
	} {
		t.Run(resolution, func(t *testing.T) {
			properties := ""
			if resolution != "" {
				properties = "Conflict Resolution: " + resolution
			}
			r := deploy(t, "PutFTP", properties)
			r.server.Write("a.txt", "old")
			assert.Equal(t, want.fate, r.put("new", "filename", "a.txt"))
			assert.Equal(t, want.files, r.server.Files())

			assert.Equal(t, fate{"success", false, false}, r.put("free", "filename", "A.txt"))
			assert.Equal(t, fate{"reject", true, false}, r.put("", "filename", "empty"))
			if resolution != "NONE" {
				require.NoError(t, os.Mkdir(r.server.Path("directory"), 0o750))
				assert.Equal(t, fate{"reject", false, false}, r.put("x", "filename", "directory"))
			}
		})
	}
}

func TestRenamingEndsAtNinetyNine(t *testing.T) {
	r := deploy(t, "PutFTP", "Conflict Resolution: RENAME")
	r.server.Write("a", "old")
	for n := 1; n < 99; n++ {
		r.server.Write(strconv.Itoa(n)+".a", "old")
	}
	assert.Equal(t, fate{"success", false, false}, r.put("new", "filename", "a"))
	assert.Equal(t, fate{"reject", false, false}, r.put("newer", "filename", "a"))
	assert.Equal(t, "new", r.server.Files()["99.a"])
}

func TestANameTakenDuringTheUploadIsNotOverwritten(t *testing.T) {
	r := deploy(t, "PutFTP", "")
	r.server.Write(".a", "hidden")
	r.server.Intercept(func(_ *ftptest.Session, verb, _ string) bool {
		if verb == "STOR" {
			r.server.Write("a", "theirs")
		}
		return false
	})
	assert.Equal(t, fate{"failure", true, false}, r.put("ours", "filename", "a"))
	assert.Equal(t, files{"a": "theirs", ".a": "hidden"}, r.server.Files())
}

func TestTroubleWithTheServerYields(t *testing.T) {
	for name, test := range map[string]struct{ properties, host, command, reply, message string }{
		"unknown host":      {host: "unknown.invalid", message: "cannot resolve"},
		"bad login":         {command: "PASS", reply: "530 " + ftptest.Password + " is wrong.", message: "refused the login"},
		"shutdown":          {command: "SIZE", reply: "421 Closing.", message: "Closing"},
		"time-out":          {properties: "Data Timeout: 200 ms", command: "SIZE", reply: "213-To be continued", message: "timed out"},
		"refused store":     {command: "STOR", reply: "552 Over quota.", message: "Over quota"},
		"refused rename":    {command: "RNTO", reply: "553 No.", message: "RNTO"},
		"refused command":   {properties: "pre.cmd.1: SITE FOO", message: "answered SITE"},
		"missing directory": {properties: "Remote Path: nowhere", message: "set Create Directory"},
	} {
		t.Run(name, func(t *testing.T) {
			r := deploy(t, "PutFTP", test.properties)
			if test.command != "" {
				r.server.Refuse(test.command, test.reply)
			}
			attributes := []string{"filename", "a"}
			if test.host != "" {
				attributes = append(attributes, "host", test.host)
			}
			assert.Equal(t, fate{"failure", true, true}, r.put("x", attributes...))
			assert.Empty(t, r.server.Files())
			assert.Contains(t, r.Logs(), test.message)
			assert.NotContains(t, r.Logs(), ftptest.Password)
		})
	}
}

func TestTroubleWithOneFlowFileOnlyPenalizes(t *testing.T) {
	r := deploy(t, "PutFTP", `Remote Path: "./${directory}", Permissions: "${mode}", post.cmd.1: "${command}"`)
	for _, attribute := range [][2]string{
		{"filename", "a\r\nDELE b"},
		{"filename", "../a"},
		{"filename", `..\a`},
		{"filename", "x/a"},
		{"filename", ""},
		{"directory", "x/../.."},
		{"directory", "x\nDELE b"},
		{"command", "NOOP\r\nDELE b"},
		{"mode", "readable"},
		{"host", " "},
	} {
		assert.Equal(t, fate{"failure", true, false}, r.put("x", attribute[:]...), "%q", attribute)
	}
	assert.Empty(t, r.server.Commands(""))
}

func TestUploadSettings(t *testing.T) {
	r := newRig(t, ftptest.Options{Modern: true})
	r.Deploy(r.flow("PutFTP", `Remote Path: "out/${day}", Create Directory: true, Temporary Filename: "${filename}.part", Transfer Mode: ASCII,
      Permissions: rw-r-----, Last Modified Time: "2020-01-31T13:00:00+0100", Reject Zero-Byte Files: false, ftp-use-utf8: false,
      pre.cmd.10: NOOP ten, pre.cmd.9: NOOP nine, post.cmd.1: "MKD ${filename}.done", Internal Buffer Size: 1 KB`))
	require.Equal(t, "success", r.put(strings.Repeat("a\n", 1000), "filename", "a", "day", "1").relationship)
	require.Equal(t, "success", r.put("", "filename", "ü", "day", "2").relationship)

	assert.Equal(t, files{"out/1/a": strings.Repeat("a\r\n", 1000), "out/2/\xfc": ""}, r.server.Files())
	assert.Equal(t, "STOR /out/1/a.part", r.server.Commands("STOR")[0])
	assert.Equal(t, []string{"NOOP nine", "NOOP ten"}, r.server.Commands("NOOP")[:2])
	assert.DirExists(t, r.server.Path("out/1/a.done"))
	info, err := os.Stat(r.server.Path("out/1/a"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o640), info.Mode())
	assert.Equal(t, time.Date(2020, 1, 31, 12, 0, 0, 0, time.UTC), info.ModTime().UTC())
}

func TestAFileGetsItsNameOnlyOnceItIsWhole(t *testing.T) {
	for properties, stored := range map[string]string{"": `^STOR /\.[-0-9a-f]{36}\.csv$`, "Dot Rename: false": `^STOR /a\.csv$`} {
		r := deploy(t, "PutFTP", properties)
		r.put("x", "filename", "a.csv")
		assert.Regexp(t, stored, r.server.Commands("STOR")[0])
		assert.Equal(t, files{"a.csv": "x"}, r.server.Files())
	}
}

func TestARefusedModeIsOnlyAWarning(t *testing.T) {
	r := deploy(t, "PutFTP", `Permissions: "600"`)
	r.server.Refuse("SITE", "550 Permission denied.")
	assert.Equal(t, fate{"success", false, false}, r.put("x", "filename", "a"))
	assert.Contains(t, r.Logs(), "SITE CHMOD")
}

func TestBatchSizeBoundsATrigger(t *testing.T) {
	r := deploy(t, "PutFTP", "Batch Size: 2")
	for range 3 {
		r.Send("in", "x")
	}
	r.once()
	assert.Len(t, r.server.Files(), 2)
}

func TestWhatCannotBeDoneIsRefused(t *testing.T) {
	r := newRig(t, ftptest.Options{})
	for _, test := range [][3]string{
		{"PutFTP", "Connection Mode: Active", "Connection Mode"},
		{"PutFTP", "Use Compression: true", "Use Compression"},
		{"PutFTP", "Proxy Host: proxy.invalid", "Proxy Host"},
		{"PutFTP", "pre.cmd.first: NOOP", "pre.cmd.N"},
		{"PutFTP", "Permissions: readable", "not a set of permissions"},
		{"GetFTP", "Internal Buffer Size: 1 GB", "from 1 KB to 1 MB"},
		{"GetFTP", "Trusted Certificates: ca.pem", "nothing would be encrypted"},
		{"GetFTP", "Trusted Certificates: ca.pem, TLS Mode: Explicit", "must be PEM text"},
		{"ListFTP", "listing-strategy: time-window", "time-window"},
		{"FetchFTP", "Remote File: a, Completion Strategy: Move File", "Move Destination Directory"},
	} {
		assert.Contains(t, r.Problems(r.flow(test[0], test[1])).Error(), test[2])
	}
	assert.Empty(t, r.Problems(strings.Replace(r.flow("PutFTP", ""), "PutFTP", "org.apache.nifi.processors.standard.PutFTP", 1)))
}

func TestAnUploadedCopyWorksWithinItsTenantsGrants(t *testing.T) {
	policy := host.Policy{Grants: flow.Grants{Sockets: []string{ftptest.Host + ":*"}}}
	r := newRig(t, ftptest.Options{}, flowtest.AsUpload(), flowtest.WithTenant(engine.TenantConfig{Policy: policy}))
	r.resolver.Add("other.invalid")
	r.Deploy(r.flow("PutFTP", ""))
	assert.Equal(t, fate{"success", false, false}, r.put("x", "filename", "a"))
	assert.Equal(t, fate{"failure", true, true}, r.put("x", "filename", "b", "host", "other.invalid"))
	assert.Equal(t, files{"a": "x"}, r.server.Files())
	assert.Contains(t, r.Logs(), "grants")
}
