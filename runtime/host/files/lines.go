package files

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/regex"
)

const (
	searchBytes = 16 << 10
	// mostHeldBytes bounds the message that is searched for its first line.
	mostHeldBytes = 16 << 20
)

// lineCut decides how much of what follows a bookmark is complete.
type lineCut struct {
	openFile
	call host.Call
	from int64
	// most is how much to take, unless one line or message is longer.
	most int64
	// finished says that the end of the file ends a line and a message.
	finished, stopAtNUL bool
	// start matches the first line of a message, of which up to held bytes are kept back.
	start *javaregex.Regexp
	held  int64
}

func importLines(call host.Call, f openFile, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	target := arguments.Handle()
	at, err := parseBookmark(arguments.Text())
	cut := lineCut{openFile: f, call: call, from: at.offset, most: max(arguments.Int(), 1), finished: arguments.Bool(), stopAtNUL: arguments.Bool()}
	if pattern := arguments.Text(); pattern != "" && err == nil {
		cut.start, err = regex.Compile("^(?:" + pattern + ")")
	}
	cut.held = min(max(arguments.Int(), 1), mostHeldBytes)
	if err := cmp.Or(arguments.Err(), err); err != nil {
		return nil, err
	}
	var (
		next bookmark
		more bool
	)
	err = call.Wait(func(ctx context.Context) (err error) {
		if next.offset, more, err = cut.find(ctx); err == nil {
			next, err = f.bookmarkAt(next.offset)
		}
		return cmp.Or(f.check(at), err)
	})
	if length := next.offset - at.offset; err == nil && length > 0 {
		if _, err = f.file.Seek(at.offset, io.SeekStart); err == nil {
			// The check finds a file that was truncated during the copy.
			err = cmp.Or(copyIn(call, target, f.file, f.label, length), f.check(next))
		}
	}
	return answer.Int(at.offset).Int(next.offset).Text(next.String()).Bool(more), err
}

// find gives the end of what to take, and whether more could be taken at once.
func (c lineCut) find(ctx context.Context) (end int64, more bool, err error) {
	size := c.current.Size()
	if size < c.from {
		return 0, false, io.EOF
	}
	for span := min(c.most, size-c.from); ; span = min(2*span, size-c.from) {
		limit := c.from + span
		if c.stopAtNUL {
			if limit, err = c.firstNUL(ctx, limit); err != nil {
				return 0, false, err
			}
		}
		if limit == size && c.finished {
			return size, false, nil
		}
		if end, err = c.lastLineEnd(ctx, limit); err == nil && c.start != nil {
			end, err = c.lastMessageStart(end)
		}
		if more = limit == c.from+span && limit < size; err != nil || end > c.from || !more {
			return end, more, err
		}
	}
}

func (c lineCut) firstNUL(ctx context.Context, limit int64) (int64, error) {
	for at := c.from; at < limit; at += searchBytes {
		data, err := c.read(at, min(at+searchBytes, limit))
		if i := bytes.IndexByte(data, 0); i >= 0 || err != nil || ctx.Err() != nil {
			return at + int64(i), cmp.Or(err, ctx.Err())
		}
	}
	return limit, nil
}

// lastLineEnd passes over a CR at the limit, which may be half of a CR LF.
func (c lineCut) lastLineEnd(ctx context.Context, limit int64) (int64, error) {
	for to := limit; to > c.from; to -= searchBytes {
		from := max(to-searchBytes, c.from)
		data, err := c.read(from, to)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		if to == limit {
			data = bytes.TrimSuffix(data, []byte("\r"))
		}
		if i := bytes.LastIndexAny(data, "\r\n"); i >= 0 {
			return from + int64(i) + 1, nil
		}
	}
	return c.from, nil
}

// lastMessageStart gives the end itself if the last message is too long to keep back.
func (c lineCut) lastMessageStart(end int64) (int64, error) {
	from := max(end-c.held-1, c.from)
	c.call.Use(int(end - from))
	defer c.call.Use(int(from - end))
	data, err := c.read(from, end)
	for err == nil && len(data) > 0 {
		c.call.Checkpoint()
		data = bytes.TrimRight(data, "\r\n")
		start := bytes.LastIndexAny(data, "\r\n") + 1
		if start == 0 {
			break
		}
		var matched bool
		if matched, err = c.start.Contains(string(data[start:]), c.call); matched {
			return from + int64(start), err
		}
		data = data[:start]
	}
	if end-c.from > c.held {
		return end, err
	}
	return c.from, err
}
