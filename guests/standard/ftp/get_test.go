package ftp_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
)

func TestGetTakesAndDeletes(t *testing.T) {
	r := deploy(t, "GetFTP", atOnce+"Remote Path: in, Use Natural Ordering: true, Max Selects: 2")
	r.server.WriteAt("in/a", "third", longAgo.Add(time.Hour))
	r.server.WriteAt("in/b", "", longAgo.Add(time.Second))
	r.server.WriteAt("in/c", "first", longAgo)
	found := r.poll(0)
	require.Equal(t, []string{"first", ""}, flowtest.Contents(found))
	assert.Subset(t, found[0].Attributes, files{"filename": "c", "path": "in/", "absolute.path": "/in/", "getftp.remote.source": ftptest.Host})
	assert.Equal(t, files{"in/a": "third"}, r.server.Files())
	assert.Equal(t, []string{"third"}, flowtest.Contents(r.poll(0)))
	assert.Empty(t, r.server.Files())
}

func TestGetKeepsItsPollingInterval(t *testing.T) {
	r := deploy(t, "GetFTP", atOnce+"Polling Interval: 5 min")
	r.Start()
	r.eventually(func() bool { return r.Node("ftp").Triggers > 0 && r.Node("ftp").ActiveTasks == 0 })
	r.server.Write("a", "1")
	r.clock.Advance(5*time.Minute - time.Millisecond)
	assert.Never(t, func() bool { return len(r.server.Commands("LIST")) > 1 }, 100*time.Millisecond, time.Millisecond)
	r.clock.Advance(time.Millisecond)
	assert.Equal(t, []string{"1"}, flowtest.Contents(r.Receive("success", 1)))
}

func TestANewFileThatLooksLikeAnUndeletedOneIsNotLost(t *testing.T) {
	r := deploy(t, "GetFTP", atOnce)
	r.server.WriteAt("a", "one", longAgo)
	r.server.Refuse("DELE", "550 Permission denied.")
	assert.Equal(t, []string{"one"}, flowtest.Contents(r.poll(0)))
	assert.Empty(t, r.poll(time.Minute))
	assert.Empty(t, r.poll(time.Hour))
	assert.Len(t, r.server.Commands("DELE"), 2)
	assert.Contains(t, r.Logs(), "cannot delete")

	r.server.Intercept(nil)
	r.server.WriteAt("a", "two", longAgo)
	assert.Equal(t, []string{"two"}, flowtest.Contents(r.poll(time.Hour)))
	assert.Empty(t, r.server.Files())
}

func TestAFileThatChangesAfterTheDownloadIsNotDeleted(t *testing.T) {
	r := deploy(t, "GetFTP", atOnce)
	r.server.Write("a", "one")
	r.server.Write("b", "other")
	r.server.Intercept(func(_ *ftptest.Session, verb, argument string) bool {
		if verb == "RETR" && argument == "/b" {
			r.server.Write("a", "one and more")
		}
		return false
	})
	assert.Equal(t, []string{"one", "other"}, flowtest.Contents(r.poll(0)))
	assert.Equal(t, []string{"one and more"}, flowtest.Contents(r.poll(time.Minute)))
}

func TestAFileThatCannotBeDownloadedStaysAndHoldsUpNoOther(t *testing.T) {
	for _, last := range []string{"", "426 Aborted.", "226 Transfer complete."} {
		r := deploy(t, "GetFTP", atOnce)
		r.server.Write("a", "whole")
		r.server.Write("b", "fine")
		r.server.Intercept(func(session *ftptest.Session, verb, argument string) bool {
			broken := verb == "RETR" && argument == "/a"
			if broken && last == "" {
				session.Reply("550 Failed to open file.")
			} else if broken {
				session.Send("wh", last)
			}
			return broken
		})
		for range 2 {
			r.clock.Advance(time.Minute)
			if err := r.Flow.RunOnce(t.Context(), "ftp"); err != nil {
				require.True(t, strings.HasPrefix(last, "426"), err)
			}
		}
		assert.Equal(t, []string{"fine"}, flowtest.Contents(r.Drain("success")), last)
		assert.Equal(t, files{"a": "whole"}, r.server.Files())
		r.server.Intercept(nil)
		assert.Equal(t, []string{"whole"}, flowtest.Contents(r.poll(time.Minute)), last)
	}
}
