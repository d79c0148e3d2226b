package merge

import (
	"hash/fnv"
	"slices"
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const completionReason = "merge.completion.reason"

var recordBounds = bounds{"Minimum Number of Records", "Maximum Number of Records", "Minimum Bin Size", "Maximum Bin Size"}

func mergeRecord() sdk.Processor {
	packing := kit.When(mergeStrategy, binPacking)
	return sdk.Processor{Start: startRecords, Validate: recordBounds.validate, Descriptor: sdk.Descriptor{
		Type: "MergeRecord", FormerTypes: kit.NiFiClass("MergeRecord"),
		Summary: "Joins sets of records that have the same schema, or puts the pieces of a split back together.",
		Serial:  true,
		Properties: kit.RecordProperties(
			asInMergeContent(mergeStrategy, "merge-strategy"),
			sdk.Property{
				Name: correlation, FormerNames: []string{"correlation-attribute-name"}, When: packing,
				Description: "Joins only FlowFiles that have the same value for this attribute.",
			},
			asInMergeContent(attributeStrategy, "attribute-strategy"),
			sdk.Property{
				Name: recordBounds.minCount, FormerNames: []string{"min-records"}, When: packing, Kind: hostabi.KindPositive, Default: "1",
				Expressions: hostabi.ScopeEnvironment, Description: "A bin that has both minimums is closed as soon as no more input is waiting.",
			},
			sdk.Property{
				Name: recordBounds.maxCount, FormerNames: []string{"max-records"}, When: packing, Kind: hostabi.KindPositive, Default: "1000",
				Expressions: hostabi.ScopeEnvironment, Description: "A bin that reaches this is closed. It may pass it, since an input is never divided.",
			},
			sdk.Property{
				Name: recordBounds.minBytes, FormerNames: []string{"min-bin-size"}, When: packing, Kind: hostabi.KindSize, Default: "0 B",
				Description: "The minimum in bytes of input.",
			},
			sdk.Property{
				Name: recordBounds.maxBytes, FormerNames: []string{"max-bin-size"}, When: packing, Kind: hostabi.KindSize,
				Description: "A bin is closed when the next FlowFile would take its bytes of input past this.",
			},
			asInMergeContent(maxBinAge, "max-bin-age"),
			sdk.Property{
				Name: maxBins, FormerNames: []string{"max.bin.count"}, Kind: hostabi.KindPositive,
				Description: "With more bins open, the oldest is closed as if by age. Unset means 10, or 1000 for Defragment.",
			},
		),
		Relationships: relationships(),
		Writes: kit.RecordAttributes(
			sdk.Attribute{Name: mergeCount, Description: "How many FlowFiles were joined."},
			sdk.Attribute{Name: mergeBinAge, Description: "How many milliseconds the first of them waited."},
			sdk.Attribute{Name: completionReason, Description: "Why the bin was closed."},
			sdk.Attribute{Name: mergeUUID, Description: "On an original, the UUID of its bundle."},
		),
	}}
}

func asInMergeContent(name, formerName string) sdk.Property {
	properties := append(binProperties(), formatProperties()...)
	property := properties[slices.IndexFunc(properties, func(p sdk.Property) bool { return p.Name == name })]
	property.FormerNames = []string{formerName}
	return property
}

func startRecords(c sdk.Context) (sdk.Trigger, error) {
	b := newBundler(c, completionReason)
	b.write = writeRecords
	p := newPacker(c, b, recordBounds)
	p.survey = survey
	m := newMerger(c, p, 10)
	m.fail = func(s sdk.Session, file sdk.FlowFile, err error) { s.FailRecords(file, err) }
	return m.trigger, nil
}

// survey reads an input to its end, so that a malformed one fails by itself
// rather than with its bin.
func survey(s sdk.Session, file sdk.FlowFile) (records int64, schemaKey string, err error) {
	defer s.CloseRecords()
	from, err := file.ReadRecords(kit.RecordReader)
	if err != nil {
		return 0, "", err
	}
	if records, err = from.CopyAll(sdk.RecordWriter{}); err != nil {
		return 0, "", err
	}
	schema, err := from.Schema()
	digest := fnv.New64a()
	_, _ = digest.Write([]byte(schema))
	return records, strconv.FormatUint(digest.Sum64(), 36) + " ", err
}

func writeRecords(bundle, first sdk.FlowFile, rest *contents, done func(sdk.FlowFile)) bool {
	files := rest.all(first)
	// The writer's properties see the first entry's attributes, as the bundle has none yet.
	draft := first.Child()
	defer draft.Remove()
	written, culprit, err := copyRecords(draft, files)
	rest.s.CloseRecords()
	if err != nil {
		others := kit.About("it was to be merged with FlowFile "+culprit.Attribute("uuid"), err)
		for _, file := range files {
			if file == culprit {
				rest.s.FailRecords(file, err)
			} else {
				rest.s.FailRecords(file, others)
			}
		}
		return false
	}
	draft.Seal()
	bundle.Append(draft, 0, hostabi.ToEnd)
	for _, file := range files {
		done(file)
	}
	written.Describe(bundle)
	rest.s.Count("Records Merged", written.Records)
	return true
}

func copyRecords(into sdk.FlowFile, files []sdk.FlowFile) (written sdk.Written, culprit sdk.FlowFile, err error) {
	var to sdk.RecordWriter
	for _, file := range files {
		from, err := file.ReadRecords(kit.RecordReader)
		if err == nil && to.File == 0 {
			to, err = into.WriteRecords(kit.RecordWriter, from)
		}
		if err == nil {
			_, err = from.CopyAll(to)
		}
		if err != nil {
			return written, file, err
		}
		from.Close()
	}
	written, err = to.End()
	return written, files[0], err
}
