package engine

import (
	"errors"
	"io"
	"slices"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/store"
)

// damageError names the input whose content could not be read.
type damageError struct {
	error
	input int
}

func (e damageError) Unwrap() error { return e.error }

func (s *session) checkRead(f *file, err error) {
	if err != nil && errors.Is(err, store.ErrDamaged) && f.blame >= 0 {
		err = damageError{err, f.blame}
	}
	must(err)
}

// checkRange returns the length of a range that lies inside the content.
func checkRange(f *file, offset, length int64) int64 {
	size := f.Content.Size()
	if length == hostabi.ToEnd && offset <= size {
		length = size - offset
	}
	if offset < 0 || length < 0 || offset > size || length > size-offset {
		panic(broken("offset %d and length %d are outside content of %d bytes", offset, length, size))
	}
	return length
}

func (s *session) Size(handle hostabi.Handle) int64 { return s.file(handle).Content.Size() }

func (s *session) Read(handle hostabi.Handle, offset int64, into []byte) int32 {
	f := s.file(handle)
	checkRange(f, offset, 0)
	n, err := s.reader.ReadAt(&f.Content, into, offset)
	s.checkRead(f, err)
	s.earnTime(int64(n))
	return int32(n)
}

// Received implements [host.Receiver]. The bound ends a guest that asks for ever.
func (s *session) Received(bytes int64) {
	const mostBytes = 4 << 30
	if bytes = min(bytes, mostBytes-s.trigger.received); bytes > 0 && s.inCall && s.task != nil {
		s.trigger.received += bytes
		s.caller.CountRead(bytes)
	}
}

// earnTime extends the time limit for content that is read, but only up to the
// size of the inputs, or a guest could run for ever by reading them again.
func (s *session) earnTime(bytes int64) {
	if bytes = min(bytes, s.trigger.unread); bytes > 0 && s.inCall {
		s.trigger.unread -= bytes
		s.caller.CountRead(bytes)
	}
}

func (s *session) writerOf(f *file) *store.Writer {
	if f.writer == nil {
		if last := len(s.writers) - 1; last >= 0 {
			f.writer, s.writers = s.writers[last], s.writers[:last]
		} else {
			f.writer = new(store.Writer)
		}
		f.writer.Reset(s.txn)
	}
	return f.writer
}

func (s *session) dropWriter(f *file) {
	const worthKeeping = 2
	if f.writer != nil && len(s.writers) < worthKeeping {
		s.writers = append(s.writers, f.writer)
	}
	f.writer = nil
}

func (s *session) Write(handle hostabi.Handle, data []byte) {
	f := s.file(handle)
	_, err := s.writerOf(f).Write(data)
	must(err)
	s.weigh(f)
}

func (s *session) Append(handle, sourceHandle hostabi.Handle, offset, length int64) {
	f, source := s.file(handle), s.file(sourceHandle)
	length = checkRange(source, offset, length)
	s.checkRead(source, s.writerOf(f).Append(s.reader, &source.Content, offset, length))
	s.earnTime(length)
	s.weigh(f)
}

func (s *session) Seal(handle hostabi.Handle) { s.seal(s.file(handle)) }

func (s *session) seal(f *file) { s.sealWith(f, (*store.Writer).Finish) }

func (s *session) sealWith(f *file, finish func(*store.Writer) (store.Content, error)) {
	if f.writer == nil {
		return
	}
	content, err := finish(f.writer)
	must(err)
	f.Content, f.contentChanged = content, true
	s.dropWriter(f)
	s.weigh(f)
}

// Content implements [host.Call].
func (s *session) Content(handle hostabi.Handle) *io.SectionReader {
	return io.NewSectionReader(contentStream{s, handle}, 0, s.Size(handle))
}

// Writer implements [host.Call].
func (s *session) Writer(handle hostabi.Handle) io.Writer {
	s.Write(handle, nil)
	return contentStream{s, handle}
}

// ExpectContent implements [host.Call].
func (s *session) ExpectContent(bytes int64) error {
	s.needTrigger()
	f := s.task.flow
	err := f.tenant.disk.AdmitContent(bytes, 0)
	if errors.Is(err, store.ErrOversized) {
		return err
	}
	if err == nil && s.task.source {
		// Unless a copy still fits, no later step could rewrite what is queued.
		if tight := f.tenant.disk.AdmitContent(bytes, bytes); tight != nil && f.hasBacklog() {
			err = tight
		}
	}
	must(err)
	return nil
}

// hasBacklog reports whether FlowFiles are queued that can leave without more input.
func (f *Flow) hasBacklog() bool {
	return slices.ContainsFunc(f.graph.Load().connections, func(c *connection) bool {
		return queued([]*connection{c}) > c.held.count.Load()
	})
}

// Retract implements [host.Call].
func (s *session) Retract(handle hostabi.Handle, length int64) *io.SectionReader {
	f := s.file(handle)
	written, err := s.writerOf(f).Finish()
	must(err)
	kept := written.Size() - length
	if kept < 0 {
		panic(broken("the content was sealed while a host service was writing it"))
	}
	f.writer.Reset(s.txn)
	must(f.writer.Append(s.reader, &written, 0, kept))
	s.weigh(f)
	return io.NewSectionReader(retracted{s, written}, kept, length)
}

// retracted is content that no FlowFile has. It lasts as long as the session.
type retracted struct {
	session *session
	content store.Content
}

func (r retracted) ReadAt(into []byte, offset int64) (int, error) {
	n, err := r.session.reader.ReadAt(&r.content, into, offset)
	must(err)
	return n, nil
}

// contentStream is a FlowFile's content as a host service sees it.
type contentStream struct {
	session *session
	handle  hostabi.Handle
}

func (c contentStream) ReadAt(into []byte, offset int64) (int, error) {
	c.session.noteTransfer()
	n := int(c.session.Read(c.handle, offset, into))
	if n < len(into) {
		return n, io.EOF
	}
	return n, nil
}

func (c contentStream) Write(data []byte) (int, error) {
	s := c.session
	s.noteTransfer()
	s.Write(c.handle, data)
	if s.waitTimer != nil { // it comes from outside, like an input
		s.trigger.unread += int64(len(data))
	}
	return len(data), nil
}
