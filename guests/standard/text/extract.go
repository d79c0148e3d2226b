package text

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	groupLength    = "Maximum Capture Group Length"
	literalParsing = "Enable Literal Parsing of the Pattern"
	groupZero      = "Include Capture Group 0"
	repeating      = "Enable Repeating Capture Group"
	namedGroups    = "Enable Named Groups"
)

// patternFlags are the properties that stand for a flag of the pattern.
var patternFlags = [...]struct{ property, letter, description string }{
	{"Enable Case-insensitive Matching", "i", "Ignores the case of ASCII letters"},
	{"Permit Whitespace and Comments in Pattern", "x", "Ignores white space in a pattern, and the rest of its line after `#`"},
	{"Enable DOTALL Mode", "s", "Lets `.` match a line break"},
	{"Enable Multiline Mode", "m", "Lets `^` and `$` match at each line"},
	{"Enable Unicode-aware Case Folding", "u", "Extends case-insensitive matching to all letters"},
	{"Enable Unicode Predefined Character Classes", "U", "Extends classes such as `\\w` beyond ASCII"},
	{"Enable Unix Lines Mode", "d", "Makes LF the only line break"},
}

func extractText() sdk.Processor {
	properties := []sdk.Property{
		charsetProperty(),
		kit.SearchedProperty(bufferSize),
		{Name: groupLength, Kind: hostabi.KindPositive, NiFiDefault: "1024", Description: "The most characters in an attribute; the rest is cut off. Unset, nothing is."},
		{Name: "Enable Canonical Equivalence", Allowed: []string{"false"}, Default: "false", Description: "Characters are compared as they are stored."},
	}
	for _, flag := range patternFlags {
		properties = append(properties, kit.Flag(flag.property, false, flag.description+", as `(?"+flag.letter+")` does."))
	}
	return sdk.Processor{Start: startExtractor, Validate: validateExtractor, Descriptor: sdk.Descriptor{
		Type: "ExtractText", FormerTypes: kit.NiFiClass("ExtractText"),
		Summary: "Copies what regular expressions find in the content into attributes.",
		Properties: append(properties,
			kit.Flag(literalParsing, false, "Takes each pattern as plain text."),
			kit.Flag(groupZero, true, "Also stores the whole of the first match."),
			kit.Flag(repeating, false, "Stores the groups of every match, and not only of the first.",
				"extract-text-enable-repeating-capture-group", "Enable repeating capture group"),
			kit.Flag(namedGroups, false, "Names attributes after the groups, which must all have names.",
				"extract-text-enable-named-groups", "Enable named group support"),
		),
		Dynamic: &sdk.Dynamic{Description: "A regular expression, named after the attribute that it fills."},
		Relationships: []sdk.Relationship{
			{Name: matched, Description: "FlowFiles that got an attribute. An empty group gives none."},
			{Name: unmatched, Description: "The others."},
		},
		Writes: []sdk.Attribute{
			{Name: "NAME", Description: "The first group of the first match. With named groups, the whole match."},
			{Name: "NAME.N", Description: "Group N, where 0 is the whole match. The numbers run on through further matches."},
			{Name: "NAME.GROUP", Description: "A named group. Further matches add .1, .2 and so on."},
		},
	}}
}

type extraction struct {
	name, pattern string
	groups        []string
}

type extractor struct {
	extractions      []extraction
	charset          string
	size, length     int64
	named, withWhole bool
	matches          int64
	// stored tells whether the FlowFile at hand got an attribute.
	stored bool
}

func newExtractor(c sdk.Context) (*extractor, error) {
	e := &extractor{
		charset: c.Property(characterSet).Text, size: kit.SearchedSize(c, bufferSize), length: math.MaxInt64,
		named: c.Property(namedGroups).Bool(), withWhole: c.Property(groupZero).Bool(), matches: 1,
	}
	if length := c.Property(groupLength); length.Text != "" {
		e.length = length.Int()
	}
	if c.Property(repeating).Bool() {
		e.matches = math.MaxInt64
	}
	flags := ""
	for _, flag := range patternFlags {
		if c.Property(flag.property).Bool() {
			flags += "(?" + flag.letter + ")"
		}
	}
	var problems []error
	for _, name := range c.DynamicProperties() {
		problems = append(problems, e.add(name, flags, c.Property(literalParsing).Bool()))
	}
	return e, errors.Join(problems...)
}

func (e *extractor) add(name, flags string, literal bool) error {
	pattern, err := patternOf(0, name, literal)
	if err != nil {
		return err
	}
	groups, err := groupsOf(name, flags+pattern)
	switch {
	case err != nil:
		return err
	case len(groups) == 0 && !e.withWhole:
		return about(name, errors.New("the pattern needs a group, since "+groupZero+" is false"))
	case e.named && slices.Contains(groups, ""):
		return about(name, errors.New("every group needs a name, since "+namedGroups+" is true; write (?:…) for one that is not to be stored"))
	}
	e.extractions = append(e.extractions, extraction{name, flags + pattern, groups})
	return nil
}

func validateExtractor(c sdk.Context) error {
	_, err := newExtractor(c)
	return err
}

func startExtractor(c sdk.Context) (sdk.Trigger, error) {
	e, err := newExtractor(c)
	return sdk.Each(e.extract), err
}

func (e *extractor) extract(_ sdk.Session, file sdk.FlowFile) (string, error) {
	wholeLength := e.length
	if !e.withWhole {
		wholeLength = 0
	} else if e.named {
		wholeLength = math.MaxInt64 // NiFi does not cut this one
	}
	arguments := sdk.Arguments().Int(int64(file)).Text(e.charset).Int(e.size).Int(e.matches).Int(wholeLength).Int(e.length)
	for _, each := range e.extractions {
		arguments = arguments.Text(each.pattern)
	}
	answer, err := sdk.Call("text.extract", arguments)
	if err != nil {
		return "", err
	}
	e.stored = false
	for _, each := range e.extractions {
		if found := hostabi.ReadFields(answer.Bytes()); e.named {
			e.storeNamed(file, each, found)
		} else {
			e.storeNumbered(file, each, found)
		}
	}
	if e.stored {
		return matched, nil
	}
	return unmatched, nil
}

func (e *extractor) store(file sdk.FlowFile, key string, value []byte) {
	if len(value) > 0 {
		file.SetAttributeBytes(key, value)
		e.stored = true
	}
}

func (e *extractor) storeNumbered(file sdk.FlowFile, x extraction, found hostabi.FieldReader) {
	for number := 0; found.More(); {
		if whole := found.Bytes(); number == 0 {
			e.store(file, x.name+".0", whole)
		}
		for range x.groups {
			value := found.Bytes()
			if number++; number == 1 {
				e.store(file, x.name, value)
			}
			e.store(file, x.name+"."+strconv.Itoa(number), value)
		}
	}
}

func (e *extractor) storeNamed(file sdk.FlowFile, x extraction, found hostabi.FieldReader) {
	for match := 0; found.More(); match++ {
		whole, suffix := found.Bytes(), ""
		if match > 0 {
			suffix = "." + strconv.Itoa(match)
		} else if e.withWhole {
			file.SetAttributeBytes(x.name, whole)
			e.stored = true
		}
		for _, group := range x.groups {
			e.store(file, x.name+"."+group+suffix, found.Bytes())
		}
	}
}
