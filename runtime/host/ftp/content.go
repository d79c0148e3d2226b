package ftp

import (
	"bytes"
	"hash/crc32"
	"io"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// retrieve streams a file and gives the CRC-32 of what it wrote.
func (c *connection) retrieve(path string, content io.Writer) (checksum uint32, err error) {
	expected, sized, err := c.size(path)
	if err != nil {
		return 0, err
	}
	sum := crc32.NewIEEE()
	content = io.MultiWriter(content, sum)
	var (
		received int64
		answer   reply
	)
	err = c.inTransferType(func() (err error) {
		answer, err = c.transfer("RETR", path, func(data *channel) (err error) {
			received, err = c.copy(content, data, "\n")
			return err
		})
		return err
	})
	switch {
	case err != nil && answer.absent() && sized.absent():
		return 0, c.notFound(path)
	case err == nil && sized.done() && !c.server.ascii && received != expected:
		return 0, host.Errorf(hostabi.Failed, "%q has %d bytes but %s sent %d: it changed, or the transfer was cut",
			path, expected, c.server.address(), received)
	}
	return sum.Sum32(), err
}

// store streams a file after any raw commands. Partial reports a failure that
// may have left some of the file on the server.
func (c *connection) store(path string, content io.Reader, commands []string) (partial bool, err error) {
	var sent int64
	err = c.inTransferType(func() error {
		if _, err := c.runCommands(parent(path), commands); err != nil {
			return err
		}
		_, err := c.transfer("STOR", path, func(data *channel) (err error) {
			partial = true
			if sent, err = c.copy(data, content, "\r\n"); err == nil {
				data.finish()
			}
			return err
		})
		return err
	})
	if err != nil || c.server.ascii || len(commands) > 0 { // those may change the size
		return partial && err != nil, err
	}
	stored, sized, err := c.size(path)
	if err == nil && sized.done() && stored != sent {
		return true, host.Errorf(hostabi.Failed, "%s stored %d of the %d bytes of %q", c.server.address(), stored, sent, path)
	}
	return false, err
}

// inTransferType keeps ASCII to the transfer, since servers refuse SIZE under it.
func (c *connection) inTransferType(work func() error) error {
	if !c.server.ascii {
		return work()
	}
	if err := c.require("TYPE A"); err != nil {
		return err
	}
	err := work()
	if !c.spent {
		_ = c.require("TYPE I") // a failure spends the connection, not the transfer
	}
	return err
}

// copy counts the bytes read. In ASCII mode every line is given the ending.
func (c *connection) copy(to io.Writer, from io.Reader, ending string) (int64, error) {
	if c.buffer == nil {
		c.buffer = make([]byte, c.server.buffer)
	}
	if !c.server.ascii {
		return io.CopyBuffer(to, from, c.buffer)
	}
	lines := lineWriter{to: to, ending: ending}
	count, err := io.CopyBuffer(&lines, from, c.buffer)
	if err == nil && lines.heldReturn {
		_, err = io.WriteString(to, "\r")
	}
	return count, err
}

// lineWriter replaces each LF and CR LF with its own ending.
type lineWriter struct {
	to     io.Writer
	ending string
	// heldReturn is set while a CR waits to see whether an LF follows.
	heldReturn bool
	converted  []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	out := w.converted[:0]
	for line := range bytes.Lines(data) {
		if w.heldReturn && line[0] != '\n' {
			out = append(out, '\r')
		}
		line, ended := bytes.CutSuffix(line, []byte("\n"))
		line, hasReturn := bytes.CutSuffix(line, []byte("\r"))
		out = append(out, line...)
		if ended {
			out = append(out, w.ending...)
		}
		w.heldReturn = hasReturn && !ended
	}
	w.converted = out
	_, err := w.to.Write(out)
	return len(data), err
}
