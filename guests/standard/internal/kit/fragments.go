package kit

import (
	"errors"

	"github.com/weirflow/weir/guests/sdk"
)

// The attributes by which splitting and merging processors understand each other.
const (
	FragmentIdentifier = "fragment.identifier"
	FragmentIndex      = "fragment.index"
	FragmentCount      = "fragment.count"
	OriginalFilename   = "segment.original.filename"
)

// Lend sets an attribute for the pieces to inherit, and returns what undoes that.
func Lend(file sdk.FlowFile, key, value string) (undo func()) {
	held, wasSet := file.AttributeBytes(key)
	earlier := string(held)
	file.SetAttribute(key, value)
	if wasSet {
		return func() { file.SetAttribute(key, earlier) }
	}
	return func() { file.RemoveAttribute(key) }
}

// The relationships of a processor that splits.
const (
	Split    = "split"
	Original = "original"
)

// MaxPieces is how many FlowFiles a session may make by default.
const MaxPieces = 5_000_000

// SplitAttributes documents what [Splitter] writes.
func SplitAttributes() []sdk.Attribute {
	return []sdk.Attribute{
		{Name: FragmentIdentifier, Description: "A UUID that the pieces of one FlowFile share with it."},
		{Name: FragmentCount, Description: "How many pieces there are."},
		{Name: FragmentIndex, Description: "The piece's place, from 0."},
		{Name: OriginalFilename, Description: "The filename of the FlowFile that was split."},
	}
}

// Splitter makes a trigger that sends an input's pieces to Split, and itself to
// Original. open checks all of an input, since pieces cannot be taken back: its
// error sends the input to failure, while one of fill fails the trigger. Changes
// that open makes to the input last only until its pieces are made.
func Splitter(open func(file sdk.FlowFile) (count int64, fill func(piece sdk.FlowFile) error, err error)) sdk.Trigger {
	return func(s sdk.Session) error {
		for file, ok := s.Get(); ok; file, ok = s.Get() {
			count, fill, err := open(file)
			if err == nil && count > MaxPieces {
				err = errors.New("it would make more than 5 million pieces")
			}
			if err != nil {
				file.Revert()
				Fail(s, file, err.Error())
			} else if err := emit(file, count, fill); err != nil {
				return err
			}
		}
		return nil
	}
}

func emit(file sdk.FlowFile, count int64, fill func(piece sdk.FlowFile) error) error {
	identifier := NewUUID()
	file.SetAttribute(FragmentIdentifier, identifier)
	SetNumber(file, FragmentCount, count)
	file.SetAttribute(OriginalFilename, file.Attribute("filename"))
	for index := range count {
		piece := file.Child()
		if err := fill(piece); err != nil {
			return err
		}
		SetNumber(piece, FragmentIndex, index)
		piece.Transfer(Split)
	}
	file.Revert()
	file.SetAttribute(FragmentIdentifier, identifier)
	SetNumber(file, FragmentCount, count)
	file.Transfer(Original)
	return nil
}
