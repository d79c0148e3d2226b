package archive

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

const tarBlock = 512

// tarPass reads tar archives that are laid end to end. It seeks past content.
type tarPass struct {
	*tar.Reader
	call    host.Call
	content *io.SectionReader
}

func (r *reading) newTarPass() *tarPass {
	content := io.NewSectionReader(r.content, 0, r.content.Size())
	return &tarPass{tar.NewReader(content), r.call, content}
}

func (p *tarPass) offset() int64 {
	offset, _ := p.content.Seek(0, io.SeekCurrent)
	return offset
}

func (p *tarPass) header() (*tar.Header, error) {
	p.call.Checkpoint()
	header, err := p.Next()
	if err == io.EOF && p.findArchive() {
		p.Reader = tar.NewReader(p.content)
		header, err = p.Next()
	}
	if errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF) && p.offset() < tarBlock {
		return nil, fmt.Errorf("the content is not a tar archive before byte %d; one that is compressed needs CompressContent first", p.offset())
	}
	return header, err
}

// findArchive passes over the padding after an archive. Old programs padded
// with whatever was in memory, so only a header counts as another archive.
func (p *tarPass) findArchive() bool {
	const magicOffset = 257
	var block, zeros [tarBlock]byte
	for offset := p.offset(); ; offset += tarBlock {
		p.call.Checkpoint()
		if n, _ := p.content.ReadAt(block[:], offset); n < tarBlock {
			return false
		} else if block != zeros {
			_, _ = p.content.Seek(offset, io.SeekStart)
			return bytes.HasPrefix(block[magicOffset:], []byte("ustar"))
		}
	}
}

// span is where content lies in an archive.
type span struct{ offset, size int64 }

func openTar(r *reading) (func() walk, error) {
	// linked has the names that hard links refer to. Most archives have none, so
	// it is filled only when the first is met.
	var linked map[string]*span
	return func() walk {
		pass := r.newTarPass()
		return func() (m *member, err error) {
			var header *tar.Header
			for m == nil {
				if header, err = pass.header(); err == nil {
					m, err = r.tarMember(pass, header)
				}
				if err != nil {
					return nil, err
				}
			}
			if header.Typeflag != tar.TypeLink {
				return m, nil
			} else if linked == nil {
				if linked, err = r.findLinked(); err != nil {
					return nil, err
				}
			}
			target := linked[header.Linkname]
			if target == nil {
				return nil, about(m.name, fmt.Errorf("it is a link to %.200q, which is no plain file in the archive", header.Linkname))
			}
			m.offset, m.size = target.offset, target.size
			return m, nil
		}
	}, nil
}

func (r *reading) findLinked() (map[string]*span, error) {
	linked := map[string]*span{}
	err := r.eachHeader(func(header *tar.Header, _ int64) {
		if _, found := linked[header.Linkname]; header.Typeflag == tar.TypeLink && !found {
			const linkBytes = 80
			r.tab.Add(linkBytes + len(header.Linkname))
			linked[strings.Clone(header.Linkname)] = nil
		}
	})
	return linked, cmp.Or(err, r.eachHeader(func(header *tar.Header, offset int64) {
		if _, found := linked[header.Name]; found && header.Typeflag == tar.TypeReg && !isSparse(header) {
			linked[strings.Clone(header.Name)] = &span{offset, header.Size}
		}
	}))
}

func (r *reading) eachHeader(visit func(header *tar.Header, offset int64)) error {
	for pass := r.newTarPass(); ; {
		header, err := pass.header()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		visit(header, pass.offset())
	}
}

func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}

// tarMember gives nil for what is no file, or is not wanted.
func (r *reading) tarMember(pass *tarPass, header *tar.Header) (*member, error) {
	const volumeLabel, dumpedDirectory = 'V', 'D'
	m := &member{size: header.Size, offset: pass.offset()}
	switch header.Typeflag {
	case tar.TypeDir, tar.TypeXGlobalHeader, volumeLabel, dumpedDirectory:
		return nil, nil
	case tar.TypeSymlink, tar.TypeChar, tar.TypeBlock, tar.TypeFifo:
		m.size = 0
	}
	var err error
	if m.name, err = r.admit(header.Name, header.PAXRecords["path"] != ""); m.name == "" {
		return nil, err
	}
	if isSparse(header) {
		m.write = func(to io.Writer) error { return pour(r.call, to, pass) }
	}
	m.describe = func(out hostabi.Fields) hostabi.Fields {
		out = describeMode(describeFile(out, m, "/", header.ModTime), fs.FileMode(header.Mode))
		out = describeTime(describeTime(out, "file.lastAccessTime", header.AccessTime), "file.lastMetadataChange", header.ChangeTime)
		return out.Text("file.owner").Text(strings.ToValidUTF8(header.Uname, "?")).Text("file.group").Text(strings.ToValidUTF8(header.Gname, "?"))
	}
	return m, nil
}
