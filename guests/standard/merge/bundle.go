package merge

import (
	"cmp"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

// format writes entries into a bundle.
type format struct {
	// write passes each entry to done once it is written, starting with first.
	// If it fails, it sees to it that they all go to failure. It may also send
	// single ones there.
	write func(bundle, first sdk.FlowFile, rest *contents, done func(sdk.FlowFile)) bool
	// extension and mimeType are empty for a format that adds nothing of its own.
	extension, mimeType string
}

// bundler turns the entries of a closed bin into one FlowFile.
type bundler struct {
	format
	joinMode       hostabi.JoinMode
	marksOriginals bool
	// explain sets the attribute that says why a bin was closed.
	explain func(bundle sdk.FlowFile, reason string)
}

func newBundler(c sdk.Context, explain func(sdk.FlowFile, string)) *bundler {
	b := &bundler{marksOriginals: c.Connected(original), explain: explain}
	if c.Property(attributeStrategy).Text == keepUnique {
		b.joinMode = hostabi.JoinUnique
	}
	return b
}

func newContentBundler(c sdk.Context) *bundler {
	b := newBundler(c, func(bundle sdk.FlowFile, reason string) { bundle.SetAttribute(mergeReason, reason) })
	paths := c.Property(keepPath).Bool()
	switch c.Property(mergeFormat).Text {
	case formatTar:
		b.format = format{archiver{format: "tar", paths: paths}.write, ".tar", "application/tar"}
	case formatZip:
		b.format = format{archiver{format: "zip", level: c.Property(compressionLevel).Int(), paths: paths}.write, ".zip", "application/zip"}
	case formatStream:
		b.format = format{streamOf(kit.Package), ".pkg", kit.PackageType}
	case formatStreamV2:
		b.format = format{streamOf(kit.PackageV2), ".pkg", "application/flowfile-v2"}
	case formatTarV1:
		b.format = format{writeTarPackages, ".pkg", "application/flowfile-v1"}
	case formatAvro:
		b.format = format{avroJoiner{c.Property(metadataStrategy).Text}.write, "", "application/avro-binary"}
	default:
		b.write = concatenator{fromFiles: c.Property(delimiterStrategy).Text == fileDelimiters}.write
	}
	return b
}

func (b *bundler) bundle(entries *contents, reason string) {
	bundle, first := entries.s.Create(), entries.next()
	id, name := bundle.Attribute("uuid"), first.Attribute("filename")
	if entries.count > 1 {
		name = cmp.Or(first.Attribute(kit.OriginalFilename), id)
	}
	var count int64
	written := b.write(bundle, first, entries, func(file sdk.FlowFile) {
		count++
		bundle.Join(file, b.joinMode)
		if b.marksOriginals {
			file.SetAttribute(mergeUUID, id)
		}
		file.Transfer(original)
	})
	if !written {
		bundle.Remove()
		return
	}
	if b.mimeType != "" {
		bundle.SetAttribute("mime.type", b.mimeType)
	} else if _, shared := bundle.AttributeBytes("mime.type"); !shared {
		bundle.SetAttribute("mime.type", "application/octet-stream")
	}
	b.explain(bundle, reason)
	kit.SetNumber(bundle, mergeCount, count)
	kit.SetNumber(bundle, mergeBinAge, entries.age.Milliseconds())
	bundle.SetAttribute("filename", name+b.extension)
	bundle.Transfer(merged)
}
