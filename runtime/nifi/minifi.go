package nifi

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/flow/outline"
)

func (d *document) isMiNiFi() bool { return d.format == MiNiFiYAML || d.format == MiNiFiJSON }

// isFromMiNiFi also knows a component by its class, as MiNiFi C++ reads NiFi's own format too.
func (a *adapter) isFromMiNiFi(c *outline.Component) bool {
	return a.isMiNiFi() || strings.HasPrefix(a.origins[c].class, "org.apache.nifi.minifi.")
}

// MiNiFi C++ has processors of its own under NiFi's names. They spell some
// things differently, and say "no limit" with a number.
var (
	minifiNames  = map[string]string{"Send Message Body": "Request Body Enabled"}
	minifiValues = map[outline.Property]string{
		{Name: "Reuse Mode", Value: "Fail on Reuse"}: "fail",
		{Name: "Reuse Mode", Value: "Warn on Reuse"}: "warn",
		{Name: "Reuse Mode", Value: "Reset Reuse"}:   "reset",
		{Name: "tail-mode", Value: "Multiple file"}:  "Multiple files",
	}
	minifiNoLimit = map[string]string{"Maximum File Count": "-1", "Maximum File Age": "0", "Maximum File Size": "0"}
)

func (a *adapter) adaptMiNiFi(c *outline.Component) {
	const inTAR = "Encapsulate in TAR"
	isSet := func(name string) bool {
		return slices.ContainsFunc(c.Properties, func(p outline.Property) bool { return p.Name == name && p.Value != "" })
	}
	sendsAttributes := isSet("Attributes to Send")
	if c.Type == "CompressContent" && !isSet(inTAR) {
		a.warn(&c.Identity, "with %q unset, MiNiFi C++ wraps the content in a TAR archive and Weir does not; "+
			"if the other end needs one, put a MergeContent with the format TAR before compressing, or an UnpackContent after decompressing", inTAR)
	}
	if c.Type == "TailFile" {
		a.warn(&c.Identity, `MiNiFi C++ makes a FlowFile of each line, or each piece up to its "Input Delimiter", while here one has many lines; `+
			"if later steps need single ones, put a SplitText or a SplitContent after it")
	}
	c.Properties = slices.DeleteFunc(c.Properties, func(property outline.Property) bool {
		if property.Name == "Invalid HTTP Header Field Handling Strategy" { // it is about attributes that are sent as headers
			return property.Value == "fail" || !sendsAttributes
		}
		number, _, _ := strings.Cut(property.Value, " ")
		return number != "" && number == minifiNoLimit[property.Name] && a.names.Property(c, property.Name) != nil
	})
	for i, property := range c.Properties {
		if name := minifiNames[property.Name]; a.names.Property(c, name) != nil {
			c.Properties[i].Name = name
		}
		if value, differs := minifiValues[property]; differs && a.names.Property(c, property.Name) != nil {
			c.Properties[i].Value = value
		}
	}
	// It writes a deprecated name beside the current one.
	given := map[outline.Property]bool{}
	c.Properties = slices.DeleteFunc(c.Properties, func(property outline.Property) (repeated bool) {
		if declared := a.names.Property(c, property.Name); declared != nil {
			property.Name = declared.Name
			repeated, given[property] = given[property], true
		}
		return repeated
	})
}
