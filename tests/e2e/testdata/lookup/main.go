// Command lookup is a controller service for the tests to enable and disable.
package main

import "github.com/weirflow/weir/guests/sdk"

func init() {
	sdk.Export(sdk.LookupService{
		Descriptor: sdk.Descriptor{Type: "Echo"},
		Lookup: func(_ sdk.Context, coordinates map[string]string) (sdk.Found, error) {
			return sdk.Text(coordinates["key"]), nil
		},
	})
}

func main() {}
