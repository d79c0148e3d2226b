package files

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/hosttest"
)

// fixture is a tenant whose component may use the directory "d".
type fixture struct {
	*hosttest.Call
	t     *testing.T
	home  string
	clock *clockwork.FakeClock
}

func newFixture(t *testing.T) fixture {
	home, clock := t.TempDir(), clockwork.NewFakeClockAt(time.Now().Truncate(time.Second))
	require.NoError(t, os.Mkdir(filepath.Join(home, "d"), 0o700))
	access := host.Access{
		Policy: host.Policy{Home: home, Forbidden: []string{filepath.Join(home, "d/store")}},
		Grants: flow.Grants{Files: []string{"d"}},
	}
	return fixture{hosttest.New(t, access, Operations(clock)), t, home, clock}
}

func (f fixture) path(name string) string { return filepath.Join(f.home, "d", name) }

func (f fixture) write(name, content string, age time.Duration) {
	require.NoError(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	require.NoError(f.t, os.WriteFile(f.path(name), []byte(content), 0o600))
	require.NoError(f.t, os.Chtimes(f.path(name), time.Time{}, f.clock.Now().Add(-age)))
}

func (f fixture) names() (names []string) {
	entries, err := os.ReadDir(f.path("."))
	require.NoError(f.t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (f fixture) identity(name string) string {
	answer, err := f.Run("files.identity", "d", name)
	require.NoError(f.t, err)
	return answer.Text()
}

// scan lists with a settle time of one second, and gives the wait for one more file.
func (f fixture) scan() (names []string, wait int64) {
	answer, err := f.Run("files.scan", "d", true, false, "", "", 0, -1, 0, -1, 1000, true)
	require.NoError(f.t, err)
	wait = answer.Int()
	for {
		answer, err = f.Run("files.next", 3)
		if require.NoError(f.t, err); !answer.More() {
			return names, wait
		}
		for answer.More() {
			names = append(names, answer.Text())
			answer.Text()
		}
	}
}

func request(file hostabi.Handle, directory, name, token string, replace bool) hostabi.Fields {
	return hosttest.Fields(file, directory, name, token, replace, true, unset, unset, "", "")
}

func (f fixture) export(requests ...any) (codes []hostabi.Code) {
	answer, err := f.Run("files.export", requests...)
	require.NoError(f.t, err)
	for answer.More() {
		codes = append(codes, hostabi.Code(answer.Int()))
		answer.Text()
	}
	require.NoError(f.t, f.Commit())
	return codes
}

func TestScanListsRegularFilesOldestFirst(t *testing.T) {
	f := newFixture(t)
	f.write("new", "", time.Minute)
	f.write("sub/old", "", time.Hour)
	for _, name := range []string{".hidden", ".git/config", "store/data", "../outside"} {
		f.write(name, "", time.Hour)
	}
	require.NoError(t, os.Symlink("../outside", f.path("link")))
	require.NoError(t, os.Symlink(".", f.path("loop")))
	require.NoError(t, syscall.Mkfifo(f.path("pipe"), 0o600))
	names, wait := f.scan()
	require.Equal(t, []string{"sub/old", "new"}, names)
	require.Zero(t, wait)
}

func TestScanWaitsForFilesToSettle(t *testing.T) {
	f := newFixture(t)
	f.write("growing", "a", 300*time.Millisecond)
	f.write("from the future", "a", -time.Hour)
	names, wait := f.scan()
	require.Empty(t, names)
	require.EqualValues(t, 700, wait)

	f.clock.Advance(time.Second)
	f.write("growing", "ab", 0)
	names, wait = f.scan()
	require.Equal(t, []string{"from the future"}, names)
	require.EqualValues(t, 1000, wait)
}

func TestScanPagesThroughALargeDirectory(t *testing.T) {
	defer func(size int) { pageEntries = size }(pageEntries)
	pageEntries = 4
	for _, total := range []int{3, 4, 5, 8, 9, 23} {
		f := newFixture(t)
		var want []string
		for i := range total {
			want = append(want, fmt.Sprintf("%02d", i))
			f.write(want[i], "", time.Hour-time.Duration(i/3)*time.Second)
		}
		names, _ := f.scan()
		require.Equal(t, want, names)
	}
}

func TestAnArrivalWakesTheComponent(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, os.Mkdir(f.path("sub"), 0o700))
	f.scan()
	require.Empty(t, f.Woken)
	f.write("sub/a", "a", 0)
	select {
	case <-f.Woken:
	case <-time.After(30 * time.Second):
		t.Fatal("no wake")
	}
}

func TestAChangedFileIsNeitherImportedNorRemoved(t *testing.T) {
	f := newFixture(t)
	f.write("a", "first", time.Hour)
	first := f.identity("a")
	f.write("a", "first and second", time.Hour)

	file := f.Add("")
	_, err := f.Run("files.import", file, "d", "a", first, false)
	require.ErrorIs(t, err, hostabi.NotFound)
	_, err = f.Run("files.remove", "d", "a", first)
	require.ErrorIs(t, err, hostabi.NotFound)

	_, err = f.Run("files.import", file, "d", "a", f.identity("a"), true)
	require.NoError(t, err)
	require.Equal(t, "first and second", f.Written(file))
	_, err = f.Run("files.remove", "d", "a", f.identity("a"))
	require.NoError(t, err)
	require.NoError(t, f.Commit())
	require.Empty(t, f.names())
	require.Equal(t, 2, f.Effects)
}

func TestImportLeavesAFileThatIsOpenForWriting(t *testing.T) {
	f := newFixture(t)
	writer, err := os.Create(f.path("a"))
	require.NoError(t, err)
	reader, err := os.Open(f.path("a"))
	require.NoError(t, err)
	defer reader.Close()
	if !hasWriter(reader) {
		t.Skip("this file system does not tell")
	}
	_, err = f.Run("files.import", f.Add(""), "d", "a", "", true)
	require.ErrorIs(t, err, hostabi.Unavailable)
	require.NoError(t, writer.Close())
	_, err = f.Run("files.import", f.Add(""), "d", "a", "", true)
	require.NoError(t, err)
}

func TestNamesCannotLeaveTheirDirectory(t *testing.T) {
	f := newFixture(t)
	f.write("../outside", "secret", 0)
	f.write("store/data", "secret", 0)
	require.NoError(t, os.Symlink("../outside", f.path("link")))
	require.NoError(t, os.Symlink("..", f.path("up")))
	outside, file := f.path("../outside"), f.Add("overwritten")
	for _, name := range []string{"../outside", outside, "link", "up/outside", "store/data", "store", ".", "..", "a\x00b"} {
		_, err := f.Run("files.import", file, "d", name, "", false)
		assert.Error(t, err, name)
		_, err = f.Run("files.remove", "d", name, "")
		assert.Error(t, err, name)
		assert.Negative(t, f.export(request(file, "d", name, "", true))[0], name)
	}
	for _, directory := range []string{".", "d/..", "d/up", "d/store"} {
		assert.Equal(t, hostabi.Denied, f.export(request(file, directory, "outside", "", true))[0], directory)
	}
	require.Empty(t, f.Written(file))
	content, err := os.ReadFile(outside)
	require.NoError(t, err)
	require.Equal(t, "secret", string(content))
}

func TestExportReplacesOnlyWhenTold(t *testing.T) {
	f := newFixture(t)
	content := func() string {
		text, err := os.ReadFile(f.path("a"))
		require.NoError(t, err)
		return string(text)
	}
	one, two := f.Add("one"), f.Add("two")
	require.Equal(t, []hostabi.Code{0, hostabi.Exists}, f.export(request(one, "d", "a", "1", false), request(two, "d", "a", "2", false)))
	require.Equal(t, "one", content())
	require.Equal(t, []hostabi.Code{0}, f.export(request(two, "d", "a", "2", true)))
	require.Equal(t, "two", content())
	require.Equal(t, []string{"a"}, f.names(), "no temporary file is left")
	require.Equal(t, 2, f.Effects)
}

func TestARepeatedExportIsNoConflict(t *testing.T) {
	f := newFixture(t)
	one := f.Add("one")
	f.export(request(one, "d", "a", "1", false))
	written, err := os.Open(f.path("a"))
	require.NoError(t, err)
	defer written.Close()
	if !isMarked(written, "1") {
		t.Skip("no extended attributes here on " + runtime.GOOS)
	}
	require.Equal(t, []hostabi.Code{0, hostabi.Exists, hostabi.Exists},
		f.export(request(one, "d", "a", "1", false), request(one, "d", "a", "2", false), request(f.Add("two"), "d", "a", "1", false)))
}

func TestAStoppedExportLeavesNothing(t *testing.T) {
	f := newFixture(t)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	f.Context = stopped
	_, err := f.Run("files.export", request(f.Add("one"), "d", "a", "1", false))
	require.ErrorIs(t, err, context.Canceled)
	require.Empty(t, f.names())
}

func TestOnlyTheOperatorSetsAnOwner(t *testing.T) {
	f := newFixture(t)
	owned := func(owner string) hostabi.Code {
		return f.export(hosttest.Fields(f.Add(""), "d", "a", "", true, false, unset, unset, owner, ""))[0]
	}
	self := strconv.Itoa(os.Getuid())
	require.Equal(t, hostabi.Denied, owned(self))
	f.Access().Policy.Operator = true
	require.Equal(t, hostabi.Invalid, owned("nobody of this name"))
	require.Empty(t, f.names())
	require.Zero(t, owned(self))
}

func TestATenantCannotHideAFileFromItsExport(t *testing.T) {
	f := newFixture(t)
	require.Equal(t, hostabi.Denied, f.export(hosttest.Fields(f.Add(""), "d", "a", "", true, false, 0o244, unset, "", ""))[0])
}

func TestMalformedArgumentsAreInvalid(t *testing.T) {
	f := newFixture(t)
	for name := range Operations(f.clock) {
		_, err := f.Run(name, "?")
		assert.ErrorIs(t, err, hostabi.Invalid, name)
	}
}

func TestAListingShrinksToItsQuotaAndMissesNothing(t *testing.T) {
	f := newFixture(t)
	f.MostKept = 10 << 10
	var want []string
	for i := range 1000 {
		want = append(want, fmt.Sprintf("%04d", i))
		f.write(want[i], "", time.Hour)
	}
	names, _ := f.scan()
	require.Equal(t, want, names)
	assert.Greater(t, f.Checkpoints, 2*len(want), "the directory was read several times")
	assert.Zero(t, f.Kept)
}
