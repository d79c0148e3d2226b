package cache

import (
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	updateStrategy = "Cache Update Strategy"
	maxEntrySize   = "Max Cache Size"
	cached         = "cached"

	// sessionBytes ends a batch, whose values stay in memory until they are on disk.
	sessionBytes = 2 << 20
)

func putCache() sdk.Processor {
	return sdk.Processor{Start: startPut, Descriptor: sdk.Descriptor{
		Type: "PutDistributedMapCache", FormerTypes: kit.NiFiClass("PutDistributedMapCache"),
		Summary: "Stores each FlowFile's content in a map cache.",
		Properties: []sdk.Property{
			{Name: entryID, Required: true, Expressions: hostabi.ScopeFlowFile, Description: "The key."},
			serviceProperty(),
			{
				Name: updateStrategy, FormerNames: []string{"Cache update strategy"}, Default: replace, Allowed: []string{replace, keepOriginal},
				Description: "Whether a value that the key has is replaced.",
			},
			{Name: maxEntrySize, FormerNames: []string{"Max cache entry size"}, Kind: hostabi.KindSize, Default: "1 MB", Description: "The largest content to store."},
		},
		Relationships: []sdk.Relationship{
			{Name: sdk.Success, Description: "The content was stored."},
			{Name: sdk.Failure, Description: "The key is empty or keeps its value, or the content is empty or too large."},
		},
		Writes: []sdk.Attribute{{Name: cached, Description: "true, or false if the key kept its value."}},
	}}
}

func startPut(c sdk.Context) (sdk.Trigger, error) {
	replaces, largest := c.Property(updateStrategy).Text == replace, c.Property(maxEntrySize).Size()
	return func(s sdk.Session) error {
		for bytes := int64(0); bytes < sessionBytes; {
			file, ok := s.Get()
			if !ok {
				break
			}
			key, err := keyOf(file, entryID)
			size, relationship := file.Size(), sdk.Failure
			switch {
			case err != nil:
			case size == 0 || size > largest:
				s.Warn("FlowFile " + file.Attribute("uuid") + " goes to failure: it has " + strconv.FormatInt(size, 10) +
					" bytes, and a value must have from 1 to the " + maxEntrySize + " of " + strconv.FormatInt(largest, 10))
			default:
				var stored bool
				if stored, err = cache.PutContent(key, file, replaces); stored {
					relationship, bytes = sdk.Success, bytes+size
				}
				if err == nil {
					file.SetAttribute(cached, strconv.FormatBool(stored))
				}
			}
			if err := settle(s, file, relationship, err); err != nil {
				return err
			}
		}
		return nil
	}, nil
}
