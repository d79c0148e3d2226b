// Package script declares the components that run JavaScript. Their module is
// QuickJS, glue.wat and the prelude, joined by runtime/builtin/internal/packscript.
// The declarations are in Go so that a binary without that module can list them.
package script

import (
	_ "embed"

	"github.com/weirflow/weir/hostabi"
)

// Glue is a template for the WebAssembly text that joins QuickJS to the ABI.
//
//go:embed glue.wat
var Glue string

// The properties that say which script to run.
const (
	Engine          = "Script Engine"
	Body            = "Script Body"
	File            = "Script File"
	ModuleDirectory = "Module Directory"
)

// Components lists the module's types, in the order of its manifest.
func Components() []hostabi.Descriptor {
	return []hostabi.Descriptor{executeScript(), transformRecord(), lookupService()}
}

func properties(own ...hostabi.Property) []hostabi.Property {
	return append(own,
		hostabi.Property{
			Name: Engine, FormerNames: []string{"Script Language"}, Default: "JavaScript",
			Description: "JavaScript, also spelled ECMAScript. Any other language makes the component invalid.",
		},
		hostabi.Property{Name: Body, Description: "The script. Set either this or Script File."},
		hostabi.Property{
			Name: File, Kind: hostabi.KindFile,
			Description: "A UTF-8 file that holds the script. It is read each time the component starts.",
		},
		hostabi.Property{Name: ModuleDirectory, Description: "Must be empty: a script cannot load libraries, so bundle them into it."},
	)
}

func variables(scope hostabi.Scope) *hostabi.Dynamic {
	return &hostabi.Dynamic{Expressions: scope, Description: "A variable of the script, whose `getValue()` gives the text."}
}

func executeScript() hostabi.Descriptor {
	return hostabi.Descriptor{
		Type:        "ExecuteScript",
		FormerTypes: []string{"org.apache.nifi.processors.script.ExecuteScript"},
		Summary:     "Runs JavaScript that takes, makes and routes FlowFiles through `session`.",
		Input:       hostabi.InputAllowed,
		Generator:   true,
		Properties:  properties(),
		Dynamic:     variables(hostabi.ScopeFlowFile),
		Relationships: []hostabi.Relationship{
			{Name: "success", Description: "What the script transfers to `REL_SUCCESS`."},
			{Name: "failure", Description: "What the script transfers to `REL_FAILURE`."},
		},
	}
}

func transformRecord() hostabi.Descriptor {
	return hostabi.Descriptor{
		Type:        "ScriptedTransformRecord",
		FormerTypes: []string{"org.apache.nifi.processors.script.ScriptedTransformRecord"},
		Summary:     "Runs JavaScript on each record, to change, drop or multiply it.",
		Properties: properties(
			hostabi.Property{
				Name: "Record Reader", FormerNames: []string{"record-reader"}, Required: true, Service: "RecordReaderFactory",
				Description: "The service that reads the input.",
			},
			hostabi.Property{
				Name: "Record Writer", FormerNames: []string{"record-writer"}, Required: true, Service: "RecordSetWriterFactory",
				Description: "The service that writes the output.",
			},
		),
		Dynamic: variables(hostabi.ScopeFlowFile),
		Relationships: []hostabi.Relationship{
			{Name: "success", Description: "The FlowFile, with the records that the script gave."},
			{Name: "failure", Description: "The unchanged FlowFile, if a record cannot be read or written or the script throws."},
		},
		Writes: []hostabi.Attribute{
			{Name: "record.count", Description: "The number of records written."},
			{Name: "mime.type", Description: "The writer's media type."},
			{Name: "record.error.message", Description: "Why the FlowFile went to failure."},
			{Name: "record.error.line", Description: "The line of the input that is malformed."},
		},
	}
}

func lookupService() hostabi.Descriptor {
	return hostabi.Descriptor{
		Type:        "ScriptedLookupService",
		FormerTypes: []string{"org.apache.nifi.lookup.script.ScriptedLookupService"},
		Summary:     "Answers lookups with a JavaScript function.",
		Provides:    []string{hostabi.LookupService},
		Properties:  properties(),
		Dynamic:     variables(hostabi.ScopeEnvironment),
	}
}
