package ftp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
)

const byAttribute = `Remote File: "${wanted}", `

func (r *rig) fetch(path string, attributes ...string) {
	r.t.Helper()
	r.Send("in", "before", append(attributes, "wanted", path)...)
	r.once()
}

func TestFetchReplacesTheContent(t *testing.T) {
	r := deploy(t, "FetchFTP", byAttribute)
	r.server.Write("in/a", "content")
	r.server.Write("empty", "")
	r.fetch("in/a", "fetch.failure.reason", "not.found")
	r.fetch("/empty")
	found := r.Drain("success")
	require.Equal(t, []string{"content", ""}, flowtest.Contents(found))
	assert.Subset(t, found[0].Attributes, files{
		"filename": "a", "path": "in", "ftp.remote.filename": "in/a", "ftp.remote.host": ftptest.Host, "ftp.remote.port": fmt.Sprint(r.server.Port),
	})
	assert.NotContains(t, found[0].Attributes, "fetch.failure.reason")
	assert.Len(t, r.server.Files(), 2)
}

func TestFetchFailures(t *testing.T) {
	r := deploy(t, "FetchFTP", byAttribute+"Completion Strategy: Delete File, fetchfiletransfer-notfound-loglevel: NONE")
	stored := files{"in/forbidden": "x", "in/cut": "whole", "in/growing": "x"}
	for name, content := range stored {
		r.server.Write(name, content)
	}
	r.server.Intercept(func(session *ftptest.Session, verb, argument string) bool {
		switch verb + " " + argument {
		case "RETR /in/forbidden":
			session.Reply("550 Failed to open file.")
		case "RETR /in/cut":
			session.Send("wh", "226 Transfer complete.")
		case "RETR /in/growing":
			r.server.Write("in/growing", "xx")
			session.Send("x", "226 Transfer complete.")
		default:
			return false
		}
		return true
	})
	for path, relationship := range (files{
		"in/missing": "not.found", "in": "not.found", "in/forbidden": "permission.denied",
		"in/cut": "comms.failure", "in/growing": "comms.failure", "in/../in/cut": "comms.failure", "a\r\nDELE in/cut": "comms.failure", "": "comms.failure",
	}) {
		r.fetch(path)
		assert.EqualValues(t, 1, r.connection("to "+relationship).Penalized, path)
		found := r.take(relationship)
		require.Equal(t, []string{"before"}, flowtest.Contents(found), path)
		assert.Equal(t, relationship, found[0].Attributes["fetch.failure.reason"])
	}
	assert.Len(t, r.server.Files(), len(stored))
	assert.NotContains(t, r.Logs(), "in/missing")
	assert.Contains(t, r.Logs(), "in/forbidden")
}

func TestCompletionStrategies(t *testing.T) {
	const move = "Completion Strategy: Move File, Move Destination Directory: "
	for properties, want := range map[string]files{
		"Completion Strategy: Delete File":               {"done/a": "older"},
		move + "done":                                    {"done/a": "older", "in/a": "new"},
		move + "done, Move Conflict Resolution: REPLACE": {"done/a": "new"},
		move + "x/y":                                     {"done/a": "older", "in/a": "new"},
		move + "x/y, Create Directory: true":             {"done/a": "older", "x/y/a": "new"},
	} {
		r := deploy(t, "FetchFTP", byAttribute+properties)
		r.server.Write("in/a", "new")
		r.server.Write("done/a", "older")
		r.fetch("in/a")
		assert.Equal(t, []string{"new"}, flowtest.Contents(r.Drain("success")))
		assert.Equal(t, want, r.server.Files(), properties)
		assert.Equal(t, want["in/a"] != "", strings.Contains(r.Logs(), "stays on the server"), properties)
	}
}
