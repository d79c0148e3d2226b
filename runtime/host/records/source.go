package records

import (
	"bytes"
	"io"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

// source is content as a reader service takes it.
type source struct {
	call host.Call
	file hostabi.Handle
	// free is nil for a FlowFile.
	free func()
}

func (s source) close() {
	if s.free != nil {
		s.free()
	}
}

// looseContent passes bytes or a file off as the content of no FlowFile, so
// that a lookup service can use any reader.
type looseContent struct {
	host.Call
	from io.ReaderAt
	size int64
}

func (c looseContent) Content(hostabi.Handle) *io.SectionReader {
	return io.NewSectionReader(c.from, 0, c.size)
}

func (s *session) openLoose(property string, from io.ReaderAt, size int64, free func(), out answer) (opened answer, err error) {
	defer func() {
		if opened == nil { // also after a panic
			free()
		}
	}()
	return s.open(property, source{call: looseContent{s.call, from, size}, free: free}, record.ReadOptions{}, out)
}

func (s *session) readBytes(in arguments, out answer) (answer, error) {
	property, content := in.Text(), in.Bytes()
	if err := in.Err(); err != nil {
		return nil, err
	}
	size := len(content)
	s.call.Use(size)
	return s.openLoose(property, bytes.NewReader(bytes.Clone(content)), int64(size), func() { s.call.Use(-size) }, out)
}

func (s *session) readFile(in arguments, out answer) (answer, error) {
	property, path := in.Text(), in.Text()
	if err := in.Err(); err != nil {
		return nil, err
	}
	file, err := s.call.Component().Access().OpenFile(path)
	if err != nil {
		return nil, err
	}
	free := func() { _ = file.Close() }
	info, err := file.Stat()
	if err != nil {
		free()
		return nil, host.FileError(path, err)
	}
	return s.openLoose(property, file, info.Size(), free, out)
}
