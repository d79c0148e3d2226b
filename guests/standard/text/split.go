package text

import (
	"encoding/binary"
	"errors"
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
)

const (
	sequenceFormat   = "Byte Sequence Format"
	byteSequence     = "Byte Sequence"
	keepSequence     = "Keep Byte Sequence"
	sequenceLocation = "Byte Sequence Location"

	hexadecimal       = "Hexadecimal"
	trailing, leading = "Trailing", "Leading"

	splits = "splits"
)

func splitContent() sdk.Processor {
	return sdk.Processor{Start: startSplitter, Validate: validateSplitter, Descriptor: sdk.Descriptor{
		Type: "SplitContent", FormerTypes: kit.NiFiClass("SplitContent"),
		Summary: "Cuts the content at a sequence of bytes. Empty pieces are left out, and the others share the original's storage.",
		Properties: []sdk.Property{
			{Name: sequenceFormat, Allowed: []string{hexadecimal, "Text"}, Default: hexadecimal, Description: "How the sequence is written. Text is UTF-8."},
			{Name: byteSequence, Required: true, Description: "Where to cut: up to 32 KiB."},
			kit.Flag(keepSequence, false, "Keeps the sequence in the pieces."),
			{
				Name: sequenceLocation, Allowed: []string{trailing, leading}, Default: trailing,
				Description: "Whether a sequence that is kept ends one piece or starts the next.",
			},
		},
		Relationships: []sdk.Relationship{
			{Name: splits, Description: "The pieces, in order. Content without the sequence makes one."},
			{Name: original, Description: "The FlowFile that was split."},
		},
		Writes: []sdk.Attribute{
			{Name: kit.FragmentIdentifier, Description: "A UUID that the pieces of one FlowFile share with it."},
			{Name: kit.FragmentCount, Description: "How many pieces there are."},
			{Name: kit.FragmentIndex, Description: "The piece's place, from 1."},
			{Name: kit.OriginalFilename, Description: "The filename of the FlowFile that was split."},
		},
	}}
}

func sequenceOf(c sdk.Context) ([]byte, error) {
	const maxSequence = 32 << 10
	text := c.Property(byteSequence).Text
	sequence := []byte(text)
	if c.Property(sequenceFormat).Text == hexadecimal {
		// encoding/hex would bring fmt into the module.
		for sequence = nil; text != ""; text = text[2:] {
			value, err := strconv.ParseUint(text[:min(2, len(text))], 16, 8)
			if err != nil || len(text) < 2 {
				return nil, about(byteSequence, errors.New("write two hexadecimal digits for each byte, or set "+sequenceFormat+" to Text"))
			}
			sequence = append(sequence, byte(value))
		}
	}
	if len(sequence) == 0 || len(sequence) > maxSequence {
		return nil, about(byteSequence, errors.New("it must have from 1 byte to 32 KiB"))
	}
	return sequence, nil
}

func validateSplitter(c sdk.Context) error {
	_, err := sequenceOf(c)
	return err
}

type splitter struct {
	sequence []byte
	// From the start of a sequence, one piece ends at endsAt and the next starts at resumesAt.
	endsAt, resumesAt int64
	// page holds the places of the sequence from the offset paged, or -1.
	page  []byte
	paged int64
}

func startSplitter(c sdk.Context) (sdk.Trigger, error) {
	sequence, err := sequenceOf(c)
	s := &splitter{sequence: sequence}
	switch length := int64(len(sequence)); {
	case !c.Property(keepSequence).Bool():
		s.resumesAt = length
	case c.Property(sequenceLocation).Text == trailing:
		s.endsAt, s.resumesAt = length, length
	}
	return sdk.Each(s.split), err
}

// split goes over the content twice, since each piece must carry their number.
func (s *splitter) split(_ sdk.Session, file sdk.FlowFile) (string, error) {
	var count, index int64
	s.paged = -1
	if err := s.eachPiece(file, func(_, _ int64) { count++ }); err != nil {
		return "", err
	}
	file.SetAttribute(kit.FragmentIdentifier, kit.NewUUID())
	kit.SetNumber(file, kit.FragmentCount, count)
	defer kit.Lend(file, kit.OriginalFilename, file.Attribute("filename"))()
	return original, s.eachPiece(file, func(offset, length int64) {
		piece := file.Slice(offset, length)
		index++
		kit.SetNumber(piece, kit.FragmentIndex, index)
		piece.Transfer(splits)
	})
}

func (s *splitter) eachPiece(file sdk.FlowFile, visit func(offset, length int64)) error {
	const pagePlaces, placeBytes = 8192, 8
	var start, from int64
	for more := true; more; more = len(s.page) == pagePlaces*placeBytes {
		if s.paged != from {
			answer, err := sdk.Call("text.find", sdk.Arguments().Int(int64(file)).Int(from).Int(pagePlaces).Bytes(s.sequence))
			if err != nil {
				return err
			}
			s.page, s.paged = append(s.page[:0], answer.Bytes()...), from
		}
		for rest := s.page; len(rest) > 0; rest = rest[placeBytes:] {
			place := int64(binary.LittleEndian.Uint64(rest))
			if end := place + s.endsAt; end > start {
				visit(start, end-start)
			}
			start, from = place+s.resumesAt, place+int64(len(s.sequence))
		}
	}
	if size := file.Size(); start < size || size == 0 {
		visit(start, size-start)
	}
	return nil
}
