package standard_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host"
)

func getting(properties string) string {
	return source("GetFile", "properties: {Input Directory: in, "+properties+"}", "success")
}

func putting(properties string) string {
	return strings.Replace(step("PutFile", properties, "success", "failure"), "{name: p,", "{name: p, penaltyDuration: 1 ms,", 1)
}

func requireState(t *testing.T, rig *flowtest.Rig, entries int) {
	t.Helper()
	rig.Await(strconv.Itoa(entries)+" entries of state", func() bool {
		state, err := rig.Flow.State("p")
		require.NoError(t, err)
		return len(state) == entries
	})
}

func TestGetFileTakesAndDeletesOldestFirst(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		var want []string
		for i := range 25 {
			want = append(want, strconv.Itoa(i))
			put(t, rig, fmt.Sprintf("in/%d.txt", i), want[i], time.Hour-time.Duration(i)*time.Second)
		}
		put(t, rig, "in/a/b/empty.txt", "", time.Minute)
		rig.Deploy(getting(""))
		rig.RunUntilIdle()
		files := requireReceived(t, rig, "success", append(want, "")...)
		home, err := filepath.EvalSymlinks(rig.Home)
		require.NoError(t, err)
		require.Subset(t, files[0].Attributes, map[string]string{"filename": "0.txt", "path": "./", "file.permissions": "rw-------"})
		require.Subset(t, files[25].Attributes, map[string]string{"filename": "empty.txt", "path": "a/b/", "absolute.path": home + "/in/a/b/"})
		require.Regexp(t, `^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d{4}$`, files[0].Attributes["file.lastModifiedTime"])
		require.NotEmpty(t, files[0].Attributes["file.owner"])
		left, err := filepath.Glob(rig.Path("in/*.txt"))
		require.NoError(t, err)
		require.Empty(t, left)
		requireState(t, rig, 0)
	})
}

func TestGetFileTakesAnyName(t *testing.T) {
	rig := flowtest.New(t)
	names := []string{"line\nbreak", "Icon\r", "${x} #{y}", "caf\xe9"}
	for i, name := range names {
		put(t, rig, "in/"+name, name, time.Hour-time.Duration(i)*time.Minute)
	}
	rig.Deploy(getting(""))
	rig.RunUntilIdle()
	require.Equal(t, names, flowtest.Values(requireReceived(t, rig, "success", names...), "filename"))
}

func TestFilesThatDoNotFitTogetherAreTakenInTurn(t *testing.T) {
	rig := flowtest.New(t, flowtest.WithTenant(engine.TenantConfig{DiskBytes: 4 << 20, Policy: host.Policy{Operator: true}}))
	put(t, rig, "in/huge", strings.Repeat("x", 5<<20), 2*time.Hour)
	names := []string{"a", "b", "c", "d", "e"}
	for i, size := range []int{1, 1500 << 10, 1500 << 10, 1500 << 10, 1} {
		put(t, rig, "in/"+names[i], strings.Repeat("x", size), time.Hour-time.Duration(i)*time.Minute)
	}
	rig.Deploy(getting(""))
	rig.Start()
	rig.Await("a warning", func() bool { return strings.Contains(rig.Logs(), "it is waiting: storage is full") })
	require.FileExists(t, rig.Path("in/c"), "it would fit, but leave no room to rewrite b")
	require.Equal(t, names, flowtest.Values(rig.Receive("success", len(names)), "filename"))
	require.Contains(t, rig.Logs(), "5 MiB is more than the disk quota of 4 MiB")
	require.FileExists(t, rig.Path("in/huge"))
}

func TestASessionThatNeverFitsIsReported(t *testing.T) {
	rig := flowtest.New(t, flowtest.WithTenant(engine.TenantConfig{DiskBytes: 1 << 20}))
	rig.Deploy(source("GenerateFlowFile", "schedule: 0 sec, properties: {File Size: 600 KB, Batch Size: 2, Unique FlowFiles: true}", "success"))
	rig.Start()
	rig.Await("a warning", func() bool { return strings.Contains(rig.Logs(), "it is waiting: storage is full") })
}

func TestGetFileFilters(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		for properties, want := range map[string]string{
			"":                              "old.csv sub/x.csv a.txt",
			`File Filter: '.*\.csv'`:        "old.csv sub/x.csv",
			"Recurse Subdirectories: false": "old.csv a.txt",
			"Path Filter: s.b":              "sub/x.csv",
			"Minimum File Age: 150 min":     "old.csv",
			"Maximum File Age: 150 min":     "sub/x.csv a.txt",
			"Minimum File Size: 7 B":        "old.csv sub/x.csv",
			"Maximum File Size: 7 B":        "old.csv a.txt",
			"Ignore Hidden Files: false, File Filter: '.*'": ".hidden old.csv sub/x.csv a.txt",
		} {
			rig.Deploy(getting(properties))
			for i, name := range []string{"a.txt", "sub/x.csv", "old.csv", ".hidden"} {
				put(t, rig, "in/"+name, name, time.Duration(i+1)*time.Hour)
			}
			rig.RunUntilIdle()
			require.NoError(t, rig.Flow.Stop("p"))
			require.Equal(t, strings.Fields(want), flowtest.Contents(rig.Drain("success")), properties)
		}
	})
}

func TestAGrowingFileIsTakenOnceAndWhole(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, rig *flowtest.Rig, clock *clockwork.FakeClock) {
		require.NoError(t, os.Mkdir(rig.Path("in"), 0o700))
		run(rig, getting(""))
		var whole string
		for i := range 10 {
			// The file is closed between pieces, so only its age protects it.
			out, err := os.OpenFile(rig.Path("in/in.csv"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
			require.NoError(t, err)
			piece := fmt.Sprintf("piece,%d\n", i)
			_, err = out.WriteString(piece)
			require.NoError(t, err)
			require.NoError(t, out.Close())
			require.NoError(t, os.Chtimes(rig.Path("in/in.csv"), time.Time{}, clock.Now()))
			whole += piece
			awaitQuiet(rig)
			clock.Advance(200 * time.Millisecond)
		}
		require.Empty(t, rig.Drain("success"))
		rig.Await("the file to be taken", func() bool {
			clock.Advance(100 * time.Millisecond)
			return !exists(rig, "in/in.csv")
		})
		requireReceived(t, rig, "success", whole)
		require.Empty(t, rig.Drain("success"))
	})
}

// The clock stands still, so only the watch can explain the pick-up.
func TestAnEmptyDirectoryIsWatchedWithoutPolling(t *testing.T) {
	onFakeClock(t, func(t *testing.T, rig *flowtest.Rig, _ *clockwork.FakeClock) {
		require.NoError(t, os.Mkdir(rig.Path("in"), 0o700))
		run(rig, getting(""))
		rig.Await("the first look", func() bool { return rig.Node("p").Triggers > 0 })
		awaitQuiet(rig)
		require.EqualValues(t, 1, rig.Node("p").Triggers)
		put(t, rig, "in/a.txt", "a", time.Hour)
		requireReceived(t, rig, "success", "a")
		put(t, rig, "in/new/b.txt", "b", time.Hour)
		requireReceived(t, rig, "success", "b")
		require.Empty(t, rig.Node("p").Bulletins)
	})
}

func TestAMissingDirectoryIsReported(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, getting(""))
		rig.Await("a bulletin", func() bool { return len(rig.Node("p").Bulletins) > 0 })
		require.Contains(t, rig.Node("p").Bulletins[0].Message, `Input Directory: "in": no such file or directory`)
	})
}

func TestKeptFilesAreTakenOnce(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		put(t, rig, "in/a.txt", "a", time.Hour)
		run(rig, getting("Keep Source File: true"))
		requireReceived(t, rig, "success", "a")
		rig.Restart()
		put(t, rig, "in/b.txt", "b", 2*time.Hour)
		requireReceived(t, rig, "success", "b")
		put(t, rig, "in/a.txt", "changed", time.Minute)
		requireReceived(t, rig, "success", "changed")
		require.Equal(t, "b", read(t, rig, "in/b.txt"))

		require.NoError(t, os.Remove(rig.Path("in/b.txt")))
		rig.Restart()
		rig.RunUntilIdle()
		require.Empty(t, rig.Drain("success"))
		requireState(t, rig, 1)
	})
}

func TestPutFileConflicts(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		put(t, rig, "out/f", "old", 0)
		for _, c := range []struct{ properties, port, want string }{
			{"", "failure", "old"},
			{"Conflict Resolution Strategy: ignore", "success", "old"},
			{"Conflict Resolution Strategy: replace", "success", "new"},
		} {
			run(rig, putting("Directory: out, "+c.properties), file("new", "filename", "f"))
			requireReceived(t, rig, c.port, "new")
			require.Equal(t, c.want, read(t, rig, "out/f"))
		}
		require.Contains(t, rig.Logs(), "file already exists")
	})
}

func TestPutFileWritesManyAndLeavesNothingElse(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		var files []flowtest.File
		for i := range 150 {
			files = append(files, file(strings.Repeat("x", i*i*20), "filename", strconv.Itoa(i)))
		}
		run(rig, putting("Directory: out/deep"), files...)
		rig.Receive("success", len(files))
		entries, err := os.ReadDir(rig.Path("out/deep"))
		require.NoError(t, err)
		require.Len(t, entries, len(files))
		for _, sent := range files {
			require.Equal(t, sent.Content, read(t, rig, "out/deep/"+sent.Attributes["filename"]))
		}
	})
}

func TestPutFileSettings(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, putting(fmt.Sprintf(`Directory: out, Permissions: "${mode}", Last Modified Time: "2020-01-02T04:04:05+0100",
			Owner: %d, Group: %d, Maximum File Count: 2`, os.Getuid(), os.Getgid())),
			file("bad", "mode", "rwz"), file("a", "filename", "a", "mode", "r--r-----"), file("b", "filename", "b", "mode", "666"), file("third"))
		requireReceived(t, rig, "success", "a", "b")
		require.ElementsMatch(t, []string{"bad", "third"}, flowtest.Contents(rig.Receive("failure", 2)))
		for name, mode := range map[string]fs.FileMode{"a": 0o440, "b": 0o666} {
			info, err := os.Stat(rig.Path("out/" + name))
			require.NoError(t, err)
			require.Equal(t, mode, info.Mode())
			require.Equal(t, "2020-01-02T03:04:05Z", info.ModTime().UTC().Format(time.RFC3339))
		}

		run(rig, putting("Directory: missing, Create Missing Directories: false"), file("c"))
		requireReceived(t, rig, "failure", "c")
		require.NoDirExists(t, rig.Path("missing"))
	})
}

func TestAttributesCannotSteerPutFileOutside(t *testing.T) {
	rig := flowtest.New(t)
	run(rig, putting(`Directory: "out/${path}"`),
		file("ok", "filename", "f", "path", "sub/"),
		file("by path", "filename", "f", "path", "../"),
		file("by name", "filename", "../f"),
		file("absolute", "filename", rig.Path("f")))
	requireReceived(t, rig, "success", "ok")
	rig.Receive("failure", 3)
	require.Equal(t, "ok", read(t, rig, "out/sub/f"))
	require.NoFileExists(t, rig.Path("f"))
}

func TestAnUploadReachesOnlyWhatItIsGranted(t *testing.T) {
	rig := flowtest.New(t, flowtest.AsUpload())
	run(rig, strings.Replace(putting("Directory: out"), "{name: p,", "{name: p, grants: {},", 1), file("a"))
	requireReceived(t, rig, "failure", "a")
	require.NoDirExists(t, rig.Path("out"))
}

func TestATenantsBuiltInStaysAtHome(t *testing.T) {
	rig, outside := flowtest.New(t, flowtest.WithTenant(engine.TenantConfig{})), t.TempDir()
	require.NoError(t, os.Symlink(outside, rig.Path("link")))
	run(rig, putting(`Directory: "${to}"`), file("a", "to", outside), file("b", "to", "link"), file("c", "to", "out"))
	requireReceived(t, rig, "success", "c")
	rig.Receive("failure", 2)
	entries, err := os.ReadDir(outside)
	require.NoError(t, err)
	require.Empty(t, entries)
}
