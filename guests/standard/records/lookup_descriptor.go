package records

import (
	"errors"
	"slices"
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	lookupService   = "Lookup Service"
	routingStrategy = "Routing Strategy"
	updateStrategy  = "Record Update Strategy"
	resultPath      = "Result RecordPath"
	resultContents  = "Record Result Contents"
	rootPath        = "Root Record Path"
	cacheSize       = "Cache Size"

	toSuccess, toMatched         = "route-to-success", "route-to-matched-unmatched"
	useProperty, replaceExisting = "use-property", "replace-existing-values"
	entireRecord, recordFields   = "insert-entire-record", "record-fields"

	matched, unmatched = "matched", "unmatched"
)

func lookupRecord() sdk.Processor {
	byMatch := kit.When(routingStrategy, toMatched)
	return sdk.Processor{Start: startLookup, Validate: validateLookup, Descriptor: sdk.Descriptor{
		Type: "LookupRecord", FormerTypes: kit.NiFiClass("LookupRecord"),
		Summary: "Asks a lookup service about each record, and adds the answer to the record or routes by it.",
		Properties: kit.RecordProperties(
			sdk.Property{
				Name: lookupService, FormerNames: []string{"lookup-service"}, Required: true, Service: hostabi.LookupService,
				Description: "The service to ask.",
			},
			sdk.Property{
				Name: rootPath, Expressions: hostabi.ScopeFlowFile,
				Description: "Looks up each record that this selects inside a record, with the other paths starting there. All must match.",
			},
			sdk.Property{
				Name: routingStrategy, FormerNames: []string{"routing-strategy"}, Allowed: []string{toSuccess, toMatched}, Default: toSuccess,
				Description: "Whether all records stay together, or those that were found are parted from the rest.",
			},
			sdk.Property{
				Name: updateStrategy, FormerNames: []string{"record-update-strategy"}, Allowed: []string{useProperty, replaceExisting}, Default: useProperty,
				Description: "Whether your properties make up one lookup, or each value that they select is looked up and replaced.",
			},
			sdk.Property{
				Name: resultPath, FormerNames: []string{"result-record-path"}, When: kit.When(updateStrategy, useProperty), Expressions: hostabi.ScopeFlowFile,
				Description: "The fields that get the answer. Unset, records are only routed.",
			},
			sdk.Property{
				Name: resultContents, FormerNames: []string{"result-contents"}, When: kit.When(updateStrategy, useProperty),
				Allowed: []string{entireRecord, recordFields}, Default: entireRecord,
				Description: "Whether an answer that is a record replaces the field, or adds its fields to a record there.",
			},
			sdk.Property{
				Name: cacheSize, FormerNames: []string{"record-path-lookup-miss-result-cache-size"}, Kind: hostabi.KindCount, Default: "0",
				Expressions: hostabi.ScopeEnvironment,
				Description: "How many answers are remembered within one FlowFile. The service's own cache lasts longer.",
			},
		),
		Dynamic: &sdk.Dynamic{
			Expressions: hostabi.ScopeFlowFile,
			Description: "The name is a coordinate of the lookup, and the value a RecordPath to it.",
		},
		Relationships: []sdk.Relationship{
			{Name: sdk.Success, When: kit.When(routingStrategy, toSuccess), Description: "All records."},
			{Name: matched, When: byMatch, Description: "The records that were found."},
			{Name: unmatched, When: byMatch, Description: "The others, and those that lack a coordinate."},
			kit.RecordFailure(),
		},
		Writes: kit.RecordAttributes(),
	}}
}

func validateLookup(c sdk.Context) error {
	names, keys := c.DynamicProperties(), c.LookupKeys(lookupService)
	problems := []error{checkPaths(c, append([]string{rootPath, resultPath}, names...)...)}
	if c.Property(updateStrategy).Text == replaceExisting {
		if len(keys) > 1 {
			problems = append(problems, errOneKey)
		}
		keys = nil
	}
	for _, key := range keys {
		if !slices.Contains(names, key) {
			problems = append(problems, errors.New("the "+lookupService+" needs a property named "+strconv.Quote(key)+", with a RecordPath to that coordinate"))
		}
	}
	if len(keys) == 0 {
		problems = append(problems, needDynamic(c, "key: /id"))
	}
	return errors.Join(problems...)
}

var errOneKey = errors.New(replaceExisting + " needs a " + lookupService + " that has exactly one coordinate")
