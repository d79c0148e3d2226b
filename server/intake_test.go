package server

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// BenchmarkSmallPosts posts events on 64 connections, with a client that costs
// little, through one WebAssembly step.
func BenchmarkSmallPosts(b *testing.B) {
	r := newRig(b)
	r.do("PUT", module, tagger{version: "1"}.wasm()).want(201)
	r.run(pipe, `inputPorts: [{name: in}]
processors: [{name: tag, type: Tag, module: m, autoTerminate: [success]}]
connections: [{from: in, to: tag, backPressure: {count: 1000000}}]
`)
	event := strings.Repeat("x", 230)
	post := []byte(r.head("POST", pipe+"/ports/in", "Content-Type: application/json", fmt.Sprint("Content-Length: ", len(event))) + event)
	b.ReportAllocs()
	b.SetParallelism(max(1, 64/runtime.GOMAXPROCS(0)))
	b.ResetTimer()
	b.RunParallel(func(posts *testing.PB) {
		s, answer := r.dial(), make([]byte, 1024)
		for posts.Next() {
			_, err := s.Write(post)
			if err == nil {
				_, err = s.Read(answer)
			}
			if err != nil || !bytes.HasPrefix(answer, []byte("HTTP/1.1 202")) {
				b.Errorf("%v: %s", err, answer)
				return
			}
		}
	})
}
