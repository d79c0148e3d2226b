package kit

import (
	"math"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

// SearchedProperty has no default, since a search that stops early gives a wrong answer.
func SearchedProperty(name string) sdk.Property {
	return sdk.Property{
		Name: name, Kind: hostabi.KindSize, NiFiDefault: "1 MB",
		Description: "How much of the content is searched, from its start. Unset, all of it is, and it must fit in the session's memory.",
	}
}

// SearchedSize reads a [SearchedProperty].
func SearchedSize(c sdk.Context, name string) int64 {
	if size := c.Property(name); size.Text != "" {
		return size.Size()
	}
	return math.MaxInt64
}
