// Package unpack has the processor that takes archives apart.
package unpack

import (
	"errors"
	"slices"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	packagingFormat = "Packaging Format"
	nameCharset     = "Filename Character Set"
	fileFilter      = "File Filter"
	password        = "Password"
	allowLateSizes  = "Allow Stored Entries With Data Descriptor"
	maxUnpacked     = "Maximum Unpacked Size"

	byMIMEType, tar, zip = "use mime.type attribute", "tar", "zip"
	everyName            = ".*"
)

// format has NiFi's name for it, and the host's.
type format struct {
	name, hostName string
	mimeTypes      []string
}

var formats = []format{
	{tar, tar, []string{"application/x-tar", "application/tar", "application/x-gtar", "application/x-ustar"}},
	{zip, zip, []string{"application/zip", "application/x-zip-compressed"}},
	{"flowfile-stream-v3", "flowfile-v3", []string{"application/flowfile-v3"}},
	{"flowfile-stream-v2", "flowfile-v2", []string{"application/flowfile-v2"}},
	{"flowfile-tar-v1", "flowfile-v1", []string{"application/flowfile-v1"}},
}

// Components lists the package's processors.
func Components() []sdk.Component {
	return []sdk.Component{sdk.Processor{Start: start, Descriptor: sdk.Descriptor{
		Type: "UnpackContent", FormerTypes: kit.NiFiClass("UnpackContent"),
		Summary:    "Makes a FlowFile of each file in a tar or ZIP archive, or of each FlowFile in a package.",
		Properties: properties(),
		Relationships: []sdk.Relationship{
			{Name: sdk.Success, Description: "The entries in order, and FlowFiles whose mime.type names no archive."},
			{Name: kit.Original, Description: "The archive."},
			{Name: sdk.Failure, Description: "An archive that is damaged, empty or too large, or has a name that leads out of its directory. It gives no entries."},
		},
		Writes: []sdk.Attribute{
			{Name: "filename", Description: "The last part of the entry's name."},
			{Name: "path", Description: "The rest of it, or / if there is none."},
			{Name: "mime.type", Description: "application/octet-stream, unless a packaged FlowFile has its own."},
			{Name: "file.size", Description: "In bytes. Tar and ZIP also give file.permissions, file.lastModifiedTime and file.creationTime."},
			{Name: "file.owner", Description: "From tar, with file.group and any file.lastAccessTime and file.lastMetadataChange."},
			{Name: "file.encryptionMethod", Description: "From ZIP: NONE, ZIP_STANDARD or AES."},
			{Name: kit.FragmentIdentifier, Description: "A UUID that the entries of a tar or ZIP archive share with it. Packaged FlowFiles get none of these four."},
			{Name: kit.FragmentCount, Description: "How many entries there are."},
			{Name: kit.FragmentIndex, Description: "The entry's place, from 1."},
			{Name: kit.OriginalFilename, Description: "The archive's filename, without .tar, .zip or .pkg."},
		},
	}}}
}

func properties() []sdk.Property {
	names := []string{byMIMEType}
	for _, f := range formats {
		names = append(names, f.name)
	}
	ifZip := kit.When(packagingFormat, byMIMEType, zip)
	return []sdk.Property{
		{Name: packagingFormat, Allowed: names, Default: byMIMEType, Description: "A compressed tar archive needs CompressContent first."},
		{
			Name: nameCharset, Kind: hostabi.KindCharset, Default: "UTF-8", When: kit.When(packagingFormat, byMIMEType, zip, tar),
			Description: "That of names which the archive does not mark as UTF-8. Windows often uses IBM437.",
		},
		{Name: fileFilter, Kind: hostabi.KindRegex, Default: everyName, Description: "Takes only the tar and ZIP entries in whose name, with its path, this is found."},
		{Name: password, Sensitive: true, When: ifZip, Description: "For ZIP entries that are encrypted with ZipCrypto or AES."},
		{
			Name: allowLateSizes, FormerNames: []string{"allow-stored-entries-wdd"}, Kind: hostabi.KindBoolean, Default: "true", NiFiDefault: "false", When: ifZip,
			Description: "Whether to take a ZIP archive with an uncompressed entry whose size follows its data.",
		},
		{
			Name: maxUnpacked, Kind: hostabi.KindSize, Default: "1 GB", NiFiDefault: "1000 TB", Extension: true,
			Description: "An archive whose entries add up to more than this, and more than its own size, goes to failure.",
		},
	}
}

type unpacker struct {
	format string
	// settings ends every request to open an archive.
	settings hostabi.Fields
	// pending has the entries that can still be taken back.
	pending []sdk.FlowFile
}

func start(c sdk.Context) (sdk.Trigger, error) {
	filter, charset := c.Property(fileFilter).Text, c.Property(nameCharset)
	if filter == everyName {
		filter = ""
	}
	if !charset.IsSet {
		charset.Text = "UTF-8"
	}
	u := &unpacker{format: c.Property(packagingFormat).Text, settings: hostabi.Fields{}.
		Int(c.Property(maxUnpacked).Size()).Text(filter).Text(charset.Text).Text(c.Property(password).Text).Bool(!c.Property(allowLateSizes).Bool())}
	return sdk.Each(u.handle), nil
}

// maxPending is how many entries wait until the last has proved sound. An
// archive with more is checked first, which decompresses it twice.
const maxPending = 1000

func (u *unpacker) handle(_ sdk.Session, file sdk.FlowFile) (string, error) {
	mediaType, found := kit.MediaType(file)
	chosen := slices.IndexFunc(formats, func(f format) bool {
		return f.name == u.format || u.format == byMIMEType && slices.Contains(f.mimeTypes, mediaType)
	})
	if chosen < 0 && found {
		return sdk.Success, nil
	} else if chosen < 0 {
		return "", errors.New("it has no mime.type to take the " + packagingFormat + " from")
	}
	answer, err := sdk.Call("archive.open", append(sdk.Arguments().Int(int64(file)).Text(formats[chosen].hostName), u.settings...))
	count := answer.Int()
	if err == nil && count == 0 {
		err = errors.New("the archive has no files, or none that the " + fileFilter + " finds")
	} else if count > maxPending {
		_, err = sdk.Call("archive.check", nil)
	}
	if err != nil {
		return "", err
	}
	return kit.Original, u.emit(file, count, formats[chosen].name == tar || formats[chosen].name == zip)
}

// emit lends the archive the attributes that its entries share. Packaged
// FlowFiles are no fragments, unless they were before.
func (u *unpacker) emit(file sdk.FlowFile, count int64, areFragments bool) (err error) {
	if areFragments {
		file.SetAttribute(kit.FragmentIdentifier, kit.NewUUID())
		kit.SetNumber(file, kit.FragmentCount, count)
		file.SetAttribute(kit.OriginalFilename, stem(file.Attribute("filename")))
	}
	var identifier string
	file.SetAttribute("mime.type", "application/octet-stream")
	u.pending = u.pending[:0]
	for index := int64(1); index <= count && err == nil; index++ {
		piece := file.Child()
		if areFragments {
			kit.SetNumber(piece, kit.FragmentIndex, index)
		}
		if err = fill(piece, file); index == 1 {
			identifier = piece.Attribute(kit.FragmentIdentifier)
		}
		if count <= maxPending {
			piece.Seal()
			u.pending = append(u.pending, piece)
		} else if piece.Transfer(sdk.Success); err != nil {
			panic(err) // the archive was checked, and only a rollback takes its entries back
		}
	}
	for _, piece := range u.pending {
		if err != nil {
			piece.Remove()
		} else {
			piece.Transfer(sdk.Success)
		}
	}
	if file.Revert(); identifier != "" {
		file.SetAttribute(kit.FragmentIdentifier, identifier)
	}
	kit.SetNumber(file, kit.FragmentCount, count)
	return err
}

func fill(piece, archive sdk.FlowFile) error {
	answer, err := sdk.Call("archive.next", nil)
	if err != nil {
		return err
	}
	offset, size := answer.Int(), answer.Int()
	for answer.More() {
		piece.SetAttributeBytes(answer.Text(), answer.Bytes())
	}
	if offset < 0 {
		_, err = sdk.Call("archive.extract", sdk.Arguments().Int(int64(piece)))
	} else {
		piece.Append(archive, offset, size)
	}
	return err
}

// stem takes off the extension that MergeContent would add.
func stem(filename string) string {
	for _, extension := range [...]string{".tar", ".zip", ".pkg"} {
		if rest, found := strings.CutSuffix(filename, extension); found {
			return rest
		}
	}
	return filename
}
