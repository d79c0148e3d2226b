package ftp_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
)

const atOnce = "Settle Time: 0 sec, "

var longAgo = time.Date(2020, 1, 31, 12, 0, 5, 0, time.UTC)

// poll lets time pass and gives what one trigger finds.
func (r *rig) poll(after time.Duration) []flowtest.File {
	r.t.Helper()
	r.clock.Advance(after)
	r.once()
	return r.Drain("success")
}

// eachSource runs a test on both processors that watch a directory, and on
// both kinds of listing. GetFTP keeps the files, as ListFTP does.
func eachSource(t *testing.T, properties string, test func(*testing.T, *rig)) {
	for kind, own := range map[string]string{"ListFTP": "", "GetFTP": "Delete Original: false, Polling Interval: 0 sec, "} {
		for _, modern := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s MLSD %t", kind, modern), func(t *testing.T) {
				r := newRig(t, ftptest.Options{Modern: modern})
				r.Deploy(r.flow(kind, own+properties))
				test(t, r)
			})
		}
	}
}

func TestAFileIsTakenOnlyOnceItHasStoppedGrowing(t *testing.T) {
	eachSource(t, "", func(t *testing.T, r *rig) {
		for pieces := range 5 {
			r.server.WriteAt("growing", strings.Repeat("x", pieces), longAgo)
			require.Empty(t, r.poll(time.Minute))
		}
		r.server.WriteAt("growing", "full", longAgo.Add(time.Second)) // the same size, and the same line in LIST
		require.Empty(t, r.poll(time.Minute))
		require.Empty(t, r.poll(10*time.Second-time.Millisecond))
		found := r.poll(time.Millisecond)
		require.Len(t, found, 1)
		assert.Subset(t, found[0].Attributes, files{
			"filename": "growing", "file.size": "4", "file.lastModifiedTime": "2020-01-31T12:00:06+0000",
			"file.permissions": "rw-------", "file.owner": "ann", "file.group": "staff",
		})
	})
}

func TestNoFileIsMissedOrRepeated(t *testing.T) {
	eachSource(t, atOnce, func(t *testing.T, r *rig) {
		r.server.WriteAt("a", "1", longAgo)
		assert.Equal(t, []string{"a"}, names(r.poll(0)))

		r.Restart()
		r.server.WriteAt("same time", "1", longAgo)
		r.server.WriteAt("older", "1", longAgo.AddDate(-1, 0, 0))
		assert.ElementsMatch(t, []string{"same time", "older"}, names(r.poll(time.Second)))

		r.server.WriteAt("a", "2", longAgo.Add(time.Second))
		found := append(r.poll(time.Second), r.poll(time.Minute)...)
		assert.Equal(t, []string{"a"}, names(found), "rewritten within the listing's minute")
		assert.Empty(t, r.poll(time.Hour))

		asked := len(r.server.Commands("MDTM"))
		assert.Empty(t, r.poll(time.Hour))
		assert.Len(t, r.server.Commands("MDTM"), asked, "files at rest cost only the listing")

		require.NoError(t, os.Remove(r.server.Path("a")))
		assert.Empty(t, r.poll(time.Hour))
		state, err := r.Flow.State("ftp")
		require.NoError(t, err)
		assert.NotContains(t, state, "file:/a")
		assert.Contains(t, state, "file:/older")
	})
}

func TestListFTPWritesRecords(t *testing.T) {
	r := newRig(t, ftptest.Options{Modern: true})
	r.Deploy(r.flow("ListFTP", "Settle Time: 0 sec, Record Writer: csv") + "services: [{name: csv, type: CSVRecordSetWriter}]\n")
	r.server.WriteAt("a", "123", longAgo)
	r.server.WriteAt("b", "1", longAgo.Add(time.Hour))
	listed := r.poll(0)
	require.Len(t, listed, 1)
	assert.Regexp(t, `^filename,path,directory,size,lastModified,permissions,owner,group\na,\.,false,3,\d+,.*\nb,\.,false,1,.*\n$`, listed[0].Content)
	assert.Empty(t, r.poll(time.Hour))
}

func TestAFileIsNotRepeatedWhenItsListedTimeLosesTheMinute(t *testing.T) {
	r := deploy(t, "ListFTP", atOnce)
	r.server.WriteAt("a", "1", longAgo)
	require.Len(t, r.poll(0), 1)
	require.Empty(t, r.poll(time.Hour))
	r.server.Intercept(func(session *ftptest.Session, verb, _ string) bool {
		if verb == "LIST" {
			session.Send("-rw------- 1 ann staff 1 Jan 31  2020 a\r\nsomething else\r\n", "226 Done.")
		}
		return verb == "LIST"
	})
	assert.Empty(t, r.poll(time.Hour))
	assert.Contains(t, r.Logs(), "something else", "a line that is not understood is reported")
}

func TestADirectoryThatCannotBeReadIsNotForgotten(t *testing.T) {
	eachSource(t, atOnce+"Search Recursively: true", func(t *testing.T, r *rig) {
		r.server.Write("closed/a", "1")
		require.Len(t, r.poll(0), 1)
		r.server.Refuse("CWD /closed", "550 Permission denied.")
		r.server.Write("open/b", "1")
		assert.Equal(t, []string{"b"}, names(r.poll(time.Minute)))
		r.server.Intercept(nil)
		assert.Empty(t, r.poll(time.Minute))
	})
}

func TestSelection(t *testing.T) {
	for properties, want := range map[string][]string{
		"":                             {"a.csv", "a.csv.tmp"},
		`File Filter Regex: '.*\.csv'`: {"a.csv"},
		"Ignore Dotted Files: false":   {"a.csv", "a.csv.tmp", ".hidden"},
		"Search Recursively: true":     {"a.csv", "a.csv.tmp", "b", "c"},
		"follow-symlink: true":         {"a.csv", "a.csv.tmp", "file link"},
		"Search Recursively: true, Path Filter Regex: x/y":      {"a.csv", "a.csv.tmp", "c"},
		"Search Recursively: true, Follow Symbolic Links: true": {"a.csv", "a.csv.tmp", "b", "c", "file link", "far"},
	} {
		for _, modern := range []bool{false, true} {
			r := newRig(t, ftptest.Options{Modern: modern})
			for _, name := range []string{"in/a.csv", "in/a.csv.tmp", "in/.hidden", "in/.git/d", "in/x/b", "in/x/y/c", "outside/far"} {
				r.server.Write(name, "1")
			}
			for link, target := range (files{"in/file link": "a.csv", "in/x/loop": "..", "in/alias": "x", "in/out": "../outside", "in/broken": "nothing"}) {
				require.NoError(t, os.Symlink(target, r.server.Path(link)))
			}
			r.Deploy(r.flow("ListFTP", atOnce+"Remote Path: in, "+properties))
			assert.ElementsMatch(t, want, names(r.poll(0)), properties)
		}
	}
}

func TestAServerThatIsDownYieldsTheSource(t *testing.T) {
	eachSource(t, atOnce, func(t *testing.T, r *rig) {
		r.server.Write("a", "1")
		r.server.Refuse("USER", "421 Too many users.")
		r.Start()
		r.eventually(func() bool { return r.Node("ftp").State == engine.StateYielded })
		assert.Contains(t, r.Logs(), "Too many users")
		r.server.Intercept(nil)
		r.clock.Advance(time.Minute)
		assert.Equal(t, []string{"a"}, names(r.Receive("success", 1)))
	})
}

func TestARunningSourceComesBackWhenAFileHasSettled(t *testing.T) {
	for _, kind := range []string{"ListFTP", "GetFTP"} {
		r := deploy(t, kind, "Remote Poll Batch Size: 2")
		for _, name := range strings.Fields("a b c d e") {
			r.server.Write(name, name)
		}
		r.Start()
		r.eventually(func() bool { return r.Node("ftp").Triggers > 0 && r.Node("ftp").State == engine.StateIdle })
		r.clock.Advance(10 * time.Second)
		assert.ElementsMatch(t, strings.Fields("a b c d e"), names(r.Receive("success", 5)), kind)
		assert.LessOrEqual(t, len(r.server.Commands("LIST")), 3, "batches share a listing")
	}
}

func TestAnotherServerStartsAfresh(t *testing.T) {
	r := deploy(t, "ListFTP", atOnce)
	r.server.Write("a", "1")
	require.Len(t, r.poll(0), 1)
	r.resolver.Add("other.invalid")
	r.Deploy(strings.Replace(r.flow("ListFTP", atOnce), ftptest.Host, "other.invalid", 1))
	assert.Len(t, r.poll(time.Minute), 1)
	assert.Empty(t, r.poll(time.Minute))
}

func TestListingStrategies(t *testing.T) {
	r := deploy(t, "ListFTP", atOnce+"Listing Strategy: none")
	r.server.Write("a", "1")
	found := r.poll(0)
	require.Len(t, found, 1)
	assert.Subset(t, found[0].Attributes, files{
		"path": ".", "ftp.remote.host": ftptest.Host, "ftp.remote.port": fmt.Sprint(r.server.Port), "ftp.listing.user": ftptest.User,
	})
	assert.Len(t, r.poll(time.Minute), 1)

	r = deploy(t, "ListFTP", atOnce+"Listing Strategy: entities, et-initial-listing-target: window, et-time-window: 1 hour")
	r.server.WriteAt("old", "1", r.clock.Now().Add(-2*time.Hour))
	r.server.Write("new", "1")
	assert.Equal(t, []string{"new"}, names(r.poll(0)))
	r.server.WriteAt("late", "1", longAgo)
	assert.Equal(t, []string{"late"}, names(r.poll(time.Minute)))
}
