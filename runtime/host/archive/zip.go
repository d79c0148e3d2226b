package archive

import (
	"archive/zip"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/internal/growth"
	"github.com/weirflow/weir/runtime/internal/codec"
)

// The bits of an entry's flags.
const (
	flagEncrypted = 1 << 0
	flagLateSizes = 1 << 3
	flagUTF8      = 1 << 11
)

const (
	maxDirectoryBytes = 32 << 20
	mostWindow        = 64 << 20
)

var zipMethods = map[uint16]codec.Codec{zip.Deflate: codec.Deflate, 12: codec.Bzip2, 93: codec.Zstd, 95: codec.XZ}

// directoryMeter charges for what is read while the library keeps all of it.
type directoryMeter struct {
	*reading
	read int
	done bool
}

func (d *directoryMeter) ReadAt(into []byte, offset int64) (int, error) {
	const memoryPerByte = 5
	if d.call.Checkpoint(); !d.done {
		if d.read += len(into); d.read > maxDirectoryBytes {
			return 0, host.Errorf(hostabi.Limit, "the archive's list of entries is larger than %d MiB", maxDirectoryBytes>>20)
		}
		d.tab.Add(memoryPerByte * len(into))
	}
	return d.content.ReadAt(into, offset)
}

func openZip(r *reading) (func() walk, error) {
	meter := &directoryMeter{reading: r}
	directory, err := zip.NewReader(meter, r.content.Size())
	if meter.done = true; errors.Is(err, zip.ErrFormat) || errors.Is(err, io.EOF) {
		return nil, errors.New("the content is not a ZIP archive, or its end is missing")
	} else if err != nil {
		return nil, err
	}
	// Entries that share their data would have it read any number of times.
	room := uint64(r.content.Size())
	for _, file := range directory.File {
		if file.CompressedSize64 > room {
			return nil, errors.New("the archive's entries overlap, or it is cut short")
		}
		room -= file.CompressedSize64
	}
	var window int
	meterOf := codec.Meter{Checkpoint: r.call.Checkpoint, MostWindow: mostWindow, Hold: func(bytes int) { r.tab.Reach(&window, bytes) }}
	return func() walk {
		files := directory.File
		return func() (m *member, err error) {
			for ; m == nil && err == nil; files = files[1:] {
				if r.call.Checkpoint(); len(files) == 0 {
					return nil, io.EOF
				}
				m, err = r.zipMember(files[0], meterOf)
			}
			return m, err
		}
	}, nil
}

// zipMember gives nil for a directory, and for what is not wanted.
func (r *reading) zipMember(file *zip.File, meter codec.Meter) (*member, error) {
	if file.UncompressedSize64 == 0 && (strings.HasSuffix(file.Name, "/") || strings.HasSuffix(file.Name, `\`)) {
		return nil, nil
	}
	name, err := r.admit(file.Name, file.Flags&flagUTF8 != 0)
	if name == "" {
		return nil, err
	}
	lock, err := lockOf(file)
	_, known := zipMethods[lock.method]
	switch isLocked := lock.open != nil; {
	case err != nil:
	case isLocked && r.password == "":
		err = errors.New("it is encrypted, and no password is set")
	case !known && lock.method != zip.Store:
		err = fmt.Errorf("its compression method %d is not supported; use Deflate, bzip2, xz, Zstandard or none", lock.method)
	case r.refusesLateSizes && !isLocked && lock.method == zip.Store && file.Flags&flagLateSizes != 0:
		err = errors.New("it is stored with a data descriptor, which is not allowed")
	}
	if err != nil {
		return nil, about(name, err)
	}
	m := &member{name: name, size: int64(file.UncompressedSize64)}
	m.write = func(to io.Writer) error { return r.inflate(to, file, lock, meter) }
	m.describe = func(out hostabi.Fields) hostabi.Fields {
		const unix = 3
		mode := fs.FileMode(0o644)
		if file.CreatorVersion>>8 == unix && file.Mode().Perm() != 0 {
			mode = file.Mode()
		}
		if lock.open == nil { // as in NiFi
			out = describeMode(out, mode)
		}
		return describeFile(out, m, "", file.Modified).Text("file.encryptionMethod").Text(lock.name)
	}
	return m, nil
}

func (r *reading) inflate(to io.Writer, file *zip.File, lock lock, meter codec.Meter) error {
	offset, err := file.DataOffset()
	if err != nil {
		return errors.New("its header is damaged")
	}
	packed := io.NewSectionReader(r.content, offset, int64(file.CompressedSize64))
	if lock.open != nil {
		if packed, err = lock.open(r.call, packed, r.password); err != nil {
			return err
		}
	}
	sum := crc32.NewIEEE()
	out := &growth.Bounded{To: io.MultiWriter(sum, to), Left: int64(file.UncompressedSize64)}
	if lock.method == zip.Store {
		err = pour(r.call, out, packed)
	} else if packed.Size() > 0 {
		err = zipMethods[lock.method].Unpack(out, packed, meter)
	}
	switch {
	case errors.Is(err, growth.ErrTooLarge) || err == nil && out.Left > 0:
		err = errors.New("its size is not the one that the archive declares")
	case err == nil && lock.hasChecksum && sum.Sum32() != file.CRC32:
		err = errors.New("its checksum is wrong")
	}
	if err != nil && lock.name == zipCryptoName { // its check lets one wrong password in 256 through
		return fmt.Errorf("%w; the password may be wrong", err)
	}
	return err
}
