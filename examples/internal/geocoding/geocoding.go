// Package geocoding stands in for Google's reverse geocoding, for a few places.
package geocoding

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
)

// Route is the request that Answer serves.
const Route = "GET /maps/api/geocode/json"

// key is the only one that is accepted, and the flows' default.
const key = "example-key"

type location struct {
	Lat float64 `json:"lat"`
	Lng float64 `json:"lng"`
}

var places = map[string]location{
	"Pariser Platz, 10117 Berlin, Germany":   {52.5163, 13.3777},
	"350 5th Ave, New York, NY 10118, USA":   {40.7484, -73.9857},
	"Bennelong Point, Sydney NSW, Australia": {-33.8568, 151.2153},
	"日本、東京都港区芝公園４丁目２−８":                      {35.6586, 139.7454},
}

// answer has the part of Google's format that names a place.
type answer struct {
	Message string   `json:"error_message,omitempty"`
	Results []result `json:"results"`
	Status  string   `json:"status"`
}

type result struct {
	Address  string   `json:"formatted_address"`
	Geometry geometry `json:"geometry"`
	Types    []string `json:"types"`
}

type geometry struct {
	Location location `json:"location"`
	Type     string   `json:"location_type"`
}

// Answer serves one request.
func Answer(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	reply := answer{Status: "ZERO_RESULTS", Results: []result{}}
	var at location
	_, err := fmt.Sscanf(r.FormValue("latlng"), "%g,%g", &at.Lat, &at.Lng)
	switch given := r.FormValue("key"); {
	case given != key:
		// Some services repeat a wrong key. Weir masks it.
		reply.Status, reply.Message = "REQUEST_DENIED", "The key "+given+" is not known here."
	case err != nil || math.Abs(at.Lat) > 90 || math.Abs(at.Lng) > 180:
		w.WriteHeader(http.StatusBadRequest)
		reply.Status, reply.Message = "INVALID_REQUEST", "latlng must be a latitude and a longitude."
	default:
		const nearDegrees = 0.01
		for address, place := range places {
			if math.Hypot(place.Lat-at.Lat, place.Lng-at.Lng) < nearDegrees {
				reply.Status, reply.Results = "OK", []result{{address, geometry{place, "APPROXIMATE"}, []string{"street_address"}}}
			}
		}
	}
	_ = json.NewEncoder(w).Encode(reply)
}
