package standard_test

import (
	"archive/tar"
	"archive/zip"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
)

var mergeWays = []string{"merged", "original", "failure"}

func merging(properties string) string { return step("MergeContent", properties, mergeWays...) }

func letters(text string) (files []flowtest.File) {
	for word := range strings.FieldsSeq(text) {
		files = append(files, file(word, "key", word[:1]))
	}
	return files
}

func fragment(set string, index, count int) flowtest.File {
	return file(set+strconv.Itoa(index), "fragment.identifier", set, "fragment.index", strconv.Itoa(index), "fragment.count", strconv.Itoa(count))
}

func awaitHeld(rig *flowtest.Rig, want int64) {
	rig.Await(strconv.FormatInt(want, 10)+" held FlowFiles", func() bool {
		var held int64
		for _, connection := range rig.Status().Connections {
			held += connection.Held
		}
		return held == want
	})
	awaitQuiet(rig)
}

// onFakeClock is both with a clock of its own for each run.
func onFakeClock(t *testing.T, test func(*testing.T, *flowtest.Rig, *clockwork.FakeClock)) {
	t.Helper()
	flowtest.BothWays(t, func(t *testing.T, way flowtest.Option) {
		t.Parallel()
		clock := clockwork.NewFakeClock()
		test(t, flowtest.New(t, way, flowtest.WithClock(clock)), clock)
	})
}

func TestBinPacking(t *testing.T) {
	const signal = `Bin Termination Check: "${key:equals('x')}", FlowFile Insertion Strategy: `
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		for _, c := range []struct{ properties, input, want, firstReason string }{
			{"", "a b c", "abc", "MIN_THRESHOLDS_REACHED"},
			{"Maximum Number of Entries: 2", "a b c d e", "ab cd e", "MAX_ENTRIES_THRESHOLD_REACHED"},
			{"Maximum Group Size: 4 B", "aa b cc large d", "aab cc large d", "MAX_BYTES_THRESHOLD_REACHED"},
			{"Correlation Attribute Name: key", "a1 b1 a2 b2", "a1a2 b1b2", "MIN_THRESHOLDS_REACHED"},
			{signal + "Last in Bin", "a x b", "ax b", "BIN_TERMINATION_SIGNAL"},
			{signal + "First in New Bin", "a x b", "a xb", "BIN_TERMINATION_SIGNAL"},
			{signal + "Isolated", "a x b", "a x b", "BIN_TERMINATION_SIGNAL"},
			{`Delimiter Strategy: Text, Header: "${key}[", Demarcator: ",", Footer: "]"`, "a b c", "a[a,b,c]", "MIN_THRESHOLDS_REACHED"},
		} {
			run(rig, merging(c.properties), letters(c.input)...)
			bundles := requireReceived(t, rig, "merged", strings.Fields(c.want)...)
			require.Equal(t, c.firstReason, bundles[0].Attributes["merge.reason"], c.properties)
			originals := rig.Receive("original", len(strings.Fields(c.input)))
			require.Equal(t, bundles[0].Attributes["uuid"], originals[0].Attributes["merge.uuid"])
		}
	})
}

func TestABinWaitsForItsMinimums(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, merging("Minimum Number of Entries: 2, Minimum Group Size: 3 B"), file("a"), file("b"))
		awaitHeld(rig, 2)
		rig.Send("in", "c")
		requireReceived(t, rig, "merged", "abc")

		rig.Send("in", "long")
		awaitHeld(rig, 1)
		rig.RunUntilIdle()
		require.Equal(t, "END_OF_INPUT", requireReceived(t, rig, "merged", "long")[0].Attributes["merge.reason"])
	})
}

func TestBundleAttributes(t *testing.T) {
	input := []flowtest.File{
		file("a", "same", "1", "differs", "1", "once", "1", "mime.type", "text/plain"),
		file("b", "same", "1", "differs", "2", "mime.type", "text/plain"),
	}
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		for strategy, once := range map[string]string{"Keep Only Common Attributes": "", "Keep All Unique Attributes": "1"} {
			run(rig, merging("Attribute Strategy: "+strategy), input...)
			got := requireReceived(t, rig, "merged", "ab")[0].Attributes
			require.Subset(t, got, map[string]string{"same": "1", "mime.type": "text/plain", "merge.count": "2", "filename": got["uuid"]})
			require.NotContains(t, got, "differs")
			require.Equal(t, once, got["once"])
		}
	})
}

func TestABundleKeepsThePathThatItsEntriesShare(t *testing.T) {
	rig := flowtest.New(t)
	for second, want := range map[string]string{"north/": "north/", "south/": "./"} {
		run(rig, merging(""), file("a", "path", "north/"), file("b", "path", second))
		require.Equal(t, want, requireReceived(t, rig, "merged", "ab")[0].Attributes["path"])
	}
}

func TestABinLeavesAtItsAgeWhetherOrNotMoreArrives(t *testing.T) {
	onFakeClock(t, func(t *testing.T, rig *flowtest.Rig, clock *clockwork.FakeClock) {
		run(rig, merging("Minimum Number of Entries: 100, Max Bin Age: 1 sec"), letters("a b c")...)
		awaitHeld(rig, 3)
		clock.Advance(999 * time.Millisecond)
		awaitHeld(rig, 3)
		clock.Advance(time.Millisecond)
		require.Equal(t, "TIMEOUT", requireReceived(t, rig, "merged", "abc")[0].Attributes["merge.reason"])

		for i, content := range []string{"d", "e", "f", "g"} {
			rig.Send("in", content)
			awaitHeld(rig, int64(i+1))
			clock.Advance(250 * time.Millisecond)
		}
		require.Equal(t, "1000", requireReceived(t, rig, "merged", "defg")[0].Attributes["merge.bin.age"])
	})
}

func TestTheOldestBinMakesRoom(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, merging("Minimum Number of Entries: 2, Correlation Attribute Name: key, Maximum Number of Bins: 2"))
		for i, next := range letters("a1 b1") {
			rig.SendAll("in", next)
			awaitHeld(rig, int64(i+1))
		}
		rig.SendAll("in", letters("c1")...)
		require.Equal(t, "BIN_MANAGER_FULL", requireReceived(t, rig, "merged", "a1")[0].Attributes["merge.reason"])
		rig.SendAll("in", letters("c2 b2")...)
		requireReceived(t, rig, "merged", "b1b2", "c1c2")
	})
}

func TestFragmentsMergeAcrossTimeAndRestarts(t *testing.T) {
	onFakeClock(t, func(t *testing.T, rig *flowtest.Rig, clock *clockwork.FakeClock) {
		run(rig, merging("Merge Strategy: Defragment"), fragment("a", 2, 3))
		awaitHeld(rig, 1)
		clock.Advance(2 * time.Second)
		rig.Restart()
		rig.SendAll("in", fragment("a", 0, 3))
		awaitHeld(rig, 2)
		clock.Advance(2 * time.Second)
		rig.PowerCut(nil)
		rig.SendAll("in", fragment("a", 1, 3))
		requireReceived(t, rig, "merged", "a0a1a2")
		awaitHeld(rig, 0)
		require.Empty(t, rig.Drain("merged"))
		require.Empty(t, rig.Drain("failure"))
	})
}

func TestInterleavedSetsAllMerge(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, merging("Merge Strategy: Defragment"))
		var first, second []flowtest.File
		var want []string
		for set := range strings.SplitSeq("abcdefghijklmnopqrst", "") {
			first, second, want = append(first, fragment(set, 10, 2)), append(second, fragment(set, 9, 2)), append(want, set+"9"+set+"10")
		}
		rig.SendAll("in", first...)
		awaitHeld(rig, 20)
		rig.SendAll("in", second...)
		require.ElementsMatch(t, want, flowtest.Contents(rig.Receive("merged", len(want))))
	})
}

func TestAStrayFragmentFailsAlone(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, merging("Merge Strategy: Defragment"), fragment("a", 1, 3), fragment("a", 3, 3))
		awaitHeld(rig, 2)
		for cause, stray := range map[string]flowtest.File{
			"already has a fragment with the index 1": fragment("a", 1, 3),
			"but that of its set is 3":                fragment("a", 2, 4),
			"has no fragment.identifier":              fragment("", 2, 3),
			"fragment.index is missing":               file("none"),
		} {
			rig.SendAll("in", stray)
			requireReceived(t, rig, "failure", stray.Content)
			require.Contains(t, rig.Logs(), cause)
		}
		rig.Send("in", "a2", "fragment.identifier", "a", "fragment.index", "2")
		requireReceived(t, rig, "merged", "a1a2a3")
	})
}

func TestAnIncompleteSetFailsOnlyAtItsAge(t *testing.T) {
	onFakeClock(t, func(t *testing.T, rig *flowtest.Rig, clock *clockwork.FakeClock) {
		run(rig, merging("Merge Strategy: Defragment, Max Bin Age: 1 min"), fragment("a", 1, 3))
		awaitHeld(rig, 1)
		clock.Advance(time.Minute)
		requireReceived(t, rig, "failure", "a1")
		require.Contains(t, rig.Logs(), "had 1 of 3 fragments when the Max Bin Age was passed")
	})
}

func TestAnIncompleteSetOutlastsARunUntilIdle(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, merging("Merge Strategy: Defragment"), fragment("a", 1, 2))
		require.Error(t, rig.Flow.RunUntilIdle(t.Context()))
		rig.Restart()
		rig.SendAll("in", fragment("a", 2, 2))
		rig.RunUntilIdle()
		requireReceived(t, rig, "merged", "a1a2")
	})
}

func TestDelimiterFilesThatAnExpressionNamesNeedAGrant(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		put(t, rig, "comma", ", ", 0)
		put(t, rig, "private", "secret", 0)
		flow := merging(`Delimiter Strategy: Filename, Demarcator: "${from}"`)
		run(rig, strings.Replace(flow, "{name: p,", "{name: p, grants: {files: [comma]},", 1), file("a", "from", "comma"), file("b"))
		requireReceived(t, rig, "merged", "a, b")
		rig.SendAll("in", file("c", "from", "private"), file("d"))
		requireReceived(t, rig, "failure", "c", "d")
		require.Contains(t, rig.Logs(), "outside the component's file grants")
	})
}

func TestArchiveFormats(t *testing.T) {
	input := []flowtest.File{
		file("one", "filename", "1.txt", "path", "a/b/", "tar.permissions", "600", "file.lastModifiedTime", "2020-01-02T04:04:05+0100"),
		file("two", "filename", "2.txt"),
	}
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, merging("Merge Format: TAR, Keep Path: true"), input...)
		bundle := rig.Receive("merged", 1)[0]
		require.Equal(t, bundle.Attributes["uuid"]+".tar", bundle.Attributes["filename"])
		entries := tar.NewReader(strings.NewReader(bundle.Content))
		header, err := entries.Next()
		require.NoError(t, err)
		require.Equal(t, []any{"a/b/1.txt", int64(0o600), "2020-01-02T03:04:05Z"}, []any{header.Name, header.Mode, header.ModTime.UTC().Format(time.RFC3339)})
		header, err = entries.Next()
		require.NoError(t, err)
		content, err := io.ReadAll(entries)
		require.NoError(t, err)
		require.Equal(t, "2.txt two", header.Name+" "+string(content))

		rig.Send("in", "escape", "filename", "x", "path", "../")
		requireReceived(t, rig, "failure", "escape")

		run(rig, merging("Merge Format: ZIP, Compression Level: 9"), input...)
		bundle = rig.Receive("merged", 1)[0]
		require.Equal(t, "application/zip", bundle.Attributes["mime.type"])
		archive, err := zip.NewReader(strings.NewReader(bundle.Content), int64(len(bundle.Content)))
		require.NoError(t, err)
		for _, entry := range input {
			content, err = fs.ReadFile(archive, entry.Attributes["filename"])
			require.NoError(t, err)
			require.Equal(t, entry.Content, string(content))
		}
		rig.SendAll("in", input[1], input[1])
		requireReceived(t, rig, "failure", "two", "two")
	})
}

func TestFlowFileStreamFormat(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		long := strings.Repeat("v", 65535)
		run(rig, merging(`Merge Format: "FlowFile Stream, v3"`), file("one", "filename", "f", "long", long))
		id := rig.Receive("original", 1)[0].Attributes["uuid"]
		requireReceived(t, rig, "merged", "NiFiFF3\x00\x04"+"\x00\x08filename\x00\x01f"+"\x00\x04long\xff\xff\x00\x00\xff\xff"+long+
			"\x00\x04path\x00\x02./"+"\x00\x04uuid\x00\x24"+id+"\x00\x00\x00\x00\x00\x00\x00\x03one")
	})
}
