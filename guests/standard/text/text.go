// Package text has the processors that search, rewrite and route by content.
// The content itself stays in the host.
package text

import (
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	characterSet = "Character Set"
	bufferSize   = "Maximum Buffer Size"

	matched, unmatched, original = "matched", "unmatched", "original"
)

// Components lists the package's processors.
func Components() []sdk.Component {
	return []sdk.Component{replaceText(), extractText(), routeOnContent(), splitContent(), routeText()}
}

func charsetProperty() sdk.Property {
	return sdk.Property{Name: characterSet, Kind: hostabi.KindCharset, Default: "UTF-8", Description: "That of the content."}
}

func about(property string, err error) error {
	if err == nil {
		return nil
	}
	return kit.About("property "+strconv.Quote(property), err)
}

// patternOf reads a property as a regular expression, in which what its
// expressions give is plain text. With literal, all of it is.
func patternOf(file sdk.FlowFile, property string, literal bool) (string, error) {
	answer, err := sdk.Call("regex.pattern", sdk.Arguments().Text(property).Int(int64(file)).Bool(literal))
	return answer.Text(), about(property, err)
}

// groupsOf checks a property's pattern, and gives each group's name or "".
func groupsOf(property, pattern string) (names []string, err error) {
	answer, err := sdk.Call("regex.groups", sdk.Arguments().Text(pattern))
	for answer.More() {
		names = append(names, answer.Text())
	}
	return names, about(property, err)
}

// setting is a property that is read once, unless it has expressions.
type setting struct {
	name, text string
	constant   bool
}

func settingOf(c sdk.Context, name string) setting {
	if c.IsConstant(name) {
		return setting{name, c.Property(name).Text, true}
	}
	return setting{name: name}
}

func dynamicSettings(c sdk.Context) (settings []setting) {
	for _, name := range c.DynamicProperties() {
		settings = append(settings, settingOf(c, name))
	}
	return settings
}

func (s setting) value(file sdk.FlowFile) (string, error) {
	if s.constant {
		return s.text, nil
	}
	value, err := kit.Text(file, s.name)
	return string(value), err
}

func (s setting) pattern(file sdk.FlowFile) (string, error) {
	if s.constant {
		return s.text, nil
	}
	return patternOf(file, s.name, false)
}

func send(file sdk.FlowFile, attribute, route string) {
	file.SetAttribute(attribute, route)
	file.Note("ROUTE", route)
	file.Transfer(route)
}
