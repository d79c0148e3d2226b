package standard_test

import (
	"archive/zip"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestWhatMergeContentPacksUnpackContentUnpacks(t *testing.T) {
	rig := flowtest.New(t)
	large := strings.Repeat("0123456789", 20_000)
	for format, note := range map[string]string{
		"TAR": "", "ZIP": "", "FlowFile Stream, v3": "<é\n>", "FlowFile Stream, v2": "<é\n>", "FlowFile Tar, v1": "<é\r\n\t\"&>",
	} {
		run(rig, `name: test
inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors:
  - {name: merge, type: MergeContent, autoTerminate: [original, failure], properties: {Merge Format: "`+format+`", Minimum Number of Entries: 2}}
  - {name: unpack, type: UnpackContent, autoTerminate: [original, failure]}
connections:
  - {from: in, to: merge}
  - {from: merge, relationships: [merged], to: unpack}
  - {from: unpack, relationships: [success], to: out}
`, file(large, "filename", "a", "note", note), file("", "filename", "b"))
		files := requireReceived(t, rig, "out", large, "")
		assert.Equal(t, []string{"a", "b"}, flowtest.Values(files, "filename"), format)
		assert.Equal(t, note, files[0].Attributes["note"], format)
	}
}

func TestALongArchiveIsUnpackedWholeOrNotAtAll(t *testing.T) {
	const count = 1200
	var archive strings.Builder
	writer := zip.NewWriter(&archive)
	for i := range count {
		entry, _ := writer.CreateHeader(&zip.FileHeader{Name: strconv.Itoa(i)})
		_, _ = entry.Write([]byte("entry " + strconv.Itoa(i)))
	}
	require.NoError(t, writer.Close())
	damaged := strings.Replace(archive.String(), "entry 1199", "entry 1198", 1)
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, step("UnpackContent", "Packaging Format: zip", "success", "original", "failure"), file(damaged), file(archive.String()))
		requireReceived(t, rig, "failure", damaged)
		last := rig.Receive("success", count)[count-1]
		assert.Equal(t, []string{"entry 1199", "1200"}, []string{last.Content, last.Attributes["fragment.index"]})
	})
}
