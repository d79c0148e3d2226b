package merge

import (
	"slices"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const completionReason = "merge.completion.reason"

// completionReasons are in NiFi's words, which flows route on.
var completionReasons = map[string]string{
	reasonMaxBytes: "Bin is full", reasonMaxEntries: "Bin is full", reasonMinimums: "Bin is full enough", reasonTimeout: "Bin has reached Max Bin Age",
	reasonBinsFull: "Maximum number of bins has been exceeded", reasonEndOfInput: "The input has ended",
}

var recordBounds = bounds{"Minimum Number of Records", "Maximum Number of Records", "Minimum Bin Size", "Maximum Bin Size"}

func mergeRecord() sdk.Processor {
	packing := kit.When(mergeStrategy, binPacking)
	return sdk.Processor{Start: startRecords, Validate: recordBounds.validate, Descriptor: sdk.Descriptor{
		Type: "MergeRecord", FormerTypes: kit.NiFiClass("MergeRecord"),
		Summary: "Joins sets of records of the same kind, or puts the pieces of a split back together.",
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
				Expressions: hostabi.ScopeEnvironment, Description: "A bin that reaches this and the Minimum Bin Size is closed. An input is never divided.",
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
				Name: maxBins, FormerNames: []string{"max.bin.count"}, NiFiDefault: "10", Kind: hostabi.KindPositive,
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
	b := newBundler(c, func(bundle sdk.FlowFile, reason string) {
		bundle.SetAttribute(completionReason, completionReasons[reason])
	})
	b.write = writeRecords
	p := newPacker(c, b, recordBounds)
	p.survey = survey
	m := newMerger(c, p, 10)
	m.fail = sdk.Session.FailRecords
	return m.trigger, nil
}

// survey reads an input to its end, so that a malformed one fails by itself
// rather than with its bin.
func survey(s sdk.Session, file sdk.FlowFile) (records, fingerprint int64, err error) {
	defer s.CloseRecords()
	from, err := file.ReadRecords(kit.RecordReader)
	if err != nil {
		return 0, 0, err
	}
	return from.Survey()
}

// fault is why a bin could not be written.
type fault struct {
	// culprit is the UUID of the entry at fault.
	culprit string
	err     error
}

func (f fault) send(s sdk.Session, file sdk.FlowFile) {
	if file.Attribute("uuid") == f.culprit {
		s.FailRecords(file, f.err)
	} else {
		s.FailRecords(file, kit.About("it was to be merged with FlowFile "+f.culprit, f.err))
	}
}

// writeRecords keeps the entries open until all are written, so that they can
// fail together. A bin that is too large for that is failed by a rollback.
func writeRecords(bundle, first sdk.FlowFile, rest *contents, done func(sdk.FlowFile)) bool {
	s, name, isLarge := rest.s, rest.name, rest.count > batchSize
	// The writer's properties see the first entry's attributes, as the bundle has none yet.
	draft, files := first.Child(), []sdk.FlowFile{}
	defer draft.Remove()
	var (
		to      sdk.RecordWriter
		written sdk.Written
		err     error
	)
	for file := first; file != 0; file = rest.next() {
		if isLarge && len(files) > 0 {
			done(files[0])
			files = files[:0]
		}
		files = append(files, file)
		if err = copyRecords(file, draft, &to); err != nil {
			break
		}
	}
	if err == nil {
		written, err = to.End()
	}
	if s.CloseRecords(); err != nil {
		problem := fault{files[len(files)-1].Attribute("uuid"), err}
		for _, file := range files {
			problem.send(s, file)
		}
		if isLarge {
			rest.from.spoiled = func() { (&contents{bin: bin{name: name}, s: s}).each(problem.send) }
		} else {
			rest.each(problem.send)
		}
		return false
	}
	draft.Seal()
	bundle.Append(draft, 0, hostabi.ToEnd)
	for _, file := range files {
		done(file)
	}
	written.Describe(bundle)
	s.Count("Records Merged", written.Records)
	return true
}

// copyRecords opens the writer if this is the first entry.
func copyRecords(file, into sdk.FlowFile, to *sdk.RecordWriter) error {
	from, err := file.ReadRecords(kit.RecordReader)
	if err != nil {
		return err
	}
	defer from.Close()
	if to.File == 0 {
		if *to, err = into.WriteRecords(kit.RecordWriter, from); err != nil {
			return err
		}
	}
	_, err = from.CopyAll(*to)
	return err
}
