package content

import (
	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const startOffset, endOffset, removeAll = "Start Offset", "End Offset", "Remove All Content"

func modifyBytes() sdk.Processor {
	offset := func(name, description string) sdk.Property {
		return sdk.Property{Name: name, Kind: hostabi.KindSize, Default: "0 B", Expressions: hostabi.ScopeFlowFile, Description: description}
	}
	return sdk.Processor{Start: startTrimming, Descriptor: sdk.Descriptor{
		Type: "ModifyBytes", FormerTypes: kit.NiFiClass("ModifyBytes"),
		Summary: "Cuts bytes off the start and the end of the content, or empties it.",
		Properties: []sdk.Property{
			offset(startOffset, "How much to cut off the start."),
			offset(endOffset, "How much to cut off the end."),
			kit.Flag(removeAll, false, "Empties the content, whatever the offsets."),
		},
		Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "Every FlowFile, with what is left of its content."}},
	}}
}

func startTrimming(c sdk.Context) (sdk.Trigger, error) {
	if c.Property(removeAll).Bool() {
		return sdk.Each(empty), nil
	}
	return sdk.Each(trim), nil
}

func empty(_ sdk.Session, file sdk.FlowFile) (string, error) {
	_, err := file.Write(nil)
	return sdk.Success, err
}

func trim(s sdk.Session, file sdk.FlowFile) (string, error) {
	head, err := file.Property(startOffset).ParseSize()
	if err != nil {
		return "", kit.About(startOffset, err)
	}
	tail, err := file.Property(endOffset).ParseSize()
	if err != nil {
		return "", kit.About(endOffset, err)
	}
	rest := file.Size() - head
	if rest <= tail {
		return empty(s, file)
	}
	file.Append(file, head, rest-tail)
	return sdk.Success, nil
}
