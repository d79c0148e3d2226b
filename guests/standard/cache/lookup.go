package cache

import (
	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

const characterEncoding = "Character Encoding"

func lookupService() sdk.LookupService {
	return sdk.LookupService{
		Descriptor: sdk.Descriptor{
			Type: "DistributedMapCacheLookupService", FormerTypes: []string{"org.apache.nifi.lookup.DistributedMapCacheLookupService"},
			Summary:      "Looks a key up in a map cache, and gives its value as text.",
			RequiredKeys: []string{"key"},
			Properties: []sdk.Property{
				serviceProperty("distributed-map-cache-service"),
				{
					Name: characterEncoding, FormerNames: []string{"character-encoding"}, Kind: hostabi.KindCharset, Default: "UTF-8",
					Description: "The character set of the cache's keys and values.",
				},
			},
		},
		Start: func(c sdk.Context) (sdk.Lookup, error) {
			charset := c.Property(characterEncoding).Text
			return func(_ sdk.Context, coordinates map[string]string) (sdk.Found, error) {
				key, err := convert("text.encode", charset, []byte(coordinates["key"]))
				if err != nil {
					return sdk.Found{}, err
				}
				value, err := cache.Get(key)
				if len(value) == 0 {
					return sdk.Found{}, err
				}
				text, err := convert("text.decode", charset, value)
				return sdk.Text(text), err
			}, nil
		},
	}
}
