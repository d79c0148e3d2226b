package text_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestSplitContent(t *testing.T) {
	rig := flowtest.New(t)
	const keep = "Byte Sequence Format: Text, Byte Sequence: '--', Keep Byte Sequence: true"
	for name, c := range map[string]struct {
		properties, content string
		pieces              []string
	}{
		"dropped":    {"Byte Sequence: 2D2d", "--a----b---c--", []string{"a", "b", "-c"}},
		"trailing":   {keep, "--a----b", []string{"--", "a--", "--", "b"}},
		"leading":    {keep + ", Byte Sequence Location: Leading", "--a----b--", []string{"--a", "--", "--b", "--"}},
		"absent":     {keep, "a-b", []string{"a-b"}},
		"empty":      {keep, "", []string{""}},
		"many pages": {"Byte Sequence: '00'", "a" + strings.Repeat("\x00", 8192) + "b" + strings.Repeat("\x00", 8192) + "c", []string{"a", "b", "c"}},
	} {
		t.Log(name)
		run(rig, step("SplitContent", c.properties, "splits", "original"), c.content)
		original := expect(t, rig, "original", c.content)[0].Attributes
		assert.Equal(t, strconv.Itoa(len(c.pieces)), original["fragment.count"])
		assert.Len(t, original["fragment.identifier"], 36)
		assert.NotContains(t, original, "segment.original.filename")
		for i, piece := range expect(t, rig, "splits", c.pieces...) {
			assert.Subset(t, piece.Attributes, map[string]string{
				"fragment.index": strconv.Itoa(i + 1), "fragment.count": original["fragment.count"],
				"fragment.identifier": original["fragment.identifier"], "segment.original.filename": "in.txt",
			})
		}
	}
}
