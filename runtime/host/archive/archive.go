// Package archive packs FlowFiles into archives for guests, and takes archives apart.
package archive

import (
	"archive/tar"
	"archive/zip"
	"io"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/codec"
	"github.com/weirflow/weir/runtime/internal/tab"
)

// Operations returns the service. The clock dates entries that have no time.
func Operations(clock clockwork.Clock) host.Operations {
	return host.Operations{
		"archive.write": func(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
			return answer, write(call, arguments, clock.Now())
		},
		"archive.open": open, "archive.check": check, "archive.next": next, "archive.extract": extract,
	}
}

// unset asks for the default mode or time.
const unset = -1

type entry struct {
	name     string
	size     int64
	mode     fs.FileMode
	modified time.Time
}

// packer is an archive that is being written.
type packer struct {
	add    func(entry) (io.Writer, error)
	finish func() error
}

func write(call host.Call, arguments *hostabi.FieldReader, now time.Time) error {
	target, format, level := arguments.Handle(), arguments.Text(), arguments.Int()
	if err := arguments.Err(); err != nil {
		return err
	}
	memory, peak := tab.Tab{Payer: call}, 0
	defer memory.Close()
	var archive packer
	switch {
	case format == "tar":
		archive = newTar(call.Writer(target))
	case format == "zip" && level >= 0 && level <= codec.MaxLevel:
		archive = newZip(call.Writer(target), int(level), func(bytes int) { memory.Reach(&peak, bytes) })
	default:
		return host.Errorf(hostabi.Invalid, "cannot write the format %q at level %d; use tar or zip, and 0 to 9", format, level)
	}
	for arguments.More() {
		source, added, err := readEntry(arguments, now)
		if err != nil {
			return err
		}
		if format == "zip" { // its directory comes last
			const entryBytes = 300
			memory.Add(entryBytes + len(added.name))
		}
		content := call.Content(source)
		added.size = content.Size()
		out, err := archive.add(added)
		if err == nil {
			err = pour(call, out, content)
		}
		if err != nil {
			return err
		}
	}
	return archive.finish()
}

func readEntry(arguments *hostabi.FieldReader, now time.Time) (hostabi.Handle, entry, error) {
	source, name := arguments.Handle(), arguments.Text()
	added := entry{name: name, mode: 0o644, modified: now}
	if mode := arguments.Int(); mode != unset {
		added.mode = fs.FileMode(mode) & fs.ModePerm
	}
	if millis := arguments.Int(); millis != unset {
		added.modified = time.UnixMilli(millis)
	}
	if arguments.Err() == nil && !isLocal(name) {
		return 0, added, host.Errorf(hostabi.Invalid, "the entry name %q would lead out of the directory it is unpacked in", name)
	}
	return source, added, arguments.Err()
}

// isLocal also reads a backslash as a separator, as Windows will.
func isLocal(name string) bool {
	return name != "." && fs.ValidPath(strings.ToValidUTF8(strings.ReplaceAll(name, `\`, "/"), "?"))
}

func newTar(out io.Writer) packer {
	writer := tar.NewWriter(out)
	return packer{finish: writer.Close, add: func(e entry) (io.Writer, error) {
		return writer, writer.WriteHeader(&tar.Header{Name: e.name, Size: e.size, Mode: int64(e.mode), ModTime: e.modified})
	}}
}

func newZip(out io.Writer, level int, hold func(bytes int)) packer {
	writer := zip.NewWriter(out)
	writer.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) {
		return codec.Deflate.NewWriter(out, level, hold)
	})
	names := map[string]bool{}
	return packer{finish: writer.Close, add: func(e entry) (io.Writer, error) {
		if names[e.name] {
			return nil, host.Errorf(hostabi.Exists, "a ZIP archive cannot have two entries named %q", e.name)
		}
		names[e.name] = true
		header := &zip.FileHeader{Name: e.name, Method: zip.Deflate, Modified: e.modified}
		header.SetMode(e.mode)
		return writer.CreateHeader(header)
	}}
}

const bufferBytes = 64 << 10

var spareBuffers = sync.Pool{New: func() any { return new([bufferBytes]byte) }}

// pour copies with checkpoints.
func pour(call host.Call, to io.Writer, from io.Reader) error {
	buffer := spareBuffers.Get().(*[bufferBytes]byte)
	defer spareBuffers.Put(buffer)
	for {
		call.Checkpoint()
		n, readErr := from.Read(buffer[:])
		if _, err := to.Write(buffer[:n]); err != nil || readErr == io.EOF {
			return err
		} else if readErr != nil {
			return readErr
		}
	}
}
