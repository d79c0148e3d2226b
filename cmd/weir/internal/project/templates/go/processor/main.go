// This module holds a Weir processor.
package main

import (
	"errors"
	"io"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

var processor = sdk.Processor{
	Descriptor: sdk.Descriptor{
		Type:    "TemplateType",
		Summary: "Greets whoever the content names.",
		Properties: []sdk.Property{
			{Name: "Greeting", Default: "Hello", Expressions: hostabi.ScopeFlowFile},
		},
		Relationships: []sdk.Relationship{{Name: sdk.Success}, {Name: sdk.Failure}},
	},
	Trigger: sdk.Each(greet),
}

// greet gives the relationship. An error sends the unchanged FlowFile to failure.
func greet(_ sdk.Session, file sdk.FlowFile) (string, error) {
	name, err := io.ReadAll(file.Reader())
	if err != nil {
		return "", err
	}
	if len(name) == 0 {
		return "", errors.New("there is nobody to greet")
	}
	greeting := file.Property("Greeting")
	if greeting.Err != nil {
		return "", greeting.Err
	}
	file.SetAttribute("mime.type", "text/plain")
	_, err = file.WriteString(greeting.Text + ", " + string(name) + "!")
	return sdk.Success, err
}

func init() { sdk.Export(processor) }

// main never runs.
func main() {}
