package merge

import (
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

// format writes entries into a bundle.
type format struct {
	write func(s sdk.Session, bundle sdk.FlowFile, entries []entry) error
	// extension and mimeType are empty for a format that adds nothing of its own.
	extension, mimeType string
}

// bundler turns the entries of a closed bin into one FlowFile.
type bundler struct {
	format
	joinMode       hostabi.JoinMode
	marksOriginals bool
}

func newBundler(c sdk.Context) *bundler {
	b := &bundler{marksOriginals: c.Connected(original)}
	if c.Property(attributeStrategy).Text == keepUnique {
		b.joinMode = hostabi.JoinUnique
	}
	paths := c.Property(keepPath).Bool()
	switch c.Property(mergeFormat).Text {
	case formatTar:
		b.format = format{archiver{format: "tar", paths: paths}.write, ".tar", "application/tar"}
	case formatZip:
		b.format = format{archiver{format: "zip", level: c.Property(compressionLevel).Int(), paths: paths}.write, ".zip", "application/zip"}
	case formatStream:
		b.format = format{writeStream, ".pkg", "application/flowfile-v3"}
	default:
		b.write = concatenator{fromFiles: c.Property(delimiterStrategy).Text == fileDelimiters}.write
	}
	return b
}

func (b *bundler) bundle(s sdk.Session, entries []entry, age time.Duration, reason string) {
	bundle := s.Create()
	if err := b.write(s, bundle, entries); err != nil {
		bundle.Remove()
		failAll(s, entries, err.Error())
		return
	}
	id := bundle.Attribute("uuid")
	name := entries[0].file.Attribute("filename")
	if len(entries) > 1 {
		if name = entries[0].file.Attribute(kit.OriginalFilename); name == "" {
			name = id
		}
	}
	for _, next := range entries {
		bundle.Join(next.file, b.joinMode)
		if b.marksOriginals {
			next.file.SetAttribute(mergeUUID, id)
		}
		next.file.Transfer(original)
	}
	if b.mimeType != "" {
		bundle.SetAttribute("mime.type", b.mimeType)
	} else if _, shared := bundle.AttributeBytes("mime.type"); !shared {
		bundle.SetAttribute("mime.type", "application/octet-stream")
	}
	bundle.SetAttribute(mergeReason, reason)
	kit.SetNumber(bundle, mergeCount, int64(len(entries)))
	kit.SetNumber(bundle, mergeBinAge, age.Milliseconds())
	bundle.SetAttribute("filename", name+b.extension)
	bundle.Transfer(merged)
}

func failAll(s sdk.Session, entries []entry, problem string) {
	s.Error("a bin of " + number(int64(len(entries))) + " goes to failure: " + problem)
	for _, next := range entries {
		next.file.Transfer(sdk.Failure)
	}
}
