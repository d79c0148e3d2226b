package archive

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flowfilev3"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
	xmltext "github.com/weirflow/weir/runtime/record/xml"
)

// maxAttributeBytes is what a FlowFile may have by default.
const maxAttributeBytes = 4 << 20

func openStream(isVersion2 bool) func(*reading) (func() walk, error) {
	return func(r *reading) (func() walk, error) {
		var peak int
		return func() walk {
			content := io.NewSectionReader(r.content, 0, r.content.Size())
			stream := flowfilev3.NewReader(content, maxAttributeBytes)
			stream.Version2 = isVersion2
			return func() (*member, error) {
				r.call.Checkpoint()
				attributes, size, err := stream.Next()
				if err != nil {
					return nil, err
				}
				const attributeBytes = 100
				r.tab.Reach(&peak, attributeBytes*len(attributes))
				offset, err := stream.Locate(content)
				if err != nil {
					return nil, err
				}
				return packaged(attributes, span{offset, size})
			}
		}, nil
	}
}

// packaged is a FlowFile that comes with attributes of its own.
func packaged(attributes map[string]string, content span) (*member, error) {
	if len(attributes) == 0 {
		return nil, errors.New("a packaged FlowFile has no attributes")
	}
	for key, value := range attributes {
		if strings.TrimSpace(key) == "" {
			return nil, errors.New("a packaged FlowFile has an attribute without a name")
		} else if (key == "filename" || key == "path") && slices.Contains(strings.FieldsFunc(value, isSeparator), "..") {
			return nil, about(value, errClimbs)
		}
	}
	return &member{offset: content.offset, size: content.size, describe: func(out hostabi.Fields) hostabi.Fields {
		for _, key := range slices.Sorted(maps.Keys(attributes)) {
			out = out.Text(key).Text(attributes[key])
		}
		return out
	}}, nil
}

func isSeparator(c rune) bool { return c == '/' || c == '\\' }

// openTarPackages reads version 1, in which each FlowFile is two tar entries.
func openTarPackages(r *reading) (func() walk, error) {
	return func() walk {
		pass := r.newTarPass()
		return func() (*member, error) {
			head, err := pass.expect("flowfile.attributes")
			if err != nil {
				return nil, err
			} else if head.size > maxAttributeBytes {
				return nil, host.Errorf(hostabi.Limit, "a packaged FlowFile has more than %d MiB of attributes", maxAttributeBytes>>20)
			}
			content, err := pass.expect("flowfile.content")
			if err == io.EOF {
				return nil, io.ErrUnexpectedEOF
			} else if err != nil {
				return nil, err
			}
			attributes, err := readProperties(r.call, io.NewSectionReader(r.content, head.offset, head.size))
			if err != nil {
				return nil, about("flowfile.attributes", err)
			}
			return packaged(attributes, content)
		}
	}, nil
}

func (p *tarPass) expect(name string) (span, error) {
	header, err := p.header()
	if err != nil {
		return span{}, err
	} else if header.Name != name || header.Typeflag != tar.TypeReg || isSparse(header) {
		return span{}, fmt.Errorf("not a FlowFile v1 package: it has %.200q in place of %s", header.Name, name)
	}
	return span{p.offset(), header.Size}, nil
}

// readProperties reads the XML form of Java's Properties.
func readProperties(call host.Call, content *io.SectionReader) (map[string]string, error) {
	tokens := xmltext.NewTokens(call, content, true)
	defer tokens.Close()
	properties, size := map[string]string{}, 0
	var key string
	var value []byte
	for {
		token, err := tokens.Next()
		if err == io.EOF {
			return properties, nil
		} else if err != nil {
			return nil, err
		}
		switch token.Kind {
		case xmltext.Start:
			if key, value = "", value[:0]; len(token.Attr) == 1 && token.Attr[0].Name.Local == "key" {
				key = token.Attr[0].Value
			}
			size += len(key)
		case xmltext.Text:
			value, size = append(value, token.Text...), size+len(token.Text)
		case xmltext.End:
			if token.Name.Local == "entry" {
				properties[key] = string(value)
			}
		}
		if size > maxAttributeBytes { // entities can make it larger than its text
			return nil, record.ErrTooLarge
		}
	}
}
