// Command upper is the smallest useful processor: it turns the ASCII letters
// of each FlowFile to upper case and leaves every other byte alone.
package main

import (
	"io"

	"github.com/weirflow/weir/guests/sdk"
)

func init() {
	sdk.Export(sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type:          "Upper",
			Summary:       "Turns ASCII letters to upper case.",
			Relationships: []sdk.Relationship{{Name: sdk.Success}},
		},
		Trigger: sdk.Transform(upper),
	})
}

var buffer = make([]byte, 32<<10)

func upper(in io.Reader, out io.Writer) error {
	for {
		n, err := in.Read(buffer)
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		chunk := buffer[:n]
		for i, c := range chunk {
			if 'a' <= c && c <= 'z' {
				chunk[i] = c - 'a' + 'A'
			}
		}
		if _, err := out.Write(chunk); err != nil {
			return err
		}
	}
}

// The host calls the module's exports and never runs main.
func main() {}
