package ftp

import (
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

const (
	minAge  = "Minimum File Age"
	maxAge  = "Maximum File Age"
	minSize = "Minimum File Size"
	maxSize = "Maximum File Size"
)

func boundProperties() []sdk.Property {
	return []sdk.Property{
		{Name: minAge, Kind: hostabi.KindDuration, Default: "0 sec", Description: "Leaves files that the server lists as newer."},
		{Name: maxAge, Kind: hostabi.KindDuration, Description: "Leaves files that it lists as older."},
		{Name: minSize, Kind: hostabi.KindSize, Default: "0 B", Description: "Leaves smaller files."},
		{Name: maxSize, Kind: hostabi.KindSize, Description: "Leaves larger files."},
	}
}

// bounds limits the files that are listed. The zero value admits all.
type bounds struct {
	youngest, oldest  time.Duration
	smallest, largest int64
	capsAge, capsSize bool
}

func readBounds(c sdk.Context) bounds {
	return bounds{
		youngest: c.Property(minAge).Duration(), oldest: c.Property(maxAge).Duration(), capsAge: c.Property(maxAge).IsSet,
		smallest: c.Property(minSize).Size(), largest: c.Property(maxSize).Size(), capsSize: c.Property(maxSize).IsSet,
	}
}

// admit trusts the server's clock, but only if an age was asked for.
func (b bounds) admit(listed version) bool {
	if listed.size < b.smallest || b.capsSize && listed.size > b.largest {
		return false
	} else if listed.modified == 0 || b.youngest == 0 && !b.capsAge {
		return true
	}
	age := time.Since(time.UnixMilli(listed.modified))
	return (b.youngest == 0 || age >= b.youngest) && (!b.capsAge || age <= b.oldest)
}
