package records

import (
	"errors"
	"slices"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	recordsPerSplit = "Records Per Split"
	splits          = "splits"
	// mostSplits keeps their sizes well within an instance's memory.
	mostSplits = 2_000_000
)

func fragmentAttributes() []sdk.Attribute {
	return []sdk.Attribute{
		{Name: kit.FragmentIdentifier, Description: "A UUID that the pieces of one FlowFile share."},
		{Name: kit.FragmentCount, Description: "How many pieces there are."},
		{Name: kit.FragmentIndex, Description: "The piece's place, from 0."},
		{Name: kit.OriginalFilename, Description: "The filename of the input."},
	}
}

func splitRecord() sdk.Processor {
	return sdk.Processor{Trigger: sdk.EachRecordSet(split), Descriptor: sdk.Descriptor{
		Type: "SplitRecord", FormerTypes: kit.NiFiClass("SplitRecord"),
		Summary: "Cuts a set of records into smaller sets.",
		Properties: kit.RecordProperties(sdk.Property{
			Name: recordsPerSplit, Required: true, Kind: hostabi.KindPositive, Expressions: hostabi.ScopeFlowFile,
			Description: "The most records in a piece. With 1, a piece is a bare record rather than a set of one.",
		}),
		Relationships: []sdk.Relationship{
			{Name: splits, Description: "The pieces, in order."},
			{Name: original, Description: "The FlowFile that was split."},
			kit.RecordFailure(),
		},
		Writes: kit.RecordAttributes(fragmentAttributes()...),
	}}
}

// pieces describes sets of records that lie end to end.
type pieces struct {
	sizes []int64
	// changes has the attributes of each piece that differs from the one before.
	changes []change
}

type change struct {
	piece int
	sdk.Written
}

// split writes all pieces as one content before it cuts any off, since each
// must carry their number and none may leave if a later record is malformed.
func split(s sdk.Session, file sdk.FlowFile) (string, error) {
	most, err := file.Property(recordsPerSplit).ParseInt()
	if err == nil && most < 1 {
		err = errors.New("it must be above zero")
	}
	if err != nil {
		return "", kit.About(recordsPerSplit, err)
	}
	var p pieces
	records, err := p.write(file, most)
	if err != nil {
		return "", err
	}
	s.Count("Records Split", records)

	id, offset := kit.NewUUID(), int64(0)
	markFragments(file, id, len(p.sizes))
	file.SetAttribute(kit.OriginalFilename, file.Attribute("filename"))
	for index, size := range p.sizes {
		if len(p.changes) > 0 && p.changes[0].piece == index {
			p.changes[0].Describe(file)
			p.changes = p.changes[1:]
		}
		piece := file.Slice(offset, size)
		kit.SetNumber(piece, kit.FragmentIndex, int64(index))
		piece.Transfer(splits)
		offset += size
	}
	file.Revert()
	markFragments(file, id, len(p.sizes))
	return original, nil
}

func markFragments(file sdk.FlowFile, id string, count int) {
	file.SetAttribute(kit.FragmentIdentifier, id)
	kit.SetNumber(file, kit.FragmentCount, int64(count))
}

func (p *pieces) write(file sdk.FlowFile, most int64) (records int64, err error) {
	from, err := file.ReadRecords(kit.RecordReader)
	if err != nil {
		return 0, err
	}
	var options sdk.WriteOption
	if most == 1 {
		options = sdk.Alone
	}
	_, more, err := from.Copy(sdk.RecordWriter{}, 0)
	for more && err == nil {
		if len(p.sizes) == mostSplits {
			return 0, errors.New("the content makes over 2 million pieces; split it in two steps, the first with more records to a piece")
		}
		var to sdk.RecordWriter
		if to, err = file.WriteRecords(kit.RecordWriter, from, options); err != nil {
			return 0, err
		}
		if _, more, err = from.Copy(to, most); err != nil {
			return 0, err
		}
		var written sdk.Written
		written, err = to.End()
		if last := len(p.changes) - 1; last < 0 || !slices.Equal(p.changes[last].Attributes, written.Attributes) {
			p.changes = append(p.changes, change{len(p.sizes), written})
		}
		p.sizes, records = append(p.sizes, written.Bytes), records+written.Records
	}
	return records, err
}
