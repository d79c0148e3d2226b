package merge

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

// concatenator writes entries one after another, with optional delimiters.
type concatenator struct{ fromFiles bool }

// delimiter is text, or a scratch FlowFile that holds a file's content.
type delimiter struct {
	text string
	file sdk.FlowFile
}

func (d delimiter) writeTo(bundle sdk.FlowFile) {
	if d.file != 0 {
		bundle.Append(d.file, 0, hostabi.ToEnd)
	} else if d.text != "" {
		_, _ = bundle.WriteString(d.text)
	}
}

func (c concatenator) write(s sdk.Session, bundle sdk.FlowFile, entries []entry) error {
	var delimiters [3]delimiter
	for i, property := range [...]string{header, demarcator, footer} {
		value := entries[0].file.Property(property)
		if value.Err != nil {
			return value.Err
		}
		if !c.fromFiles || value.Text == "" {
			delimiters[i].text = value.Text
			continue
		}
		scratch := s.Create()
		defer scratch.Remove()
		if _, err := sdk.Call("files.import", sdk.Arguments().Int(int64(scratch)).Text(value.Text).Text("").Text("").Bool(false)); err != nil {
			return kit.About(property, err)
		}
		scratch.Seal()
		delimiters[i].file = scratch
	}
	before, between, after := delimiters[0], delimiters[1], delimiters[2]
	for _, next := range entries {
		before.writeTo(bundle)
		bundle.Append(next.file, 0, hostabi.ToEnd)
		before = between
	}
	after.writeTo(bundle)
	return nil
}

// archiver has the host write a tar or ZIP archive.
type archiver struct {
	format string
	level  int64
	paths  bool
}

func (a archiver) write(_ sdk.Session, bundle sdk.FlowFile, entries []entry) error {
	arguments := hostabi.Fields{}.Int(int64(bundle)).Text(a.format).Int(a.level)
	for _, next := range entries {
		name := next.file.Attribute("filename")
		if a.paths {
			name = strings.TrimPrefix(path.Join(next.file.Attribute("path"), name), "/")
		}
		var permissions string
		if a.format == "tar" {
			permissions = next.file.Attribute("tar.permissions")
		}
		mode, modeErr := kit.ParsePermissions(permissions)
		value := next.file.Property(tarModifiedTime)
		modified, timeErr := kit.ParseFileTime(value.Text)
		if err := cmp.Or(value.Err, kit.About(tarModifiedTime, timeErr), kit.About("tar.permissions", modeErr)); err != nil {
			return err
		}
		arguments = arguments.Int(int64(next.file)).Text(name).Int(mode).Int(modified)
	}
	_, err := sdk.Call("archive.write", arguments)
	return err
}

// writeStream writes NiFi's FlowFile v3 packages, one for each entry.
func writeStream(_ sdk.Session, bundle sdk.FlowFile, entries []entry) error {
	var head []byte
	for _, next := range entries {
		attributes := next.file.Attributes()
		head = appendLength(append(head[:0], "NiFiFF3"...), len(attributes))
		for _, key := range slices.Sorted(maps.Keys(attributes)) {
			head = append(appendLength(head, len(key)), key...)
			head = append(appendLength(head, len(attributes[key])), attributes[key]...)
		}
		_, _ = bundle.Write(binary.BigEndian.AppendUint64(head, uint64(next.file.Size())))
		bundle.Append(next.file, 0, hostabi.ToEnd)
	}
	return nil
}

func appendLength(head []byte, length int) []byte {
	if length < math.MaxUint16 {
		return binary.BigEndian.AppendUint16(head, uint16(length))
	}
	return binary.BigEndian.AppendUint32(append(head, 0xff, 0xff), uint32(length))
}
