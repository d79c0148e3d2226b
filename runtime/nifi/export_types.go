package nifi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/flow/outline"
)

// bundleVersion need not be the reader's: NiFi takes any other bundle that
// alone has the type.
const bundleVersion = "2.0.0"

func (x *exporter) typed(g *outline.Group, c *outline.Component, kind string) object {
	descriptor, class := x.names.Type(c), c.Type
	if c.Module != "" {
		x.warn(c.Identity, "NiFi cannot run the module %s; replace this component there", c.Module)
	} else if descriptor != nil {
		if i := slices.IndexFunc(descriptor.FormerTypes, func(name string) bool { return strings.HasPrefix(name, "org.apache.nifi.") }); i >= 0 {
			class = descriptor.FormerTypes[i]
		} else {
			x.warn(c.Identity, "NiFi has no %s; replace this component there", descriptor.Type)
		}
	}
	if len(c.Grants) > 0 {
		x.warn(c.Identity, "its grants are left out, as NiFi has no sandbox; there it can reach all that NiFi can")
	}
	level := strings.ToUpper(cmp.Or(c.BulletinLevel, "warn"))
	o := identity(c.Identity, g, kind, object{
		"type": class, "bundle": object{"group": "org.apache.nifi", "artifact": "nifi-standard-nar", "version": bundleVersion},
		"scheduledState": state(c), "bulletinLevel": strings.TrimSuffix(level, "ING"),
	})
	properties, descriptors := ordered{}, ordered{}
	for _, property := range x.portable(c, descriptor, o) {
		declared := x.names.Property(c, property.Name)
		sensitive := slices.Contains(c.Sensitive, property.Name) || isHidden(property.Value) || declared != nil && declared.Sensitive
		var value any
		if !isHidden(property.Value) {
			property.Value = x.value(g, declared, property.Value)
			if value = property.Value; sensitive && property.Value != "" && !strings.HasPrefix(property.Value, "#{") {
				x.warn(c.Identity, "the sensitive property %q is written in the clear, as the flow file has it", property.Name)
			}
		}
		properties = append(properties, member{property.Name, value})
		descriptors = append(descriptors, member{property.Name, object{
			"name": property.Name, "displayName": property.Name, "sensitive": sensitive,
			"identifiesControllerService": declared != nil && declared.Service != "" || descriptor == nil && x.serviceIDs[property.Value],
		}})
	}
	o["properties"], o["propertyDescriptors"] = properties, descriptors
	return o
}

// portable gives the properties under NiFi's names, with Weir's defaults where
// those differ, and without the ones that NiFi lacks. Rules go into o.
func (x *exporter) portable(c *outline.Component, descriptor *hostabi.Descriptor, o object) (properties outline.Properties) {
	if descriptor == nil || c.Module != "" {
		return c.Properties
	}
	values := map[string]string{}
	var others outline.Properties
	for _, property := range c.Properties {
		declared := x.names.Property(c, property.Name)
		if declared == nil {
			others = append(others, property)
			continue
		}
		if values[declared.Name] = property.Value; slices.Contains(c.Sensitive, property.Name) {
			c.Sensitive = append(c.Sensitive, declared.Name)
		}
	}
	if rules := values[rulesProperty]; descriptor.Type == rulesType {
		annotation, err := exportRules(rules, values[policyProperty])
		if err != nil {
			x.warn(c.Identity, "its rules are left out: %v", err)
		} else if rules != "" {
			o["annotationData"] = annotation
		}
		delete(values, rulesProperty)
		delete(values, policyProperty)
	}
	// Left out, the brokers and the login would be lost, and nothing in NiFi stands in for them.
	ownsConnection := slices.ContainsFunc(descriptor.Properties, func(p hostabi.Property) bool {
		return p.Extension && p.Kind == hostabi.KindBrokers && values[p.Name] != ""
	})
	if ownsConnection {
		x.warn(c.Identity, "NiFi takes the brokers only from a connection service; move the settings of the connection to one")
	}
	for _, declared := range descriptor.Properties {
		value, given := values[declared.Name]
		differs := declared.NiFiDefault != "" && applies(descriptor, declared.When, values)
		switch {
		case ownsConnection && declared.Extension && given:
			properties = append(properties, outline.Property{Name: declared.Name, Value: value})
		case declared.Kind == hostabi.KindAddress && declared.Extension:
			if value != "0.0.0.0" {
				x.warn(c.Identity, "NiFi has no property %q, and listens on every address", declared.Name)
			}
		case declared.Kind == hostabi.KindAddress && !given:
			x.warn(c.Identity, "property %q is unset, so NiFi listens on every address", declared.Name)
		case declared.Extension && (given || differs) && !strings.EqualFold(cmp.Or(value, declared.Default), cmp.Or(declared.NiFiDefault, declared.Default)):
			x.warn(c.Identity, "NiFi has no property %q, and behaves as if it were %s", declared.Name, describeDefault(declared))
		case declared.Extension:
		case given:
			properties = append(properties, outline.Property{Name: declared.Name, Value: value})
		case differs && declared.Default != "":
			properties = append(properties, outline.Property{Name: declared.Name, Value: declared.Default})
		case differs:
			x.warn(c.Identity, "property %q is unset, which NiFi takes for %s", declared.Name, describeDefault(declared))
		}
	}
	return append(properties, others...)
}

func describeDefault(declared hostabi.Property) string {
	if value := cmp.Or(declared.NiFiDefault, declared.Default); value != "" {
		return strconv.Quote(value)
	}
	return "unset"
}

// value respells what only Weir would understand.
func (x *exporter) value(g *outline.Group, declared *hostabi.Property, value string) string {
	if declared == nil {
		return value
	}
	for ; g != nil && declared.Service != ""; g = g.Parent {
		if id, found := x.services[g][value]; found {
			return id
		}
	}
	if duration, err := units.ParseDuration(value); err == nil && declared.Kind == hostabi.KindDuration {
		return exportTime(value, duration)
	}
	if size, err := units.ParseSize(value); err == nil && declared.Kind == hostabi.KindSize && !nifiSize.MatchString(value) {
		return strconv.FormatInt(size, 10) + " B"
	}
	return allowedSpelling(declared, value)
}

// allowedSpelling gives a choice in the letter case that its type declares.
func allowedSpelling(declared *hostabi.Property, value string) string {
	if i := slices.IndexFunc(declared.Allowed, func(allowed string) bool { return strings.EqualFold(allowed, value) }); i >= 0 && !slices.Contains(declared.Allowed, value) {
		return declared.Allowed[i]
	}
	return value
}
