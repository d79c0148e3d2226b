// Package cache has the components that share data and signals through a map cache.
package cache

import (
	"bytes"
	"errors"
	"math"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

// Components lists the package's processors and its service.
func Components() []sdk.Component {
	return []sdk.Component{putCache(), fetchCache(), detectDuplicate(), wait(), notify(), lookupService()}
}

const (
	cacheService = "Distributed Cache Service"
	entryID      = "Cache Entry Identifier"
	replace      = "replace"
	keepOriginal = "keeporiginal"

	cache = sdk.Cache(cacheService)
)

func serviceProperty(formerNames ...string) sdk.Property {
	return sdk.Property{
		Name: cacheService, FormerNames: formerNames, Required: true, Service: hostabi.MapCacheClient,
		Description: "The map cache client.",
	}
}

// keyOf evaluates a property that must not be blank.
func keyOf(file sdk.FlowFile, property string) (string, error) {
	key, err := kit.Text(file, property)
	if err == nil && len(bytes.TrimSpace(key)) == 0 {
		err = errors.New("the " + property + " is empty")
	}
	return string(key), err
}

// batch takes a trigger's inputs.
type batch struct {
	sdk.Session
	// least is how many to take, if they are there, even when the host would end the batch.
	least, taken int
}

func (b *batch) next() (sdk.FlowFile, bool) {
	file, ok := b.Get()
	if !ok && b.taken < b.least {
		file, ok = b.GetUpTo(math.MaxInt)
	}
	b.taken++
	return file, ok
}

// settle sends a FlowFile on, or after an error to failure with a penalty. If
// the cache is out of reach no FlowFile is to blame, so it undoes the session
// and returns the error, and the processor rests.
func settle(s sdk.Session, file sdk.FlowFile, relationship string, err error) error {
	switch {
	case err == nil:
		file.Transfer(relationship)
	case errors.Is(err, hostabi.Unavailable):
		s.Rollback(false)
		return err
	default:
		file.Penalize()
		kit.Fail(s, file, err.Error())
	}
	return nil
}
