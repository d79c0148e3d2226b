package control

import (
	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const counterName, counterDelta = "Counter Name", "Delta"

func updateCounter() sdk.Processor {
	return sdk.Processor{Trigger: sdk.Each(count), Descriptor: sdk.Descriptor{
		Type: "UpdateCounter", FormerTypes: kit.NiFiClass("UpdateCounter"),
		Summary: "Adds to a counter for each FlowFile. The flow's status shows the counters.",
		Properties: []sdk.Property{
			{
				Name: counterName, FormerNames: []string{"counter-name"}, Required: true, Exposed: true, Expressions: hostabi.ScopeFlowFile,
				Description: "The counter to change.",
			},
			{
				Name: counterDelta, Kind: hostabi.KindInteger, Default: "1", Expressions: hostabi.ScopeFlowFile,
				Description: "What to add, which may be negative.",
			},
		},
		Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "Every FlowFile, unchanged."}},
	}}
}

func count(s sdk.Session, file sdk.FlowFile) (string, error) {
	delta, err := file.Property(counterDelta).ParseInt()
	if err != nil {
		return "", kit.About(counterDelta, err)
	}
	name, err := kit.Text(file, counterName)
	if err != nil {
		return "", err
	}
	s.Count(string(name), delta)
	return sdk.Success, nil
}
