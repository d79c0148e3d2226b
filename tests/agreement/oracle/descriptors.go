package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/tests/agreement"
	"github.com/weirflow/weir/tests/agreement/oracle/nifi"
)

// idleDefaults are the properties whose default differs from NiFi's, but changes no result.
var idleDefaults = []string{
	"CSVReader/CSV Parser", "CSVRecordSetWriter/CSV Writer", // they choose a library
	"GetFile/Polling Interval",              // the system reports new files
	"InvokeHTTP/Response Cache Size",        // the cache is refused
	"PostHTTP/User Agent",                   // it names the library
	"QueryRecord/Default Decimal Precision", // a decimal keeps its digits
	"QueryRecord/Default Decimal Scale",
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func answersTo(property hostabi.Property, name string) bool {
	return strings.EqualFold(property.Name, name) || containsFold(property.FormerNames, name)
}

func findProperty(ours *hostabi.Descriptor, name string) *hostabi.Property {
	if i := slices.IndexFunc(ours.Properties, func(p hostabi.Property) bool { return answersTo(p, name) }); i >= 0 {
		return &ours.Properties[i]
	}
	return nil
}

// counterpart gives nil if NiFi has no such property under any of its names.
func counterpart(theirs *nifi.Descriptor, property hostabi.Property) *nifi.Property {
	if i := slices.IndexFunc(theirs.Properties, func(p nifi.Property) bool { return answersTo(property, p.Name) }); i >= 0 {
		return &theirs.Properties[i]
	}
	return nil
}

// compareDescriptors finds where a flow from NiFi would silently behave
// otherwise. What Weir refuses by name is only noted. refuses tries a property
// that is not declared, and so might pass for a dynamic one.
func compareDescriptors(ours *hostabi.Descriptor, theirs *nifi.Descriptor, refuses func(property string) bool) (faults, notes []string, refused []agreement.Refusal) {
	if !slices.Contains(ours.FormerTypes, theirs.Class) {
		faults = append(faults, "FormerTypes lacks "+theirs.Class)
	}
	for _, their := range theirs.Properties {
		our := findProperty(ours, their.Name)
		switch {
		case our != nil:
			faults = append(faults, compareProperty(ours, our, their)...)
			if missing := missingValues(our, their); len(missing) > 0 {
				refused = append(refused, agreement.Refusal{Property: our.Name, Values: missing})
			}
		case findProperty(ours, their.DisplayName) != nil:
			faults = append(faults, fmt.Sprintf("%q lacks the former name %q", their.DisplayName, their.Name))
		case ours.Dynamic != nil && !refuses(their.Name):
			faults = append(faults, fmt.Sprintf("NiFi's %q is not refused by name, so it passes for a dynamic property", their.Name))
		default:
			refused = append(refused, agreement.Refusal{Property: cmp.Or(their.DisplayName, their.Name)})
		}
	}
	for _, refusal := range refused {
		notes = append(notes, fmt.Sprintf("refuses %q %q", refusal.Property, refusal.Values))
	}
	for _, our := range ours.Properties {
		switch known := counterpart(theirs, our) != nil; {
		case known && our.Extension:
			faults = append(faults, fmt.Sprintf("%q is marked as an extension, but NiFi has it", our.Name))
		case !known && !our.Extension:
			notes = append(notes, fmt.Sprintf("has %q, which this release of NiFi lacks", our.Name))
		}
	}
	return append(faults, compareRelationships(ours, theirs)...), notes, refused
}

func compareProperty(ours *hostabi.Descriptor, our *hostabi.Property, their nifi.Property) (faults []string) {
	// Where NiFi has no default, its users have set the property or NiFi has one in its code.
	value := cmp.Or(our.NiFiDefault, our.Default)
	if their.DefaultValue != "" && !sameValue(our.Kind, value, their.DefaultValue) && !slices.Contains(idleDefaults, ours.Type+"/"+our.Name) {
		faults = append(faults, fmt.Sprintf("%q has the default %q in NiFi, and %q in an import", our.Name, their.DefaultValue, value))
	}
	hasInput := ours.Input != hostabi.InputForbidden
	if hasInput && their.Expressions == "FLOWFILE_ATTRIBUTES" && our.Expressions != hostabi.ScopeFlowFile || their.Expressions != "NONE" && our.Expressions == "" {
		// Any other kind of value is checked, so an expression in it is refused.
		if our.Expressions != "" || our.Kind == "" && our.Allowed == nil || our.Kind == hostabi.KindRegex {
			faults = append(faults, fmt.Sprintf("%q has expressions of the scope %s in NiFi, and %q in Weir", our.Name, their.Expressions, our.Expressions))
		}
	}
	return faults
}

func sameValue(kind hostabi.Kind, ours, theirs string) bool {
	switch kind {
	case hostabi.KindDuration:
		return sameParsed(units.ParseDuration, ours, theirs)
	case hostabi.KindSize:
		return sameParsed(units.ParseSize, ours, theirs)
	}
	return strings.EqualFold(ours, theirs)
}

func sameParsed[T comparable](parse func(string) (T, error), ours, theirs string) bool {
	a, ourErr := parse(ours)
	b, theirErr := parse(theirs)
	return ourErr == nil && theirErr == nil && a == b
}

func missingValues(our *hostabi.Property, their nifi.Property) []string {
	return slices.DeleteFunc(slices.Clone(their.Allowed), func(value string) bool {
		return our.Allowed == nil || containsFold(our.Allowed, value)
	})
}

// compareRelationships looks at those that each side has before any property is set.
func compareRelationships(ours *hostabi.Descriptor, theirs *nifi.Descriptor) (faults []string) {
	var names []string
	for _, our := range ours.Relationships {
		names = append(names, our.Name)
		if our.When == nil && !slices.Contains(theirs.Relationships, our.Name) {
			faults = append(faults, fmt.Sprintf("NiFi lacks the relationship %q", our.Name))
		}
	}
	for _, name := range theirs.Relationships {
		if !slices.Contains(names, name) && ours.Numbered == "" {
			faults = append(faults, fmt.Sprintf("Weir lacks the relationship %q", name))
		}
	}
	return faults
}
