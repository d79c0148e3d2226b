package files

import (
	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	batchSize  = "Batch Size"
	keepSource = "Keep Source File"
)

func getFile() sdk.Processor {
	return sdk.Processor{Start: startGetter, Validate: validateScan, Descriptor: sdk.Descriptor{
		Type: "GetFile", FormerTypes: kit.NiFiClass("GetFile"),
		Summary: "Watches a directory and takes in each file once, oldest first, when it has stopped growing.",
		Input:   hostabi.InputForbidden, Serial: true, Needs: []hostabi.Need{hostabi.NeedFiles},
		Properties: scanProperties(
			sdk.Property{Name: batchSize, Kind: hostabi.KindPositive, Default: "10", Description: "The most files that one trigger takes."},
			kit.Flag(keepSource, false, "Leaves each file in place, and takes it again only if it changes. Otherwise it is deleted once it is safely queued."),
			pollingProperty(),
		),
		Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "A FlowFile for each file."}},
		Writes:        fileAttributes(),
	}}
}
