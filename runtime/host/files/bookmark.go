package files

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// openFile is a regular file that an operation reads.
type openFile struct {
	entry
	file    *os.File
	current status
}

// onVersion opens the file that an operation's first arguments name. It may
// have been written to since it was identified, but not replaced.
func onVersion(operation func(host.Call, openFile, *hostabi.FieldReader, hostabi.Fields) (hostabi.Fields, error)) host.Operation {
	return func(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
		directory, name, expected := arguments.Text(), arguments.Text(), arguments.Text()
		if err := arguments.Err(); err != nil {
			return nil, err
		}
		source, err := borrowEntry(call, directory, name)
		if err != nil {
			return nil, err
		}
		if info, err := source.Lstat(source.name); err == nil && !info.Mode().IsRegular() {
			return nil, errIrregular(source.label)
		}
		file, info, err := source.OpenRegular(source.name)
		if err != nil {
			return nil, host.FileError(source.label, err)
		}
		defer file.Close()
		opened := openFile{source, file, statusOf(file, "", info)}
		if expected != "" && hostabi.FileKey(expected) != hostabi.FileKey(opened.current.identity()) {
			return nil, errChanged(source.label)
		}
		answer, err = operation(call, opened, arguments, answer)
		if errors.Is(err, io.EOF) { // it was cut short meanwhile
			err = errChanged(source.label)
		}
		return answer, host.FileError(source.label, err)
	}
}

func describeFile(_ host.Call, f openFile, _ *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	answer = answer.Text(f.current.identity()).Text(f.name).Int(f.current.Size()).Int(f.current.ModTime().UnixMilli()).Bool(hasWriter(f.file))
	return f.current.describe(answer.Text(f.Path)), nil
}

const headBytes, recentBytes = 256, 4096

// bookmark is a place in a growing file. It knows the file by what comes before
// that place, so it finds a copy too, and notices a file that was written anew.
type bookmark struct {
	offset int64
	head   []byte
	// recent is the checksum of the last bytes before the offset.
	recent uint32
}

func (b bookmark) String() string {
	if b.offset == 0 {
		return ""
	}
	return fmt.Sprintf("%d:%d:%s", b.offset, b.recent, base64.RawStdEncoding.EncodeToString(b.head))
}

func parseBookmark(text string) (b bookmark, err error) {
	if text == "" {
		return b, nil
	}
	var head string
	if _, err = fmt.Fscanf(strings.NewReader(text), "%d:%d:%s", &b.offset, &b.recent, &head); err == nil {
		b.head, err = base64.RawStdEncoding.DecodeString(head)
	}
	if err != nil || int64(len(b.head)) != min(b.offset, headBytes) {
		return b, host.Errorf(hostabi.Invalid, "%.40q is not a bookmark", text)
	}
	return b, nil
}

func (f openFile) read(from, to int64) ([]byte, error) {
	data := make([]byte, to-from)
	_, err := f.file.ReadAt(data, from)
	return data, err
}

func (f openFile) bookmarkAt(offset int64) (bookmark, error) {
	head, err := f.read(0, min(offset, headBytes))
	if err != nil {
		return bookmark{}, err
	}
	recent, err := f.read(max(offset-recentBytes, 0), offset)
	return bookmark{offset, head, crc32.ChecksumIEEE(recent)}, err
}

// check fails with io.EOF unless the file has what came before the bookmark.
func (f openFile) check(b bookmark) error {
	found, err := f.bookmarkAt(b.offset)
	if err == nil && (found.recent != b.recent || !bytes.Equal(found.head, b.head)) {
		return io.EOF
	}
	return err
}

func bookmarkEnd(_ host.Call, f openFile, _ *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	end, err := f.bookmarkAt(f.current.Size())
	return answer.Text(end.String()), err
}

// The answers of files.compare.
const (
	differs = iota
	holds
	endsEarlier
)

func compareBookmark(_ host.Call, f openFile, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	b, err := parseBookmark(arguments.Text())
	if err != nil {
		return nil, err
	}
	verdict, size := holds, f.current.Size()
	if size < b.offset {
		var head []byte
		if head, err = f.read(0, min(size, headBytes)); size > 0 && bytes.HasPrefix(b.head, head) {
			verdict = endsEarlier
		} else {
			verdict = differs
		}
	} else if err = f.check(b); errors.Is(err, io.EOF) {
		verdict, err = differs, nil
	}
	return answer.Int(int64(verdict)), err
}
