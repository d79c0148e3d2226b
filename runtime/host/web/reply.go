package web

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/internal/tab"
)

// A compressed reply may expand to freeExpansion plus mostExpansion times its
// size. Logs and JSON reach about 20; gzip's utmost is about 1,000.
const (
	freeExpansion = 16 << 20
	mostExpansion = 200
)

// receive reads a reply and makes the operation's answer.
func (e *exchange) receive(reply *http.Response, answer hostabi.Fields) (hostabi.Fields, error) {
	kept, err := e.readBody(reply)
	if err != nil {
		return nil, e.watch.explain(err)
	}
	var header hostabi.Fields
	for _, name := range slices.Sorted(maps.Keys(reply.Header)) {
		for _, value := range reply.Header[name] {
			header = header.Text(name).Text(strings.ToValidUTF8(value, "\uFFFD"))
		}
	}
	peer := ""
	if reply.TLS != nil && len(reply.TLS.PeerCertificates) > 0 {
		peer = reply.TLS.PeerCertificates[0].Subject.String()
	}
	_, statusText, _ := strings.Cut(strings.ToValidUTF8(reply.Status, "\uFFFD"), " ")
	return answer.Int(int64(reply.StatusCode)).Text(statusText).Text(e.url.String()).Bytes(header).Bytes(kept).Text(peer).Int(e.retryAfter(reply.Header)), nil
}

func (e *exchange) readBody(reply *http.Response) ([]byte, error) {
	if reply.StatusCode == http.StatusSwitchingProtocols {
		return nil, errors.New("it switched protocols, which was not asked for")
	}
	raw := &watchedReply{Reader: reply.Body, watch: e.watch}
	content := io.Reader(raw)
	if encoding := reply.Header.Get("Content-Encoding"); e.decompress && strings.EqualFold(encoding, "gzip") {
		// EOF is a reply without a body, such as that to HEAD.
		if expanded, err := gzip.NewReader(raw); err == nil {
			content = &expansion{Reader: expanded, raw: raw}
			reply.Header.Del("Content-Encoding")
			reply.Header.Del("Content-Length")
		} else if !errors.Is(err, io.EOF) || raw.bytes > 0 {
			return nil, err
		}
	}
	sink := &bodySink{exchange: e, tab: tab.Tab{Payer: e.call}}
	defer sink.tab.Close()
	if e.target != 0 {
		sink.file = e.call.Writer(e.target)
	}
	err := copyBuffered(sink, e.credentials.hiding(content))
	if errors.Is(err, errEnough) {
		err = nil
	}
	return sink.kept, err
}

// errEnough ends the reading of a long body of which only the start is wanted.
var errEnough = errors.New("enough was read")

// bodySink keeps the start of a body, and passes all of it to any FlowFile.
type bodySink struct {
	*exchange
	file io.Writer
	kept []byte
	seen int64
	tab  tab.Tab
	peak int
}

func (s *bodySink) Write(data []byte) (int, error) {
	s.kept = append(s.kept, data[:min(int64(len(data)), s.most-int64(len(s.kept)))]...)
	s.tab.Reach(&s.peak, cap(s.kept))
	switch s.seen += int64(len(data)); {
	case s.file != nil:
		return s.file.Write(data)
	case s.seen > s.most && !s.partial:
		return 0, fail(causeLimit, "the reply of %s is longer than the limit of %d bytes", s.watch.endpoint, s.most)
	case s.seen > s.most+bufferedBytes: // a short rest is read, to keep the connection and to notice a cut
		return 0, errEnough
	}
	return len(data), nil
}

// expansion is a decompressed body.
type expansion struct {
	io.Reader
	raw   *watchedReply
	bytes int64
}

func (e *expansion) Read(into []byte) (int, error) {
	n, err := e.Reader.Read(into)
	if e.bytes += int64(n); e.bytes > freeExpansion+mostExpansion*e.raw.bytes {
		return 0, fail(causeLimit, "the reply of %s expands to more than %d times its compressed size; send Accept-Encoding: identity to take it uncompressed",
			e.raw.watch.endpoint, mostExpansion)
	}
	return n, err
}

// retryAfter gives the wait in milliseconds, or -1. A date counts from the
// server's own clock if it tells that.
func (e *exchange) retryAfter(header http.Header) int64 {
	text := header.Get("Retry-After")
	if text == "" {
		return -1
	}
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return int64(seconds) * time.Second.Milliseconds()
	}
	due, err := http.ParseTime(text)
	if err != nil {
		return -1
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = e.clock.Now()
	}
	return max(due.Sub(now).Milliseconds(), 0)
}
