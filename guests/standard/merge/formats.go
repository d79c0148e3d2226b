package merge

import (
	"cmp"
	"path"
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

func (c concatenator) write(bundle, first sdk.FlowFile, rest *contents, done func(sdk.FlowFile)) bool {
	var delimiters [3]delimiter
	for i, property := range [...]string{header, demarcator, footer} {
		value := first.Property(property)
		err := value.Err
		if delimiters[i].text = value.Text; err == nil && c.fromFiles && value.Text != "" {
			scratch := rest.s.Create()
			defer scratch.Remove()
			_, err = sdk.Call("files.import", sdk.Arguments().Int(int64(scratch)).Text(value.Text).Text("").Text("").Bool(false))
			scratch.Seal()
			delimiters[i].file = scratch
		}
		if err != nil {
			rest.fail(property+": "+err.Error(), first)
			return false
		}
	}
	before, between, after := delimiters[0], delimiters[1], delimiters[2]
	for file := first; file != 0; file = rest.next() {
		before.writeTo(bundle)
		bundle.Append(file, 0, hostabi.ToEnd)
		done(file)
		before = between
	}
	after.writeTo(bundle)
	return true
}

// archiver has the host write a tar or ZIP archive.
type archiver struct {
	format string
	level  int64
	paths  bool
}

func (a archiver) write(bundle, first sdk.FlowFile, rest *contents, done func(sdk.FlowFile)) bool {
	files := rest.all(first)
	if err := a.pack(bundle, files); err != nil {
		rest.fail(err.Error(), files...)
		return false
	}
	for _, file := range files {
		done(file)
	}
	return true
}

func (a archiver) pack(bundle sdk.FlowFile, files []sdk.FlowFile) error {
	arguments := hostabi.Fields{}.Int(int64(bundle)).Text(a.format).Int(a.level)
	for _, file := range files {
		name := file.Attribute("filename")
		if a.paths {
			name = strings.TrimPrefix(path.Join(file.Attribute("path"), name), "/")
		}
		var permissions string
		if a.format == "tar" {
			permissions = file.Attribute("tar.permissions")
		}
		mode, modeErr := kit.ParsePermissions(permissions)
		value := file.Property(tarModifiedTime)
		modified, timeErr := kit.ParseFileTime(value.Text)
		if err := cmp.Or(value.Err, kit.About(tarModifiedTime, timeErr), kit.About("tar.permissions", modeErr)); err != nil {
			return err
		}
		arguments = arguments.Int(int64(file)).Text(name).Int(mode).Int(modified)
	}
	_, err := sdk.Call("archive.write", arguments)
	return err
}
