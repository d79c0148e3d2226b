// Command reverse-geo is a lookup service that turns a latitude and a longitude
// into an address, through Google's Geocoding API or one that answers like it.
// examples/reverse-geo runs it.
package main

import (
	"encoding/json"
	"fmt"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

func init() {
	sdk.Export(sdk.LookupService{
		Descriptor: sdk.Descriptor{
			Type:         "ReverseGeocoder",
			Summary:      "Finds the address at a latitude and a longitude.",
			RequiredKeys: []string{"lat", "lng"},
			Needs:        []hostabi.Need{hostabi.NeedHTTP},
			Properties: []sdk.Property{
				{Name: "geocoder", Required: true, Kind: hostabi.KindURL, Description: "The service's scheme, host and port."},
				{Name: "googleApiKey", Required: true, Sensitive: true, Description: "The key to the service."},
				{Name: "timeout", Default: "5 sec", Kind: hostabi.KindDuration, Description: "The longest wait for it."},
			},
		},
		Lookup: findAddress,
	})
}

func findAddress(c sdk.Context, at map[string]string) (sdk.Found, error) {
	timeout := c.Property("timeout").Duration()
	reply, err := sdk.Request{
		URL: c.Property("geocoder").Text + "/maps/api/geocode/json" +
			"?latlng=" + sdk.EscapeURL(at["lat"]+","+at["lng"]) + "&key=" + sdk.EscapeURL(c.Property("googleApiKey").Text),
		Client: sdk.Client{ConnectTimeout: timeout, ReadTimeout: timeout},
	}.Send()
	if err != nil {
		return sdk.Found{}, err
	}
	var answer struct {
		Status  string
		Message string `json:"error_message"`
		Results []struct {
			Address string `json:"formatted_address"`
		}
	}
	switch err := json.Unmarshal(reply.Body, &answer); {
	case err != nil:
		return sdk.Found{}, fmt.Errorf("the geocoder answered %d, and not in JSON", reply.Status)
	case answer.Status == "ZERO_RESULTS":
		return sdk.Found{}, nil
	case answer.Status != "OK" || len(answer.Results) == 0:
		return sdk.Found{}, fmt.Errorf("the geocoder answered %s: %s", answer.Status, answer.Message)
	}
	return sdk.Text(answer.Results[0].Address), nil
}

func main() {}
