package nifi

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/weirflow/weir/runtime/flow/outline"
)

// caveats lists the settings that Weir accepts, but under which a flow gives
// other results than in NiFi, with no property to bring NiFi's back.
var caveats = []struct {
	typeName, property string
	// value is the one that it is about, or "" for any.
	value, message string
}{
	{"LookupRecord", "Result RecordPath", "", "a record without a match does not get the result's field as null, as it does in NiFi; " +
		"if every record must have the field, give the writer a schema with it"},
	{"GetFile", "Keep Source File", "true", takenOnce},
	{"GetFTP", "Delete Original", "false", takenOnce},
}

const takenOnce = "it takes each version of a file once, where NiFi takes it again at every poll; " +
	"to repeat it, fetch the file after a GenerateFlowFile"

var timeInSchema = regexp.MustCompile(`"logicalType"\s*:\s*"(?:date|time|local-time)`)

// valueOf gives the value of an adapted component's property, or else its default.
func (a *adapter) valueOf(c *outline.Component, name string) (value string) {
	for _, property := range c.Properties {
		if property.Name == name {
			value = property.Value
		}
	}
	if declared := a.names.Property(c, name); declared != nil {
		return cmp.Or(value, declared.Default)
	}
	return value
}

// warnOfCaveats runs once every component is adapted.
func (a *adapter) warnOfCaveats() {
	byType, hasTimes := map[string][]*outline.Component{}, false
	for g := range a.flow.All() {
		for _, c := range g.Typed() {
			byType[c.Type] = append(byType[c.Type], c)
			for _, property := range c.Properties {
				hasTimes = hasTimes || timeInSchema.MatchString(property.Value)
			}
		}
	}
	for _, caveat := range caveats {
		for _, c := range byType[caveat.typeName] {
			if value := a.valueOf(c, caveat.property); value != "" && strings.EqualFold(value, cmp.Or(caveat.value, value)) {
				a.warn(&c.Identity, "%s", caveat.message)
			}
		}
	}
	a.warnOfCopiedTimes(byType["JsonTreeReader"], hasTimes)
	a.warnOfMissingCaches(byType["MapCacheClientService"], byType["MapCacheServer"])
}

func (a *adapter) warnOfCopiedTimes(readers []*outline.Component, schemasHaveTimes bool) {
	for _, c := range readers {
		if schemasHaveTimes || a.valueOf(c, "Date Format")+a.valueOf(c, "Time Format")+a.valueOf(c, "Timestamp Format") != "" {
			a.warn(&c.Identity, "NiFi copies a JSON record that no step changes, with its times as they were read, while here a JSON writer "+
				`always formats them; to keep them, remove that writer's formats and set its "Unformatted Times" to as-read`)
		}
	}
}

func (a *adapter) warnOfMissingCaches(clients, servers []*outline.Component) {
	served := map[string]bool{}
	for _, c := range servers {
		port := a.valueOf(c, "Port")
		served[port] = served[port] || c.Enabled != outline.Off
	}
	for _, c := range clients {
		if port := a.valueOf(c, "Server Port"); !served[port] {
			a.warn(&c.Identity, "the flow has no enabled MapCacheServer with the port %[1]s, so FlowFiles will wait unless another flow of the tenant has one; "+
				"add {name: cache server, type: MapCacheServer, properties: {Port: %[1]q}} to services", port)
		}
	}
}
