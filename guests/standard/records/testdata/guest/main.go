// Command guest has components that use records through the SDK, for tests.
package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
)

func init() {
	sdk.Export(
		sdk.LookupService{Descriptor: sdk.Descriptor{Type: "Echo"}, Start: startEcho},
		sdk.Processor{Trigger: sdk.EachRecordSet(shout), Descriptor: sdk.Descriptor{
			Type: "Shout",
			Properties: []sdk.Property{
				{Name: "Record Reader", Service: sdk.RecordReaderService},
				{Name: "Record Writer", Service: sdk.RecordWriterService},
			},
			Relationships: []sdk.Relationship{{Name: sdk.Success}, {Name: sdk.Failure}},
		}},
	)
}

// startEcho answers with the coordinates a and b, and the number of the lookup.
func startEcho(sdk.Context) (sdk.Lookup, error) {
	count := 0
	return func(_ sdk.Context, coordinates map[string]string) (sdk.Found, error) {
		switch count++; coordinates["a"] {
		case "miss":
			return sdk.Found{}, nil
		case "fail":
			return sdk.Found{}, errors.New("the service is down")
		}
		return sdk.JSON(`{"echo":"` + coordinates["a"] + coordinates["b"] + `","n":` + strconv.Itoa(count) + `}`), nil
	}, nil
}

// shout upper-cases each record as JSON. It traps, with everything open, on "trap".
func shout(_ sdk.Session, file sdk.FlowFile) (string, error) {
	from, err := file.ReadRecords("Record Reader")
	if err != nil {
		return "", err
	}
	to, err := file.WriteRecords("Record Writer", 0)
	if err != nil {
		return "", err
	}
	err = from.Batches(func(int) error {
		objects, err := from.JSON()
		for i, object := range objects {
			if strings.Contains(object, "trap") {
				panic("told to")
			}
			objects[i] = strings.ToUpper(object)
		}
		return errors.Join(err, to.WriteJSON(objects...))
	})
	if err == nil {
		_, err = to.Finish()
	}
	return sdk.Success, err
}

func main() {}
