package merge

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
)

// avroJoiner copies the blocks of container files under the header of the first.
type avroJoiner struct{ metadataStrategy string }

func (j avroJoiner) write(bundle, first sdk.FlowFile, rest *contents, done func(sdk.FlowFile)) bool {
	var lead *kit.AvroFile
	for file := first; file != 0; file = rest.next() {
		entry, err := kit.OpenAvro(file, false)
		if err == nil && lead != nil {
			err = j.compare(lead, entry)
		}
		if err != nil {
			kit.Fail(rest.s, file, err.Error())
			continue
		}
		if lead == nil {
			lead, err = entry, kit.WriteAvroHeader(bundle, j.metadataStrategy != noMetadata)
		}
		if err == nil {
			err = kit.CopyAvro(bundle, math.MaxInt64, lead.Marker)
		}
		if err != nil {
			panic(err) // the host has just checked these blocks, and half of them cannot be taken back
		}
		done(file)
	}
	return lead != nil
}

func (j avroJoiner) compare(lead, entry *kit.AvroFile) error {
	switch {
	case entry.Fingerprint != lead.Fingerprint:
		return errors.New("its Avro schema is not that of its bundle; MergeRecord keeps a bin for each schema")
	case entry.Codec != lead.Codec:
		return errors.New("its Avro codec is " + entry.Codec + ", but that of its bundle is " + lead.Codec)
	case j.metadataStrategy == firstMetadata || j.metadataStrategy == noMetadata:
		return nil
	}
	for key, value := range entry.Metadata {
		kept, found := lead.Metadata[key]
		if !strings.HasPrefix(key, "avro.") && (found && kept != value || !found && j.metadataStrategy == sameMetadata) {
			return errors.New("its Avro metadata " + strconv.Quote(key) + " is not that of its bundle; see the " + metadataStrategy)
		}
	}
	return nil
}
