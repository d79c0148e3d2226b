package ftp

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
)

func at(text string) int64 { return firstTime(text, "2006-01-02 15:04") }

func TestListLines(t *testing.T) {
	now := time.UnixMilli(at("2026-01-05 12:00"))
	for line, want := range map[string]entry{
		"-rw-r--r--    1 1000     100           12 Jan 05 11:59 a.txt":     {"a.txt", kindFile, 12, at("2026-01-05 11:59"), "rw-r--r--", "1000", "100"},
		"-rw-r--r--+   1 ann      staff          0 Dec 31 23:59   spaced ": {"  spaced ", kindFile, 0, at("2025-12-31 23:59"), "rw-r--r--", "ann", "staff"},
		"-rw-r--r-- 1 ann staff 5000000000 Mar  4  2019  1 Jan 1 10:00 x":  {" 1 Jan 1 10:00 x", kindFile, 5e9, at("2019-03-04 00:00"), "rw-r--r--", "ann", "staff"},
		"-rw-r--r-- 1 ann 7 Mar  4 2019  padded":                           {"padded", kindFile, 7, at("2019-03-04 00:00"), "rw-r--r--", "ann", ""},
		"drwxr-xr-t 2 ann staff 4096 2020-06-07 08:09 a -> b":              {"a -> b", kindDirectory, 4096, at("2020-06-07 08:09"), "rwxr-xr-t", "ann", "staff"},
		"lrwxrwxrwx 1 ann staff 4 Jan 06 01:00 link -> /far":               {"link", kindLink, 4, at("2026-01-06 01:00"), "rwxrwxrwx", "ann", "staff"},
		"prw------- 1 ann staff 0 Jan 01 00:00 pipe":                       {"pipe", kindOther, 0, at("2026-01-01 00:00"), "rw-------", "ann", "staff"},
		"01-02-26  06:32PM                  123 my report.csv":             {name: "my report.csv", kind: kindFile, size: 123, modified: at("2026-01-02 18:32")},
		"01-02-2026  06:32       <DIR>          in":                        {name: "in", kind: kindDirectory, modified: at("2026-01-02 06:32")},
		"REPORT.TXT;1  2/4  2-JAN-2026":                                    {},
	} {
		assert.Equal(t, want, parseListLine(line, now), line)
	}
}

func TestFactLines(t *testing.T) {
	for line, want := range map[string]entry{
		"Type=file;Size=3;Modify=20260102030400.250;UNIX.mode=0640;UNIX.uid=7;  a; b": {" a; b", kindFile, 3, at("2026-01-02 03:04") + 250, "rw-r-----", "7", ""},
		"type=OS.unix=slink:/far; link":                                               {name: "link", kind: kindLink},
		"type=cdir; /home/ann":                                                        {name: ".", kind: kindOther},
		"no facts":                                                                    {},
	} {
		assert.Equal(t, want, parseFacts(line), line)
	}
}

func TestALineThatIsNotUnderstoodIsReported(t *testing.T) {
	server, c := start(t)
	const prefix = "-rw-r--r-- 1 a b 1 Jan 01 00:00 "
	on(server, "LIST", func(session *ftptest.Session, _ string) {
		session.Send("total 3\n"+prefix+"good\nsomething else\n"+prefix+"../outside\n"+prefix+"..\n\n", "226 Done.")
	})
	var kinds []string
	for _, e := range c.list("", false) {
		kinds = append(kinds, e.kind)
	}
	assert.Equal(t, []string{kindFile, kindUnreadable, kindUnreadable}, kinds)
}

func TestAFailedListingIsNotAnEmptyDirectory(t *testing.T) {
	server, c := start(t)
	for _, last := range []string{"426 Aborted.", "226 Transfer done (but failed to open directory)."} {
		on(server, "LIST", func(session *ftptest.Session, _ string) { session.Send("", last) })
		require.Error(t, c.do("list", "", false), last)
	}
	server.Refuse("LIST", "550 No files found.")
	assert.Empty(t, c.list("", false))
}

func TestAServerThatDoesNotKnowTheHiddenOptionIsStillListed(t *testing.T) {
	server, c := start(t)
	server.Write("a", "x")
	server.Refuse("LIST -a", "550 -a: No such file.")
	assert.Len(t, c.list("", true), 1)
}

func TestListingsAreBounded(t *testing.T) {
	server, c := start(t)
	for _, listing := range []string{strings.Repeat("x\n", maxEntries+1), strings.Repeat("x", 1<<20), strings.Repeat(strings.Repeat(" ", 999)+"\n", 20_000)} {
		on(server, "LIST", func(session *ftptest.Session, _ string) { session.Send(listing, "226 Done.") })
		require.ErrorIs(t, c.do("list", "", false), hostabi.Limit)
	}
}

func TestLineEndsDoNotDependOnWhereChunksEnd(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := make([]byte, 1+random.IntN(12))
		for i := range text {
			text[i] = "a\r\n"[random.IntN(3)]
		}
		var got strings.Builder
		lines := lineWriter{to: &got, ending: "|"}
		for chunk := range slices.Chunk(append(text, '.'), 1+random.IntN(4)) {
			_, err := lines.Write(chunk)
			require.NoError(t, err)
		}
		require.Equal(t, strings.NewReplacer("\r\n", "|", "\n", "|").Replace(string(text))+".", got.String(), "%q", text)
	}
}
