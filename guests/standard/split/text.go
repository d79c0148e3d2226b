// Package split has the processors that cut content into pieces.
package split

import (
	"errors"
	"math"
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	lineSplitCount  = "Line Split Count"
	maxFragmentSize = "Maximum Fragment Size"
	headerLineCount = "Header Line Count"
	headerMarker    = "Header Line Marker Characters"
	removeNewlines  = "Remove Trailing Newlines"

	splits   = "splits"
	original = "original"

	textLineCount = "text.line.count"
	fragmentSize  = "fragment.size"
)

// Components lists the package's processors.
func Components() []sdk.Component {
	return []sdk.Component{sdk.Processor{Descriptor: descriptor(), Start: start, Validate: validate}}
}

func descriptor() sdk.Descriptor {
	return sdk.Descriptor{
		Type: "SplitText", FormerTypes: kit.NiFiClass("SplitText"),
		Summary: "Cuts text into pieces of whole lines, which may end in LF, CR LF or CR. The pieces share the original's storage.",
		Properties: []sdk.Property{
			{
				Name: lineSplitCount, Required: true, Kind: hostabi.KindCount,
				Description: "The most lines in a piece, apart from the header. With 0, only the size counts.",
			},
			{
				Name: maxFragmentSize, Kind: hostabi.KindSize,
				Description: "The most bytes in a piece, with the header. A longer line makes a piece by itself.",
			},
			{Name: headerLineCount, Kind: hostabi.KindCount, Default: "0", Description: "How many first lines are repeated atop every piece."},
			{
				Name:        headerMarker,
				Description: "Makes the header all the first lines that start with this text, if Header Line Count is 0.",
			},
			kit.Flag(removeNewlines, true,
				"Takes the line endings off the end of each piece, and drops a piece with nothing left. Set it to false to merge the pieces back exactly."),
		},
		Relationships: []sdk.Relationship{
			{Name: splits, Description: "The pieces, in order."},
			{Name: original, Description: "The FlowFile that was split."},
			{Name: sdk.Failure, Description: "A FlowFile that could not be split."},
		},
		Writes: []sdk.Attribute{
			{Name: kit.FragmentIdentifier, Description: "A UUID that the pieces of one FlowFile share with it."},
			{Name: kit.FragmentCount, Description: "How many pieces there are."},
			{Name: kit.FragmentIndex, Description: "The piece's place, from 1."},
			{Name: fragmentSize, Description: "The piece's length in bytes."},
			{Name: textLineCount, Description: "How many of its lines are neither empty nor header."},
			{Name: kit.OriginalFilename, Description: "The filename of the FlowFile that was split."},
		},
	}
}

func validate(c sdk.Context) error {
	if c.Property(lineSplitCount).Int() == 0 && !c.Property(maxFragmentSize).IsSet {
		return errors.New("a " + lineSplitCount + " of 0 needs a " + maxFragmentSize)
	}
	return nil
}

type splitter struct {
	maxLines, maxBytes int64
	headerLines        int64
	marker             string
	trim               bool
	plan               plan
	index              counter
}

func start(c sdk.Context) (sdk.Trigger, error) {
	t := &splitter{
		maxLines: c.Property(lineSplitCount).Int(), maxBytes: math.MaxInt64,
		headerLines: c.Property(headerLineCount).Int(), marker: c.Property(headerMarker).Text,
		trim: c.Property(removeNewlines).Bool(),
	}
	if t.maxLines == 0 {
		t.maxLines = math.MaxInt64
	}
	if size := c.Property(maxFragmentSize); size.IsSet {
		t.maxBytes = size.Size()
	}
	return sdk.Each(t.split), nil
}

// split plans all pieces before it makes any, since each must carry their number.
func (t *splitter) split(_ sdk.Session, file sdk.FlowFile) (string, error) {
	if hasPrefixAt(file, 0, "\xff\xfe") || hasPrefixAt(file, 0, "\xfe\xff") {
		return "", errors.New("the content is UTF-16 or UTF-32, whose characters would be cut apart; save it as UTF-8")
	}
	lines := lineReader{file: file, size: file.Size()}
	header, err := t.readHeader(&lines)
	if err == nil {
		err = t.planPieces(&lines, header)
	}
	if err != nil {
		return "", err
	}

	// What all pieces share is set once, on the FlowFile that they are cut from.
	file.SetAttribute(kit.FragmentIdentifier, kit.NewUUID())
	headerOnly := t.plan.count == 0 && header.length > 0
	if headerOnly {
		t.plan.count = 1
	}
	kit.SetNumber(file, kit.FragmentCount, t.plan.count)
	defer kit.Lend(file, kit.OriginalFilename, file.Attribute("filename"))()
	defer kit.Lend(file, textLineCount, strconv.FormatInt(t.maxLines, 10))()
	t.index = nil
	if headerOnly {
		t.send(file.Slice(0, t.kept(header)), 0, t.kept(header))
	} else {
		t.emit(file, header)
	}
	return original, nil
}

func (t *splitter) readHeader(lines *lineReader) (header piece, err error) {
	for count := int64(0); count < t.headerLines || t.headerLines == 0 && t.isMarked(lines.file, header.length); count++ {
		line := lines.gather(1, 0)
		if line.length == 0 && count > 0 && count < t.headerLines {
			return header, errors.New("the content has only " + strconv.FormatInt(count, 10) + " of the " +
				strconv.FormatInt(t.headerLines, 10) + " header lines")
		}
		if line.length == 0 {
			break
		}
		if line.trimmed > 0 {
			header.trimmed = header.length + line.trimmed
		}
		if header.length += line.length; header.length > t.maxBytes {
			return header, errors.New("the header alone is longer than the " + maxFragmentSize)
		}
	}
	return header, lines.err
}

func (t *splitter) isMarked(file sdk.FlowFile, offset int64) bool {
	const byteOrderMark = "\xef\xbb\xbf"
	return t.marker != "" && (hasPrefixAt(file, offset, t.marker) || offset == 0 && hasPrefixAt(file, 0, byteOrderMark+t.marker))
}

var prefixBuffer []byte

func hasPrefixAt(file sdk.FlowFile, offset int64, prefix string) bool {
	prefixBuffer = append(prefixBuffer[:0], prefix...)
	n, _ := file.ReadAt(prefixBuffer, offset)
	return string(prefixBuffer[:n]) == prefix
}

func (t *splitter) planPieces(lines *lineReader, header piece) error {
	t.plan.reset()
	room := t.maxBytes - header.length
	for {
		next := lines.gather(t.maxLines, room)
		if next.length == 0 {
			break
		}
		next.trimmed = t.kept(next)
		if !t.plan.add(next) {
			return errors.New("the content makes too many pieces; split it in two steps, the first with more lines to a piece")
		}
	}
	return lines.err
}

// kept is how much of a piece goes out.
func (t *splitter) kept(p piece) int64 {
	if t.trim {
		return p.trimmed
	}
	return p.length
}

func (t *splitter) emit(file sdk.FlowFile, header piece) {
	offset, large := header.length, t.plan.large
	for _, packed := range t.plan.packed {
		var part sdk.FlowFile
		next := unpack(packed)
		if packed == 0 {
			next, large = large[0], large[1:]
		}
		start := offset
		offset += next.length
		switch {
		case next.trimmed == 0:
			continue
		case header.length == 0:
			part = file.Slice(start, next.trimmed)
		default:
			part = file.Child()
			part.Append(file, 0, header.length)
			part.Append(file, start, next.trimmed)
		}
		t.send(part, next.lines, header.length+next.trimmed)
	}
}

// send sets what varies least first, so that neighbours share the most attributes.
func (t *splitter) send(part sdk.FlowFile, lines, size int64) {
	if lines != t.maxLines {
		kit.SetNumber(part, textLineCount, lines)
	}
	kit.SetNumber(part, fragmentSize, size)
	t.index.step()
	part.SetAttributeBytes(kit.FragmentIndex, t.index)
	part.Transfer(splits)
}
