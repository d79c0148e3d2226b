package control

import (
	"errors"
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	numberOfCopies = "Number of Copies"
	copyIndex      = "copy.index"

	// maxCopies is well within what one session may make.
	maxCopies = 1_000_000
)

func duplicateFlowFile() sdk.Processor {
	return sdk.Processor{Trigger: sdk.Each(duplicate), Validate: validateCopies, Descriptor: sdk.Descriptor{
		Type: "DuplicateFlowFile", FormerTypes: kit.NiFiClass("DuplicateFlowFile"),
		Summary: "Makes copies of each FlowFile.",
		Properties: []sdk.Property{{
			Name: numberOfCopies, Kind: hostabi.KindCount, Default: "100", Expressions: hostabi.ScopeFlowFile,
			Description: "How many are made besides the original, up to a million.",
		}},
		Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "The copies, and then the original."}},
		Writes:        []sdk.Attribute{{Name: copyIndex, Description: "0 on the original, and from 1 on the copies."}},
	}}
}

func countCopies(value sdk.Value) (int64, error) {
	copies, err := value.ParseInt()
	if copies > maxCopies {
		err = errors.New(value.Text + " is above the limit of " + strconv.Itoa(maxCopies))
	}
	return copies, kit.About(numberOfCopies, err)
}

func validateCopies(c sdk.Context) (err error) {
	if c.IsConstant(numberOfCopies) {
		_, err = countCopies(c.Property(numberOfCopies))
	}
	return err
}

func duplicate(_ sdk.Session, file sdk.FlowFile) (string, error) {
	copies, err := countCopies(file.Property(numberOfCopies))
	if err != nil {
		return "", err
	}
	for index := range copies {
		clone := file.Clone()
		kit.SetNumber(clone, copyIndex, index+1)
		clone.Transfer(sdk.Success)
	}
	file.SetAttribute(copyIndex, "0")
	return sdk.Success, nil
}
