package archive

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	unicodetext "golang.org/x/text/encoding/unicode"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/internal/growth"
	"github.com/weirflow/weir/runtime/host/regex"
	"github.com/weirflow/weir/runtime/internal/tab"
)

const (
	// maxMembers is how many FlowFiles a session may make by default.
	maxMembers = 5_000_000
	// flowFileBytes is about what a FlowFile takes on disk besides its content.
	flowFileBytes = 256
	maxNameBytes  = 4096
)

// member is a file in an archive. It is stale once the next is asked for.
type member struct {
	name string
	size int64
	// offset is where the content lies in the archive as it is, unless there is a write.
	offset int64
	write  func(io.Writer) error
	// describe appends the keys and values of attributes.
	describe func(hostabi.Fields) hostabi.Fields
}

// walk gives the next wanted member of one pass through an archive, or io.EOF.
type walk func() (*member, error)

// formats read what all passes share, and return what starts one.
var formats = map[string]func(*reading) (func() walk, error){
	"tar": openTar, "zip": openZip, "flowfile-v1": openTarPackages,
	"flowfile-v2": openStream(true), "flowfile-v3": openStream(false),
}

// reading is the archive that a session has open.
type reading struct {
	call    host.Call
	tab     tab.Tab
	content *io.SectionReader
	// filter is nil if every name is wanted.
	filter           *javaregex.Regexp
	charset          encoding.Encoding
	password         string
	refusesLateSizes bool

	start   func() walk
	next    walk
	current *member
}

type readingKey struct{}

func readingOf(call host.Call) *reading {
	r := call.Local(readingKey{}, func() io.Closer { return new(reading) }).(*reading)
	r.call = call
	return r
}

func (r *reading) Close() error {
	r.tab.Close()
	*r = reading{call: r.call}
	return nil
}

func open(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (_ hostabi.Fields, err error) {
	r := readingOf(call)
	_ = r.Close()
	file, format, most, filter, charset := arguments.Handle(), arguments.Text(), arguments.Int(), arguments.Text(), arguments.Text()
	r.password, r.refusesLateSizes = arguments.Text(), arguments.Bool()
	var known bool
	switch r.charset, known = flow.FindCharset(charset); {
	case arguments.Err() != nil:
		return nil, arguments.Err()
	case !known:
		return nil, host.Errorf(hostabi.Invalid, "%.40q is not a known character set", charset)
	case formats[format] == nil:
		return nil, host.Errorf(hostabi.Invalid, "cannot read the format %.40q; use tar, zip, or flowfile-v1 to flowfile-v3", format)
	case filter != "":
		if r.filter, err = regex.Compile(filter); err != nil {
			return nil, err
		}
	}
	r.tab.Payer, r.content = call, call.Content(file)
	start, err := formats[format](r)
	if err != nil {
		return nil, explain(err)
	}
	count, err := r.measure(start(), most)
	if err != nil {
		return nil, explain(err)
	}
	r.start, r.next = start, start()
	return answer.Int(count), nil
}

// measure refuses a bomb by the sizes that it declares, which extraction holds it to.
func (r *reading) measure(members walk, most int64) (count int64, err error) {
	room, stored := max(most, r.content.Size()), int64(0)
	for {
		switch m, err := members(); {
		case err == io.EOF:
			return count, growth.Expect(r.call, stored+count*flowFileBytes)
		case err != nil:
			return 0, err
		case m.size < 0 || m.size > room:
			return 0, host.Errorf(hostabi.Limit, "the archive unpacks to more than the maximum of %s", units.FormatSize(most))
		case count == maxMembers:
			return 0, host.Errorf(hostabi.Limit, "the archive has more than 5 million entries")
		default:
			if count, room = count+1, room-m.size; m.write != nil {
				stored += m.size
			}
		}
	}
}

var errNotOpen = host.Errorf(hostabi.Invalid, "no archive is open")

func check(call host.Call, _ *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	r := readingOf(call)
	if r.start == nil {
		return nil, errNotOpen
	}
	for members := r.start(); ; {
		m, err := members()
		if err == io.EOF {
			return answer, nil
		} else if err == nil && m.write != nil {
			err = about(m.name, m.write(io.Discard))
		}
		if err != nil {
			return nil, explain(err)
		}
	}
}

func next(call host.Call, _ *hostabi.FieldReader, answer hostabi.Fields) (_ hostabi.Fields, err error) {
	r := readingOf(call)
	if r.next == nil {
		return nil, errNotOpen
	}
	if r.current, err = r.next(); err == io.EOF {
		return nil, host.Errorf(hostabi.NotFound, "the archive has no more entries")
	} else if err != nil {
		return nil, explain(err)
	}
	offset := r.current.offset
	if r.current.write != nil {
		offset = unset
	}
	return r.current.describe(answer.Int(offset).Int(r.current.size)), nil
}

func extract(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	r, target := readingOf(call), arguments.Handle()
	m := r.current
	if err := arguments.Err(); err != nil {
		return nil, err
	} else if r.current = nil; m == nil || m.write == nil {
		return nil, host.Errorf(hostabi.Invalid, "there is no entry to extract")
	}
	return answer, explain(about(m.name, m.write(call.Writer(target))))
}

func about(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the entry %.200q: %w", name, err)
}

func explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, hostabi.Limit):
		return host.Errorf(hostabi.Limit, "%v", err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return host.Errorf(hostabi.Invalid, "the archive is cut short: %v", err)
	}
	return host.Errorf(hostabi.Invalid, "%v", err)
}

// admit gives the name under which an entry is unpacked, or "" if it is not wanted.
func (r *reading) admit(name string, isUTF8 bool) (_ string, err error) {
	if len(name) > maxNameBytes {
		return "", about(name, host.Errorf(hostabi.Limit, "its name is longer than %d bytes", maxNameBytes))
	}
	if !isUTF8 && r.charset != unicodetext.UTF8 {
		if name, err = r.charset.NewDecoder().String(name); err != nil {
			return "", err
		}
	}
	if r.filter != nil {
		if wanted, err := r.filter.Contains(name, r.call); err != nil {
			return "", regex.LimitError(err)
		} else if !wanted {
			return "", nil
		}
	}
	if !utf8.ValidString(name) {
		return "", about(name, errors.New("its name is not UTF-8; give the character set of the names, such as IBM437 for an archive from Windows"))
	}
	// Windows writes backslashes, and would follow them. The root is dropped, as tar does.
	slashed := strings.TrimLeft(strings.ReplaceAll(name, `\`, "/"), "/")
	cleaned := path.Clean(slashed)
	if !isLocal(cleaned) || hasDrive(cleaned) || strings.ContainsRune(name, 0) {
		return "", about(name, errClimbs)
	} else if strings.HasPrefix(slashed, "./") {
		return "./" + cleaned, nil
	}
	return cleaned, nil
}

var errClimbs = errors.New("its name would lead out of the directory it is unpacked in")

func hasDrive(name string) bool {
	return len(name) > 2 && name[1:3] == ":/" && unicode.IsLetter(rune(name[0]))
}

// describeFile appends the attributes that tar and ZIP entries share. Unlike
// tar's, the path of a ZIP entry has no final slash.
func describeFile(out hostabi.Fields, m *member, pathEnd string, modified time.Time) hostabi.Fields {
	directory, name := path.Split(m.name)
	if directory == "" {
		directory = "/"
	} else {
		directory = directory[:len(directory)-1] + pathEnd
	}
	out = out.Text("filename").Text(name).Text("path").Text(directory)
	out = out.Text("file.size").Text(strconv.FormatInt(m.size, 10))
	return describeTime(describeTime(out, "file.lastModifiedTime", modified), "file.creationTime", modified)
}

func describeMode(out hostabi.Fields, mode fs.FileMode) hostabi.Fields {
	return out.Text("file.permissions").Text(mode.Perm().String()[1:])
}

func describeTime(out hostabi.Fields, key string, moment time.Time) hostabi.Fields {
	if moment.IsZero() {
		return out
	}
	return out.Text(key).Text(moment.UTC().Format("2006-01-02T15:04:05-0700"))
}
