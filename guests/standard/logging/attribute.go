package logging

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
)

const (
	toLog         = "Attributes to Log"
	toLogRegex    = "Attributes to Log Regular Expression"
	toIgnore      = "Attributes to Ignore"
	toIgnoreRegex = "Attributes to Ignore Regular Expression"
	logPayload    = "Log Payload"
	logProperties = "Log FlowFile Properties"
	outputFormat  = "Output Format"
	characterSet  = "Character Set"

	linePerAttribute = "Line per Attribute"
	anything         = ".*"
	maxPayloadBytes  = units.MiB
	ruleWidth        = 50
)

func logAttribute() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "LogAttribute", FormerTypes: kit.NiFiClass("LogAttribute"),
			Summary: "Logs the attributes of each FlowFile, and its content if asked.",
			Properties: []sdk.Property{
				{Name: logLevel, Allowed: levelNames, Default: "info", Description: "The level to log at."},
				kit.Flag(logPayload, false, "Also logs content that is shorter than 1 MiB."),
				{Name: toLog, Description: "The names to log, separated by commas. Unset means all."},
				{
					Name: toLogRegex, FormerNames: []string{"attributes-to-log-regex"}, Kind: hostabi.KindRegex, Default: anything,
					Description: "A name must also match this as a whole.",
				},
				{Name: toIgnore, Description: "The names to leave out, separated by commas."},
				{
					Name: toIgnoreRegex, FormerNames: []string{"attributes-to-ignore-regex"}, Kind: hostabi.KindRegex,
					Description: "Names that match this as a whole are left out.",
				},
				kit.Flag(logProperties, true, "Also logs the entry date, the lineage start date and the size."),
				{
					Name: outputFormat, Allowed: []string{linePerAttribute, "Single Line"}, Default: linePerAttribute,
					Description: "How the attributes are laid out.",
				},
				{
					Name: logPrefix, FormerNames: []string{"Log prefix"}, Expressions: hostabi.ScopeFlowFile,
					Description: "A title that tells this processor's entries from others.",
				},
				{
					Name: characterSet, FormerNames: []string{"character-set"}, Kind: hostabi.KindCharset, Default: "UTF-8",
					Expressions: hostabi.ScopeFlowFile, Description: "The encoding of the content.",
				},
			},
			Relationships: passesOn,
		},
		Start: startAttributeLog,
	}
}

type attributeLog struct {
	level                          hostabi.Level
	listed, ignored                []string
	pattern, ignoredPattern        string
	payload, properties, multiline bool
}

func startAttributeLog(c sdk.Context) (sdk.Trigger, error) {
	level, err := parseLevel(c.Property(logLevel).Text)
	l := &attributeLog{
		level:  level,
		listed: names(c.Property(toLog).Text), ignored: names(c.Property(toIgnore).Text),
		pattern: c.Property(toLogRegex).Text, ignoredPattern: c.Property(toIgnoreRegex).Text,
		payload: c.Property(logPayload).Bool(), properties: c.Property(logProperties).Bool(),
		multiline: c.Property(outputFormat).Text == linePerAttribute,
	}
	return sdk.Each(l.log), err
}

func names(list string) []string {
	var names []string
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func (l *attributeLog) log(s sdk.Session, file sdk.FlowFile) (string, error) {
	prefix := file.Property(logPrefix)
	if prefix.Err != nil {
		return "", prefix.Err
	}
	attributes := file.Attributes()
	keys, err := l.selected(slices.Sorted(maps.Keys(attributes)))
	if err != nil {
		return "", err
	}
	entry := layout{multiline: l.multiline}
	entry.title(prefix.Text)
	if l.properties {
		entry.section("FlowFile Properties")
		entry.pair("entryDate", date(file, "${entryDate}"))
		entry.pair("lineageStartDate", date(file, "${lineageStartDate}"))
		entry.pair("fileSize", strconv.FormatInt(file.Size(), 10))
	}
	entry.section("FlowFile Attribute Map Content")
	for _, key := range keys {
		entry.pair(key, attributes[key])
	}
	if l.multiline {
		entry.title(prefix.Text)
	}
	if l.payload {
		text, err := payload(file)
		if err != nil {
			return "", err
		}
		entry.payload(text)
	}
	s.Log(l.level, entry.String())
	return sdk.Success, nil
}

func (l *attributeLog) selected(keys []string) (_ []string, err error) {
	keys = slices.DeleteFunc(keys, func(key string) bool {
		return l.listed != nil && !slices.Contains(l.listed, key) || slices.Contains(l.ignored, key)
	})
	if l.pattern != anything && l.pattern != "" {
		keys, err = kit.Matching(l.pattern, keys, true)
	}
	if l.ignoredPattern != "" && err == nil {
		keys, err = kit.Matching(l.ignoredPattern, keys, false)
	}
	return keys, err
}

func date(file sdk.FlowFile, expression string) string {
	return time.UnixMilli(file.Evaluate(expression).Int()).UTC().Format("2006-01-02T15:04:05.000Z")
}

func payload(file sdk.FlowFile) (string, error) {
	if file.Size() >= maxPayloadBytes {
		return "(content of " + units.FormatSize(file.Size()) + " is too long to log)", nil
	}
	content := make([]byte, file.Size())
	_, _ = file.ReadAt(content, 0)
	charset := file.Property(characterSet)
	if charset.Err != nil {
		return "", charset.Err
	}
	answer, err := sdk.Call("text.decode", sdk.Arguments().Text(charset.Text).Bytes(content))
	return answer.Text(), err
}

// layout builds one log entry in either output format.
type layout struct {
	strings.Builder
	multiline bool
}

// begin separates the next part from the last.
func (l *layout) begin() {
	switch {
	case l.Len() == 0:
	case l.multiline:
		l.WriteByte('\n')
	default:
		l.WriteByte(' ')
	}
}

func (l *layout) title(text string) {
	l.begin()
	if l.multiline {
		dashes := max(ruleWidth-len(text), 0)
		text = strings.Repeat("-", dashes/2) + text + strings.Repeat("-", dashes-dashes/2)
	}
	l.WriteString(text)
}

func (l *layout) section(name string) {
	if l.multiline {
		l.WriteString("\n" + name)
	}
}

func (l *layout) pair(key, value string) {
	l.begin()
	if l.multiline {
		l.WriteString("Key: '" + key + "'\n\tValue: '" + value + "'")
	} else {
		l.WriteString(strconv.Quote(key) + "=" + strconv.Quote(value))
	}
}

func (l *layout) payload(text string) {
	l.begin()
	if l.multiline {
		l.WriteString(text)
	} else {
		l.WriteString("content: " + strconv.Quote(text))
	}
}
