package standard_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
)

var splitWays = []string{"splits", "original", "failure"}

func TestSplitText(t *testing.T) {
	const keep = ", Remove Trailing Newlines: false"
	long := strings.Repeat("x", 70_000)
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		for _, c := range []struct {
			properties, content string
			want                []string
		}{
			{"Line Split Count: 1", "a\nb\r\nc\rd", []string{"a", "b", "c", "d"}},
			{"Line Split Count: 1", "\na\n\n\r\nb\n\n", []string{"a", "b"}},
			{"Line Split Count: 1", "", []string{}},
			{"Line Split Count: 1", "a\n" + long + "\nb", []string{"a", long, "b"}},
			{"Line Split Count: 300", "a" + strings.Repeat("\n", 300) + "b", []string{"a", "b"}},
			{"Line Split Count: 1, Header Line Marker Characters: '#'", "#1\n#2", []string{"#1\n#2"}},
			{"Line Split Count: 1" + keep, "a\r\n\nb", []string{"a\r\n", "\n", "b"}},
			{"Line Split Count: 3", "a\n\nb\nc\n\n\nd\n", []string{"a\n\nb", "c", "d"}},
			{"Line Split Count: 0, Maximum Fragment Size: 4 B" + keep, "a\nb\nc\nlonger\nd\n", []string{"a\nb\n", "c\n", "longer\n", "d\n"}},
			{"Line Split Count: 2, Header Line Count: 1", "h\na\nb\nc\n", []string{"h\na\nb", "h\nc"}},
			{"Line Split Count: 1, Header Line Count: 1", "h\r\na\r\n\r\nb\r\n\r\n", []string{"h\r\na", "h\r\nb"}},
			{"Line Split Count: 2, Header Line Count: 1", "h\n", []string{"h"}},
			{"Line Split Count: 2, Header Line Count: 1" + keep, "h\n", []string{"h\n"}},
			{"Line Split Count: 9, Header Line Count: 1, Maximum Fragment Size: 5 B", "h\na\nb\n", []string{"h\na", "h\nb"}},
			{"Line Split Count: 1, Header Line Marker Characters: '#'", "#1\n#2\na\n#3", []string{"#1\n#2\na", "#1\n#2\n#3"}},
			{"Line Split Count: 1, Header Line Marker Characters: '#'", "\ufeff#1\na\nb", []string{"\ufeff#1\na", "\ufeff#1\nb"}},
			{"Line Split Count: 1, Header Line Marker Characters: '#'", "a\nb", []string{"a", "b"}},
		} {
			run(rig, step("SplitText", c.properties, splitWays...), file(c.content))
			original := requireReceived(t, rig, "original", c.content)[0]
			require.Equal(t, strconv.Itoa(len(c.want)), original.Attributes["fragment.count"], "%+v", c)
			for i, piece := range rig.Receive("splits", len(c.want)) {
				require.Equal(t, c.want[i], piece.Content, "%+v", c)
				require.Equal(t, strconv.Itoa(len(piece.Content)), piece.Attributes["fragment.size"])
			}
		}
	})
}

func TestSplitTextAttributes(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, step("SplitText", "Line Split Count: 3", splitWays...), file("a\n\nb\nc", "filename", "f.txt", "own", "kept"), file("d\ne\nf"))
		originals, pieces := rig.Receive("original", 2), rig.Receive("splits", 3)
		first, second := originals[0].Attributes["fragment.identifier"], originals[1].Attributes["fragment.identifier"]
		require.NotEqual(t, first, second)
		require.NotContains(t, originals[0].Attributes, "segment.original.filename")
		require.NotContains(t, originals[0].Attributes, "text.line.count")
		require.Equal(t, []string{first, first, second}, flowtest.Values(pieces, "fragment.identifier"))
		require.Equal(t, []string{"1", "2", "1"}, flowtest.Values(pieces, "fragment.index"))
		require.Equal(t, []string{"2", "2", "1"}, flowtest.Values(pieces, "fragment.count"))
		require.Equal(t, []string{"2", "1", "3"}, flowtest.Values(pieces, "text.line.count"))
		require.Equal(t, []string{"kept", "kept", ""}, flowtest.Values(pieces, "own"))
		require.Equal(t, "f.txt", pieces[1].Attributes["segment.original.filename"])
	})
}

func TestSplitTextFailuresNameTheCause(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, step("SplitText", "Line Split Count: 1, Header Line Count: 2, Maximum Fragment Size: 8 B", splitWays...))
		for content, cause := range map[string]string{
			"h\n": "only 1 of the 2 header lines", "long header\nh\na": "the header alone is longer", "\xff\xfea\x00\n\x00": "UTF-16",
		} {
			rig.Send("in", content)
			requireReceived(t, rig, "failure", content)
			require.Contains(t, rig.Logs(), cause)
		}
		require.Empty(t, rig.Drain("splits"))
	})
}

func splitAndMerge(splitProperties string) string {
	return `
name: test
inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors:
  - {name: split, type: SplitText, autoTerminate: [original, failure], properties: {Remove Trailing Newlines: false, ` + splitProperties + `}}
  - {name: merge, type: MergeContent, autoTerminate: [original, failure], properties: {Merge Strategy: Defragment}}
connections:
  - {from: in, to: split}
  - {from: split, relationships: [splits], to: merge}
  - {from: merge, relationships: [merged], to: out}
`
}

func TestMergingUndoesSplitting(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		rng := rand.New(rand.NewPCG(7, 8))
		for range 8 {
			want := map[string]string{}
			var files []flowtest.File
			for i := range 25 {
				content := make([]byte, 1+rng.IntN(1<<rng.IntN(12)))
				for j := range content {
					content[j] = "abc\xc3\x00\r\n\n"[rng.IntN(8)]
				}
				want[strconv.Itoa(i)] = string(content)
				files = append(files, file(string(content), "filename", strconv.Itoa(i)))
			}
			run(rig, splitAndMerge(fmt.Sprintf("Line Split Count: %d, Maximum Fragment Size: %d B", rng.IntN(6), 1+rng.IntN(50))), files...)
			got := map[string]string{}
			for _, merged := range rig.Receive("out", len(files)) {
				got[merged.Attributes["filename"]] = merged.Content
			}
			require.Equal(t, want, got)
		}
	})
}

// The set is five times what the connection between the two holds before it is full,
// and far more than a session of 8 MiB can have open at once.
func TestFiftyThousandFragmentsMerge(t *testing.T) {
	var content strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&content, "line %d\n", i)
	}
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, splitAndMerge("Line Split Count: 1"), file(content.String()))
		merged := rig.Receive("out", 1)[0]
		require.Equal(t, "50000", merged.Attributes["merge.count"])
		require.True(t, content.String() == merged.Content, "the content differs") //nolint:testifylint // a diff would be huge

		rig.Send("in", content.String())
		rig.Await("some fragments to be taken", func() bool { return rig.Node("split").In.Count == 2 })
		rig.PowerCut(rand.New(rand.NewPCG(1, 1)))
		require.True(t, content.String() == rig.Receive("out", 1)[0].Content, "the content differs") //nolint:testifylint // as above
	}, flowtest.WithEngineLimits(engine.Limits{SessionBytes: 8 << 20}))
}
