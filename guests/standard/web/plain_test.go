package web_test

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestGetHTTPTakesEachVersionOnce(t *testing.T) {
	var version atomic.Value
	version.Store(`"1"`)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		tag := version.Load().(string)
		if r.Header.Get("If-None-Match") == tag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		w.Header().Set("ETag", tag)
		w.Header().Set("Content-Type", "text/x")
		_, _ = io.WriteString(w, r.URL.Path+tag+r.Header.Get("Accept")+r.Header.Get("X-Own"))
	})
	source := `
outputPorts: [{name: out}]
processors: [{name: get, type: GetHTTP, yieldDuration: 1 ms, properties: {URL: "` + url + `/a", Filename: x.txt, Accept Content-Type: text/x, X-Own: "!"}}]
connections: [{from: get, relationships: [success], to: out}]
`
	rig := flowtest.New(t)
	rig.Deploy(source)
	poll := func() []flowtest.File {
		rig.RunUntilIdle()
		return rig.Drain("out")
	}
	first := poll()
	assert.Equal(t, []string{`/a"1"text/x!`}, flowtest.Contents(first))
	assert.Subset(t, first[0].Attributes, map[string]string{"filename": "x.txt", "mime.type": "text/x", "gethttp.remote.source": "127.0.0.1"})
	rig.Restart()
	assert.Empty(t, poll())
	version.Store(`"2"`)
	assert.Len(t, poll(), 1)
	rig.Deploy(strings.Replace(source, "/a", "/b", 1))
	assert.Equal(t, []string{`/b"2"text/x!`}, flowtest.Contents(poll()), "another URL has versions of its own")
}

func TestPostHTTPSendsOnlyWhatTheServerAccepts(t *testing.T) {
	posts := make(chan string, 10)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost {
			posts <- strings.Join([]string{r.URL.EscapedPath(), r.Header.Get("Content-Type"), r.Header.Get("Colour"), string(body)}, " ")
		}
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/", http.StatusSeeOther)
		}
	})
	source := `
inputPorts: [{name: in}]
outputPorts: [{name: success}, {name: failure}]
processors:
  - name: post
    type: PostHTTP
    penaltyDuration: 1 ms
    properties: {URL: "` + url + `/${to}", Compression Level: 6, Attributes to Send as HTTP Headers (Regex): colour, Send as FlowFile: false}
connections: [{from: in, to: post}, {from: post, relationships: [success], to: success}, {from: post, relationships: [failure], to: failure}]
`
	rig := start(t, source)
	rig.Send("in", "plain", "to", "a/b", "colour", "red")
	rig.Receive("success", 1)
	assert.Equal(t, "/a%2Fb application/octet-stream red plain", <-posts)
	rig.Send("in", "", "to", "moved")
	rig.Receive("failure", 1)
	<-posts

	rig.Deploy(strings.Replace(source, "FlowFile: false", "FlowFile: true", 1))
	rig.Send("in", "whole", "to", "a")
	rig.Receive("failure", 1)
	assert.Empty(t, posts)
	assert.Contains(t, rig.Logs(), "does not accept application/flowfile-v3")
}
