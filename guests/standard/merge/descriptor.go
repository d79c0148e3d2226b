// Package merge has the processors that join FlowFiles into bundles.
package merge

import (
	"errors"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

// The properties.
const (
	mergeStrategy     = "Merge Strategy"
	mergeFormat       = "Merge Format"
	attributeStrategy = "Attribute Strategy"
	metadataStrategy  = "Metadata Strategy"
	correlation       = "Correlation Attribute Name"
	minEntries        = "Minimum Number of Entries"
	maxEntries        = "Maximum Number of Entries"
	minGroupSize      = "Minimum Group Size"
	maxGroupSize      = "Maximum Group Size"
	terminationCheck  = "Bin Termination Check"
	insertionStrategy = "FlowFile Insertion Strategy"
	maxBinAge         = "Max Bin Age"
	maxBins           = "Maximum Number of Bins"
	delimiterStrategy = "Delimiter Strategy"
	header            = "Header"
	footer            = "Footer"
	demarcator        = "Demarcator"
	compressionLevel  = "Compression Level"
	keepPath          = "Keep Path"
	tarModifiedTime   = "Tar Modified Time"
)

// Their values.
const (
	binPacking, defragment = "Bin-Packing Algorithm", "Defragment"

	formatConcatenation, formatTar, formatZip, formatStream = "Binary Concatenation", "TAR", "ZIP", "FlowFile Stream, v3"
	formatStreamV2, formatTarV1, formatAvro                 = "FlowFile Stream, v2", "FlowFile Tar, v1", "Avro"

	firstMetadata, commonMetadata = "Use First Metadata", "Keep Only Common Metadata"
	sameMetadata, noMetadata      = "Do Not Merge Uncommon Metadata", "Ignore Metadata"

	keepCommon, keepUnique = "Keep Only Common Attributes", "Keep All Unique Attributes"

	lastInBin, firstInNewBin, isolated = "Last in Bin", "First in New Bin", "Isolated"

	noDelimiters, textDelimiters, fileDelimiters = "Do Not Use Delimiters", "Text", "Filename"
)

// The relationships and the attributes that are written.
const (
	merged   = "merged"
	original = "original"

	mergeCount  = "merge.count"
	mergeBinAge = "merge.bin.age"
	mergeReason = "merge.reason"
	mergeUUID   = "merge.uuid"
)

// Components lists the package's processors.
func Components() []sdk.Component {
	return []sdk.Component{sdk.Processor{Start: start, Validate: contentBounds.validate, Descriptor: sdk.Descriptor{
		Type: "MergeContent", FormerTypes: kit.NiFiClass("MergeContent"),
		Summary:       "Joins FlowFiles into bundles, by number, size and age, or puts the pieces of a split back together.",
		Serial:        true,
		Properties:    append(binProperties(), formatProperties()...),
		Relationships: relationships(),
		Writes: []sdk.Attribute{
			{Name: "filename", Description: "That of the only entry, else the first entry's segment.original.filename, else the bundle's UUID."},
			{Name: "mime.type", Description: "That of the format, or for a concatenation the one that the entries share."},
			{Name: mergeCount, Description: "How many FlowFiles the bundle has."},
			{Name: mergeBinAge, Description: "How many milliseconds its first entry waited."},
			{Name: mergeReason, Description: "Why the bin was closed."},
			{Name: mergeUUID, Description: "On an original, the UUID of its bundle."},
		},
	}}, mergeRecord(), packageFlowFile()}
}

func relationships() []sdk.Relationship {
	return []sdk.Relationship{
		{Name: merged, Description: "The bundles."},
		{Name: original, Description: "The FlowFiles that went into a bundle."},
		{Name: sdk.Failure, Description: "FlowFiles that could not be merged, such as an incomplete set of fragments."},
	}
}

func binProperties() []sdk.Property {
	packing := kit.When(mergeStrategy, binPacking)
	return []sdk.Property{
		{
			Name: mergeStrategy, Allowed: []string{binPacking, defragment}, Default: binPacking,
			Description: "Bin-packing fills bins in order of arrival. Defragment waits for fragment.count FlowFiles " +
				"with one fragment.identifier and orders them by fragment.index.",
		},
		{
			Name: correlation, When: packing, Expressions: hostabi.ScopeFlowFile,
			Description: "Bundles only FlowFiles that have the same value for this attribute.",
		},
		{
			Name: minEntries, When: packing, Kind: hostabi.KindPositive, Default: "1",
			Description: "A bin that has both minimums is closed as soon as no more input is waiting.",
		},
		{Name: maxEntries, When: packing, Kind: hostabi.KindPositive, Default: "1000", Description: "A bin with this many entries is closed."},
		{Name: minGroupSize, When: packing, Kind: hostabi.KindSize, Default: "0 B", Description: "The minimum in bytes."},
		{
			Name: maxGroupSize, When: packing, Kind: hostabi.KindSize,
			Description: "A bin is closed when the next FlowFile would take it past this. A larger FlowFile makes a bundle by itself.",
		},
		{
			Name: terminationCheck, When: packing, Expressions: hostabi.ScopeFlowFile,
			Description: "A FlowFile for which this is true closes its bin, whatever the minimums.",
		},
		{
			Name: insertionStrategy, When: kit.When(terminationCheck), Allowed: []string{lastInBin, firstInNewBin, isolated}, Default: lastInBin,
			Description: "Whether that FlowFile ends its bin, starts the next, or makes a bundle by itself.",
		},
		{
			Name: maxBinAge, Kind: hostabi.KindDuration,
			Description: "Closes a bin this long after its first entry. Incomplete fragments then go to failure.",
		},
		{
			Name: maxBins, FormerNames: []string{"Maximum number of Bins"}, NiFiDefault: "5", Kind: hostabi.KindPositive,
			Description: "With more bins open, the oldest is closed as if by age. Unset means 5, or 1000 for Defragment.",
		},
	}
}

func formatProperties() []sdk.Property {
	delimiter := func(name, description string) sdk.Property {
		return sdk.Property{
			Name: name, FormerNames: []string{name + " File"}, Expressions: hostabi.ScopeFlowFile,
			When: kit.When(delimiterStrategy, textDelimiters, fileDelimiters),
			Kind: hostabi.KindFile, KindWhen: kit.When(delimiterStrategy, fileDelimiters),
			Description: description + " It is evaluated against the first entry.",
		}
	}
	paths := kit.Flag(keepPath, false, "Puts the path attribute before each entry's filename.")
	paths.When = kit.When(mergeFormat, formatTar, formatZip)
	return []sdk.Property{
		{
			Name: mergeFormat, Allowed: []string{formatConcatenation, formatTar, formatZip, formatStream, formatStreamV2, formatTarV1, formatAvro},
			Default: formatConcatenation,
			Description: "How the entries are written. The FlowFile formats keep the attributes of each. " +
				"With Avro, an entry whose schema or codec is not that of the first goes to failure.",
		},
		{
			Name: metadataStrategy, FormerNames: []string{"mergecontent-metadata-strategy"}, When: kit.When(mergeFormat, formatAvro),
			Allowed: []string{firstMetadata, commonMetadata, sameMetadata, noMetadata}, Default: sameMetadata,
			Description: "The bundle has its first entry's metadata, unless that is ignored. By default, an entry with another key or value goes to failure. " +
				"With " + commonMetadata + ", only another value sends it there.",
		},
		{
			Name: attributeStrategy, Allowed: []string{keepCommon, keepUnique}, Default: keepCommon,
			Description: "Whether the bundle gets the attributes that all entries share, or all those on which no two disagree.",
		},
		{
			Name: delimiterStrategy, When: kit.When(mergeFormat, formatConcatenation),
			Allowed: []string{noDelimiters, textDelimiters, fileDelimiters}, Default: noDelimiters,
			Description: "Whether Header, Footer and Demarcator are text or name files. A file that an expression names must be under the processor's grants.",
		},
		delimiter(header, "What goes before the first entry."),
		delimiter(footer, "What goes after the last entry."),
		delimiter(demarcator, "What goes between two entries."),
		{
			Name: compressionLevel, When: kit.When(mergeFormat, formatZip), Default: "1",
			Allowed: []string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}, Description: "From 0, which is fastest, to 9, which is smallest.",
		},
		paths,
		{
			Name: tarModifiedTime, When: kit.When(mergeFormat, formatTar), Default: "${file.lastModifiedTime}", Expressions: hostabi.ScopeFlowFile,
			Description: "Each entry's time, as in 2026-03-01T14:30:00Z. Empty means now. Its permissions come from the attribute tar.permissions.",
		},
	}
}

func (names bounds) validate(c sdk.Context) error {
	var problems []error
	if c.Property(names.minCount).Int() > c.Property(names.maxCount).Int() {
		problems = append(problems, errors.New("the "+names.minCount+" is above the "+names.maxCount+", which is "+c.Property(names.maxCount).Text))
	}
	if most := c.Property(names.maxBytes); most.IsSet && c.Property(names.minBytes).Size() > most.Size() {
		problems = append(problems, errors.New("the "+names.minBytes+" is above the "+names.maxBytes))
	}
	if age := c.Property(maxBinAge); age.IsSet && age.Duration() <= 0 {
		problems = append(problems, errors.New("the "+maxBinAge+" must be above zero; leave it unset for no limit"))
	}
	return errors.Join(problems...)
}
