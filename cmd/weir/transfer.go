package main

import (
	"encoding/base64"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
)

// printText prints an answer that is a document.
func (c call) printText(body *client.Download, err error) error {
	if err != nil {
		return err
	}
	defer body.Close()
	if !c.json {
		return terminal.Copy(c.out, body)
	}
	text, err := io.ReadAll(body)
	return c.confirmWith(map[string]string{"text": string(text)}, err, "")
}

// download saves an answer to a new file, or with the path "-" prints it.
func (c call) download(body *client.Download, path string, mode os.FileMode) error {
	defer body.Close()
	progress := c.track("Downloading", body, body.Size, path == "-")
	defer progress.Stop()
	switch {
	case path != "-":
		err := saveNew(path, progress, mode)
		progress.Stop()
		return c.confirmWith(map[string]any{"path": path, "size": progress.Moved()}, err, "Saved %s", path)
	case c.json:
		if _, err := io.WriteString(c.out, `{"base64": "`); err != nil {
			return err
		}
		encoder := base64.NewEncoder(base64.StdEncoding, c.out)
		if _, err := io.Copy(encoder, progress); err != nil {
			return err
		}
		return errors.Join(encoder.Close(), terminal.Copy(c.out, strings.NewReader("\"}\n")))
	}
	return terminal.Copy(c.out, progress)
}

// track shows the progress of a transfer, unless what it prints may be on the
// same terminal, as it is at the end of a pipe.
func (c call) track(label string, source io.Reader, size int64, printing bool) *terminal.Transfer {
	if printing && regularFile(c.out) == nil {
		return terminal.Track(io.Discard, label, source, size)
	}
	return terminal.Track(c.notes, label, source, size)
}

// regularFile is nil unless the stream is redirected to or from one.
func regularFile(stream any) *os.File {
	if file, ok := stream.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file
		}
	}
	return nil
}

// saveNew overwrites nothing, and leaves no partial file behind.
func saveNew(path string, content io.Reader, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}
