package store

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPagesGiveBackTheAttributesThatWerePut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var (
			encoder pageEncoder
			parent  Attributes
			want    []map[string]string
		)
		inherited := map[string]string{}
		for range 20 {
			r, model := Record{Attributes: parent}, maps.Clone(inherited)
			for i := range random.IntN(6) {
				// Few keys and values, in a likely order, so that neighbours share some.
				key := "key." + strconv.Itoa(i+random.IntN(8)/7)
				if random.IntN(6) == 0 {
					r.Attributes.Remove(key)
					delete(model, key)
					continue
				}
				model[key] = strings.Repeat("v", random.IntN(5)/4*700+30*(i%2))
				r.Attributes.Set(key, model[key])
			}
			encoder.add(&r)
			want = append(want, model)
			if random.IntN(5) == 0 {
				parent, inherited = r.Attributes.Share(), model
			}
		}
		page := encoder.finish()
		for i, model := range want {
			var r Record
			decodeRecord(page, i, &r)
			require.Equal(t, model, attributeMap(&r.Attributes))
			value, found := r.Attributes.Get("key.1")
			_, wanted := model["key.1"]
			require.Equal(t, []any{model["key.1"], wanted}, []any{value, found})
		}
	}
}

func TestSiblingsStoreTheirCommonAttributesOnce(t *testing.T) {
	var (
		encoder pageEncoder
		parent  Attributes
	)
	parent.Set("inherited", strings.Repeat("x", 1000))
	parent = parent.Share()
	for i := range 500 {
		r := Record{Attributes: parent}
		r.Attributes.Set("constant", strings.Repeat("y", 1000))
		r.Attributes.Set("index", strconv.Itoa(i))
		encoder.add(&r)
	}
	require.Less(t, len(encoder.finish()), 500*50)
}

func TestAMangledPageNeverPanics(t *testing.T) {
	var encoder pageEncoder
	for i := range 5 {
		r := Record{ID: uint64(i), Content: Content{data: []byte("content"), size: 7}}
		r.Attributes.Set("key", "value")
		encoder.add(&r)
	}
	whole, random, damaged := encoder.finish(), rand.New(rand.NewPCG(3, 4)), 0
	for range 5000 {
		page := append([]byte(nil), whole[:len(whole)-random.IntN(2)*random.IntN(len(whole))]...)
		page[random.IntN(len(page))] = byte(random.Uint32())
		for index := range max(recordCount(page), 1) {
			var r Record
			decodeRecord(page, index, &r)
			attributeMap(&r.Attributes)
			if r.Content.check() != nil {
				damaged++
			}
		}
	}
	require.Positive(t, damaged)
}
