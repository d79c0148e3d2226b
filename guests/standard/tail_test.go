package standard_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
)

// tailedLog is logs/app.log, with what a logger and logrotate do to it.
type tailedLog struct {
	*testing.T
	rig       *flowtest.Rig
	rotations int
}

func newLog(t *testing.T, rig *flowtest.Rig, properties string) *tailedLog {
	put(t, rig, "logs/app.log", "", 0)
	if !strings.Contains(properties, "Files to Tail") {
		properties += ", Files to Tail: logs/app.log"
	}
	rig.Deploy(source("TailFile", "schedule: {period: 0 sec}, properties: {"+strings.TrimPrefix(properties, ", ")+"}", "success"))
	l := &tailedLog{T: t, rig: rig}
	l.take()
	return l
}

func (l *tailedLog) name(number int) string {
	return strings.TrimSuffix(fmt.Sprint(l.rig.Path("logs/app.log."), number), ".0")
}

func (l *tailedLog) open(number int) *os.File {
	file, err := os.OpenFile(l.name(number), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	require.NoError(l, err)
	return file
}

func (l *tailedLog) write(number int, text string) {
	file := l.open(number)
	_, err := file.WriteString(text)
	require.NoError(l, err)
	require.NoError(l, file.Close())
}

func (l *tailedLog) shift(down int) {
	for number := l.rotations; number >= down; number-- {
		require.NoError(l, os.Rename(l.name(number), l.name(number+1)))
	}
	l.rotations++
}

func (l *tailedLog) rename() { l.shift(0); l.write(0, "") }

func (l *tailedLog) copy() { l.shift(1); l.write(1, read(l.T, l.rig, "logs/app.log")) }

func (l *tailedLog) truncate() { require.NoError(l, os.Truncate(l.name(0), 0)) }

func (l *tailedLog) take() string {
	l.rig.RunUntilIdle()
	return strings.Join(flowtest.Contents(l.rig.Drain("success")), "")
}

func TestTailFileTakesEachLineOnceAndInOrderThroughAnyRotations(t *testing.T) {
	for seed, properties := range []string{
		"", "Rolling Filename Pattern: '${filename}.log.*'",
		`Tailing Mode: Multiple files, Base Directory: logs, Files to Tail: '.*\.log'`,
		`Tailing Mode: Multiple files, Base Directory: logs, Files to Tail: 'app.*'`,
	} {
		t.Run(properties, func(t *testing.T) {
			t.Parallel()
			rng, l := rand.New(rand.NewPCG(uint64(seed), 7)), newLog(t, flowtest.New(t), properties)
			var written, taken strings.Builder
			write := func() {
				for range rng.IntN(4) {
					line := fmt.Sprintln(written.Len(), strings.Repeat("x", rng.IntN(200)))
					written.WriteString(line)
					l.write(0, line)
				}
			}
			for range 80 {
				switch write(); rng.IntN(8) {
				case 0:
					l.rename()
				case 1:
					l.copy()
					l.truncate()
				case 2: // it looks between the two steps, and sees lines that the copy lacks
					if l.copy(); rng.IntN(2) == 0 {
						write()
					}
					taken.WriteString(l.take())
					l.truncate()
				case 3, 4:
					taken.WriteString(l.take())
				}
			}
			require.Equal(t, written.String(), taken.String()+l.take())
		})
	}
}

func TestTailFileFollowsAWriterThatKeepsTheRotatedFileOpen(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		l := newLog(t, rig, "")
		writer := l.open(0)
		l.write(0, "one\ntw")
		require.Equal(t, "one\n", l.take())
		l.rename()
		require.Empty(t, l.take())
		l.write(1, "o\nend")
		require.NoError(t, writer.Close())
		l.write(0, "three\n")
		require.Equal(t, "two\nendthree\n", l.take())
	})
}

func TestTailFileHoldsTheNewFileBackForThePostRolloverPeriod(t *testing.T) {
	l := newLog(t, flowtest.New(t), "Post-Rollover Tail Period: 1 hour")
	l.write(0, "one\n")
	l.rename()
	l.write(0, "three\n")
	l.rig.Start()
	requireReceived(t, l.rig, "success", "one\n")
	l.write(1, "two\n")
	requireReceived(t, l.rig, "success", "two\n")
	require.NoError(t, os.Chtimes(l.name(1), time.Time{}, time.Now().Add(-2*time.Hour)))
	requireReceived(t, l.rig, "success", "three\n")
}

func TestTailFileTellsAFileThatIsSavedAnewFromAnother(t *testing.T) {
	l := newLog(t, flowtest.New(t), "")
	l.write(0, "id,name\n")
	require.Equal(t, "id,name\n", l.take())
	l.rename()
	l.write(0, "id,name\n1,a\n")
	require.Equal(t, "id,name\n1,a\n", l.take())
	put(t, l.rig, "logs/app.log", "id,name\n1,a\n2,b\n", 0)
	require.Equal(t, "2,b\n", l.take())
	require.NotContains(t, l.rig.Logs(), "cannot be read")

	put(t, l.rig, "logs/app.log.7.gz", "packed\n", 0)
	put(t, l.rig, "logs/app.log", "something else, and longer\n", 0)
	require.Equal(t, "something else, and longer\n", l.take())
	require.Contains(t, l.rig.Logs(), "cannot be read")
}

func TestTailFileCutsABacklogAtLinesAndSurvivesAPowerCut(t *testing.T) {
	l := newLog(t, flowtest.New(t), "")
	content := strings.Repeat("a line\r\n", 1<<20+3) + strings.Repeat("long", 9<<18) + "\n"
	l.write(0, content+"rest")
	l.rig.PowerCutAt(flowtest.CutPoint{Operation: "files.lines", Skip: 1, After: true}, rand.New(rand.NewPCG(1, 2)), l.rig.Start)
	l.rig.RunUntilIdle()
	pieces := flowtest.Contents(l.rig.Drain("success"))
	require.Len(t, pieces, 3)
	require.True(t, content == strings.Join(pieces, ""))
	for _, piece := range pieces {
		require.True(t, strings.HasSuffix(piece, "\n"))
	}
}

func TestTailFileLetsAMessageGoThatOutgrowsTheBuffer(t *testing.T) {
	l := newLog(t, flowtest.New(t), "Line Start Pattern: '#', Max Buffer Size: 10 B")
	l.write(0, "#1\n a\n")
	require.Empty(t, l.take())
	l.write(0, "#2\n b\n")
	require.Equal(t, "#1\n a\n", l.take())
	l.write(0, " c\n d\n")
	require.Equal(t, "#2\n b\n c\n d\n", l.take())
}
