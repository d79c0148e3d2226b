// This module holds a Weir lookup service.
package main

import "github.com/weirflow/weir/guests/sdk"

var service = sdk.LookupService{
	Descriptor: sdk.Descriptor{
		Type:         "TemplateType",
		Summary:      "Names the country of a code.",
		Properties:   []sdk.Property{{Name: "Fallback", Description: "The answer for an unknown code."}},
		RequiredKeys: []string{"key"},
	},
	Lookup: lookup,
}

var countries = map[string]string{"se": "Sweden", "no": "Norway"}

// lookup gives sdk.Text, sdk.JSON for a record, or the zero value for a miss.
func lookup(c sdk.Context, coordinates map[string]string) (sdk.Found, error) {
	if name, found := countries[coordinates["key"]]; found {
		return sdk.Text(name), nil
	}
	if fallback := c.Property("Fallback"); fallback.IsSet {
		return sdk.Text(fallback.Text), nil
	}
	return sdk.Found{}, nil
}

func init() { sdk.Export(service) }

// main never runs.
func main() {}
