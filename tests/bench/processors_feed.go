//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirflow/weir/runtime/flowfilev3"
)

// feed says how inputs reach a subject. By default they wait in its queue.
type feed struct {
	// isSource is set if nothing is queued.
	isSource bool
	// files puts them in a folder, posts sends them to PORT, and serves has a server there.
	files, posts, serves bool
	// keeps leaves the results for the next subject, which reuses them as its inputs and so checks them.
	keeps, reuses bool
}

func writeFiles(directory string, inputs []sample) error {
	old := time.Now().Add(-time.Hour)
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return err
	}
	for _, in := range inputs {
		path := filepath.Join(directory, in.attributes["filename"])
		if err := os.WriteFile(path, in.content, 0o600); err != nil {
			return err
		}
		if err := os.Chtimes(path, old, old); err != nil {
			return err
		}
	}
	return nil
}

// enqueue leaves out the content if that is in files.
func (s *server) enqueue(inputs []sample, withContent bool) error {
	var stream bytes.Buffer
	for _, in := range inputs {
		if !withContent {
			in.content = nil
		}
		if err := flowfilev3.Write(&stream, in.attributes, int64(len(in.content)), bytes.NewReader(in.content)); err != nil {
			return err
		}
	}
	return s.flow.SendMany(s.ctx, "in", &stream)
}

// collect visits all that waits at the output port.
func (s *server) collect(visit func(sample) error) error {
	const most = 100_000
	for {
		_, stream, err := s.flow.LeaseStream(s.ctx, "out", most, 0, time.Hour)
		if stream == nil {
			return err
		}
		err = readPackages(stream, visit)
		if stream.Close(); err != nil {
			return err
		}
	}
}

// origin gives each input to one GET, and tallies what is posted.
type origin struct {
	*httptest.Server
	mutex  sync.Mutex
	left   []sample
	posted tally
}

func newOrigin(inputs []sample) *origin {
	o := &origin{left: inputs}
	o.Server = httptest.NewServer(o)
	return o
}

func (o *origin) port() int { return o.Listener.Addr().(*net.TCPAddr).Port }

func (o *origin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a part would not match the tally
	o.mutex.Lock()
	defer o.mutex.Unlock()
	switch {
	case r.Method == http.MethodPost:
		o.posted.add(body)
	case len(o.left) == 0:
		w.WriteHeader(http.StatusNotModified)
	default:
		_, _ = w.Write(o.left[0].content)
		o.left = o.left[1:]
	}
}

// postAll waits for a listener to open, and sends it the inputs over several connections.
func postAll(ctx context.Context, port int, inputs []sample) error {
	const connections = 16
	address := fmt.Sprint("127.0.0.1:", port)
	for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
		if probe, err := net.Dial("tcp", address); err == nil {
			probe.Close()
			break
		}
	}
	web := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}
	defer web.CloseIdleConnections()
	var posts errgroup.Group
	posts.SetLimit(connections)
	for _, in := range inputs {
		posts.Go(func() error {
			reply, err := web.Post("http://"+address, "text/plain", bytes.NewReader(in.content))
			if err != nil {
				return err
			}
			defer reply.Body.Close()
			body, err := io.ReadAll(reply.Body)
			if reply.StatusCode != http.StatusOK || len(body) > 0 && !bytes.Equal(body, in.content) {
				return fmt.Errorf("a post got %s: %.200s", reply.Status, body)
			}
			return err
		})
	}
	return posts.Wait()
}
