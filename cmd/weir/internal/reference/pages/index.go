package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
)

type family struct {
	title string
	types *regexp.Regexp
}

// A type belongs to the first family that matches its name.
var families = []family{
	{"[Files](files.md)", regexp.MustCompile(`^(Get|Put|List|Fetch|Tail)File$`)},
	{"[FTP](ftp.md)", regexp.MustCompile(`FTP`)},
	{"[Listening](listening.md)", regexp.MustCompile(`^Listen|Http(Request|Response|Context)`)},
	{"[HTTP and TLS](http.md)", regexp.MustCompile(`HTTP|SSL|OAuth|Oauth`)},
	{"Databases", regexp.MustCompile(`SQL|Database|DBCP|Hikari|TableFetch`)},
	{"[Kafka](kafka.md) and [MQTT](mqtt.md)", regexp.MustCompile(`^(Consume|Publish)|Kafka`)},
	{"[Scripts](scripting.md)", regexp.MustCompile(`Script`)},
	{"[Lookups](lookups.md)", regexp.MustCompile(`Lookup`)},
	{"[The map cache](cache.md)", regexp.MustCompile(`MapCache|^(DetectDuplicate|Wait|Notify)$`)},
	{"[Record readers and writers](records.md)", regexp.MustCompile(`Reader$|Writer$|^AvroSchema`)},
	{"[Record processors](record-processors.md)", regexp.MustCompile(`Record$`)},
	{"Attributes and logging", regexp.MustCompile(`^(Log|Attributes|UpdateAttribute)`)},
	{"JSON, XML and Avro", regexp.MustCompile(`(?i)json|xml|xpath|avro`)},
	{"Text", regexp.MustCompile(`Text$|Grok|RouteOnContent|CharacterSet`)},
	{"Content", regexp.MustCompile(`Content$|MimeType|Bytes|Package`)},
	{"Routing and control", regexp.MustCompile(``)},
}

func index(components []hostabi.Descriptor) string {
	processors, services := make([][]string, len(families)), make([][]string, len(families))
	for _, d := range components {
		links := processors
		if d.IsService() {
			links = services
		}
		at := slices.IndexFunc(families, func(f family) bool { return f.types.MatchString(d.Type) })
		links[at] = append(links[at], fmt.Sprintf("[%[1]s](components/%[1]s.md)", d.Type))
	}
	var page strings.Builder
	page.WriteString("# Components\n\n" +
		"These are built in. Each page has the type's properties, those of NiFi's that it refuses, and a tested example. " +
		"`weir components TYPE` describes one in a terminal, and `make docs` writes the pages.\n\n" +
		"| Family | Processors | Services |\n| --- | --- | --- |\n")
	for i, f := range families {
		if len(processors[i])+len(services[i]) > 0 {
			fmt.Fprintf(&page, "| %s | %s | %s |\n", f.title, strings.Join(processors[i], ", "), strings.Join(services[i], ", "))
		}
	}
	return page.String()
}
