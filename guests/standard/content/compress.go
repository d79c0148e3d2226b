package content

import (
	"errors"
	"slices"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	compressionFormat = "Compression Format"
	compressionLevel  = "Compression Level"
	updateFilename    = "Update Filename"
	maxDecompressed   = "Maximum Decompressed Size"

	compress, decompress = "compress", "decompress"
	byMIMEType           = "use mime.type attribute"
	snappyHadoop         = "snappy-hadoop"

	mimeType, filename = "mime.type", "filename"
)

type format struct {
	// name is NiFi's, and codec the host's.
	name, codec, extension string
	// mimeTypes starts with the one that is written.
	mimeTypes []string
	// fixedLevel is set for a format to which Compression Level does not apply.
	fixedLevel int64
}

var formats = []format{
	{"gzip", "gzip", ".gz", []string{"application/gzip", "application/x-gzip"}, 0},
	{"deflate", "zlib", ".zlib", []string{"application/deflate", "application/x-deflate"}, 0},
	{"bzip2", "bzip2", ".bz2", []string{"application/x-bzip2", "application/bzip2"}, 9},
	{"xz-lzma2", "xz", ".xz", []string{"application/x-xz"}, 0},
	{"lzma", "lzma", ".lzma", []string{"application/x-lzma"}, 1},
	{"snappy", "snappy-java", ".snappy", []string{"application/x-snappy"}, 1},
	{snappyHadoop, snappyHadoop, ".snappy", []string{"application/x-snappy-hadoop"}, 1},
	{"snappy framed", "snappy-framed", ".sz", []string{"application/x-snappy-framed"}, 1},
	{"lz4-framed", "lz4", ".lz4", []string{"application/x-lz4-framed", "application/x-lz4"}, 1},
	{"zstd", "zstd", ".zst", []string{"application/zstd"}, 0},
	{"brotli", "brotli", ".br", []string{"application/x-brotli"}, 0},
}

func compressContent() sdk.Processor {
	names, levelled := []string{byMIMEType}, []string{byMIMEType}
	for _, f := range formats {
		if names = append(names, f.name); f.fixedLevel == 0 {
			levelled = append(levelled, f.name)
		}
	}
	return sdk.Processor{Start: startCompressor, Validate: validateCompressor, Descriptor: sdk.Descriptor{
		Type: "CompressContent", FormerTypes: kit.NiFiClass("CompressContent"),
		Summary: "Compresses or decompresses the content.",
		Properties: []sdk.Property{
			{Name: mode, Allowed: []string{compress, decompress}, Default: compress, Description: "Which of the two to do."},
			{
				Name: compressionFormat, Allowed: names, Default: byMIMEType,
				Description: "A FlowFile whose mime.type is used and names no compression passes unchanged. snappy-hadoop can only be written.",
			},
			{
				Name: compressionLevel, Allowed: strings.Split("0123456789", ""), Default: "1",
				When:        append(kit.When(mode, compress), kit.When(compressionFormat, levelled...)...),
				Description: "A higher level is slower and packs tighter.",
			},
			kit.Flag(updateFilename, false, "Adds the format's extension to the filename, or takes it off."),
			{
				Name: maxDecompressed, Kind: hostabi.KindSize, Default: "1 GB", NiFiDefault: "1000 TB", Extension: true, When: kit.When(mode, decompress),
				Description: "Content that unpacks to more goes to failure.",
			},
		},
		Relationships: []sdk.Relationship{
			{Name: sdk.Success, Description: "FlowFiles with their new content."},
			{Name: sdk.Failure, Description: "Unchanged FlowFiles that are damaged, too large, or lack the mime.type that is needed."},
		},
		Writes: []sdk.Attribute{{Name: mimeType, Description: "The format's, after compressing. Decompressing removes it."}},
	}}
}

func validateCompressor(c sdk.Context) error {
	if c.Property(mode).Text == decompress && c.Property(compressionFormat).Text == snappyHadoop {
		return errors.New("the " + compressionFormat + " " + snappyHadoop + " cannot be decompressed")
	}
	return nil
}

type compressor struct {
	// format is nil if each FlowFile's type gives it.
	format         *format
	packs, renames bool
	level, most    int64
}

func startCompressor(c sdk.Context) (sdk.Trigger, error) {
	name := c.Property(compressionFormat).Text
	p := &compressor{
		format: findFormat(func(f format) bool { return f.name == name }),
		packs:  c.Property(mode).Text == compress, renames: c.Property(updateFilename).Bool(),
		level: c.Property(compressionLevel).Int(), most: c.Property(maxDecompressed).Size(),
	}
	return sdk.Each(p.handle), nil
}

func findFormat(matches func(format) bool) *format {
	if i := slices.IndexFunc(formats, matches); i >= 0 {
		return &formats[i]
	}
	return nil
}

// formatOf gives nil for a type that names no compression.
func formatOf(file sdk.FlowFile) (*format, error) {
	name, found := kit.MediaType(file)
	if !found {
		return nil, errors.New("it has no " + mimeType + " to take the " + compressionFormat + " from")
	}
	return findFormat(func(f format) bool { return slices.Contains(f.mimeTypes, name) }), nil
}

func (p *compressor) handle(_ sdk.Session, file sdk.FlowFile) (_ string, err error) {
	f := p.format
	if f == nil {
		if f, err = formatOf(file); f == nil {
			return sdk.Success, err
		}
	}
	if p.packs {
		return sdk.Success, p.pack(file, f)
	}
	return sdk.Success, p.unpack(file, f)
}

func (p *compressor) pack(file sdk.FlowFile, f *format) error {
	level := p.level
	if f.fixedLevel != 0 {
		level = f.fixedLevel
	}
	if _, err := sdk.Call("content.compress", rewrite(file).Text(f.codec).Int(level)); err != nil {
		return err
	}
	file.SetAttribute(mimeType, f.mimeTypes[0])
	if p.renames {
		file.SetAttribute(filename, file.Attribute(filename)+f.extension)
	}
	return nil
}

func (p *compressor) unpack(file sdk.FlowFile, f *format) error {
	if _, err := sdk.Call("content.decompress", rewrite(file).Text(f.codec).Int(p.most)); err != nil {
		return err
	}
	file.RemoveAttribute(mimeType)
	if p.renames {
		name := file.Attribute(filename)
		if stem := len(name) - len(f.extension); stem > 0 && strings.EqualFold(name[stem:], f.extension) {
			file.SetAttribute(filename, name[:stem])
		}
	}
	return nil
}
