package jsondoc

import (
	"errors"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	joltTransform   = "Jolt Transform"
	joltSpec        = "Jolt Specification"
	joltCacheSize   = "Transform Cache Size"
	jsonSource      = "JSON Source"
	sourceAttribute = "JSON Source Attribute"
	joltPretty      = "Pretty Print"
	retainEscapes   = "Retain Unicode Escape Sequences"

	joltPrefix = "jolt-transform-"
	joltCustom = joltPrefix + "custom"

	wholeFlowFile = "FLOW_FILE"
	fromAttribute = "ATTRIBUTE"
	jsonLines     = "JSON_LINES"
)

// joltProperties takes the prefix of the former names.
func joltProperties(former string, own ...sdk.Property) []sdk.Property {
	const noJava = "Not supported: Java classes cannot be loaded."
	return append([]sdk.Property{
		{
			Name: joltTransform, FormerNames: []string{former + "transform"}, Default: joltPrefix + "chain",
			Allowed: []string{
				joltPrefix + "chain", joltPrefix + "shift", joltPrefix + "default", joltPrefix + "remove", joltPrefix + "card", joltPrefix + "sort",
				joltPrefix + "modify-default", joltPrefix + "modify-overwrite", joltPrefix + "modify-define", joltCustom,
			},
			Description: "The operation that the specification is for. A chain lists several. The custom one fails validation.",
		},
		{
			Name: joltSpec, FormerNames: []string{former + "spec"}, Kind: hostabi.KindResource, Expressions: hostabi.ScopeFlowFile, Exposed: true,
			Description: "The specification, or the path of a file with it. Sorting needs none.",
		},
		{
			Name: "Custom Transformation Class Name", FormerNames: []string{former + "custom-class"}, Expressions: hostabi.ScopeFlowFile,
			When: kit.When(joltTransform, joltCustom), Description: noJava,
		},
		{
			Name: "Custom Module Directory", FormerNames: []string{former + "custom-modules"}, Expressions: hostabi.ScopeEnvironment,
			When: kit.When(joltTransform, joltCustom), Description: noJava,
		},
		{
			Name: joltCacheSize, FormerNames: []string{former + "transform-cache-size"}, Kind: hostabi.KindPositive, Default: "1",
			Description: "How many specifications stay compiled, when expressions make them differ.",
		},
	}, own...)
}

// joltSettings name a specification to the host.
type joltSettings struct {
	operation string
	cacheSize int64
}

func joltSettingsOf(c sdk.Context) joltSettings {
	operation := c.Property(joltTransform).Text[len(joltPrefix):]
	if operation == "card" {
		operation = "cardinality"
	}
	return joltSettings{operation, c.Property(joltCacheSize).Int()}
}

func (j joltSettings) add(arguments hostabi.Fields, file sdk.FlowFile) hostabi.Fields {
	return arguments.Text(joltSpec).Text(j.operation).Int(j.cacheSize).Int(int64(file))
}

func validateJolt(c sdk.Context) error {
	if c.Property(joltTransform).Text == joltCustom {
		return errors.New(`property "` + joltTransform + `": the Java class of "Custom Transformation Class Name" cannot be loaded; use a script or a module of your own`)
	}
	operation := joltSettingsOf(c).operation
	_, err := sdk.Call("jolt.check", sdk.Arguments().Text(joltSpec).Text(operation))
	return err
}

func joltTransformJSON() sdk.Processor {
	return sdk.Processor{Validate: validateJolt, Start: startJoltJSON, Descriptor: sdk.Descriptor{
		Type: "JoltTransformJSON", FormerTypes: append(kit.NiFiClass("JoltTransformJSON"), "org.apache.nifi.processors.jolt.JoltTransformJSON"),
		Summary: "Reshapes JSON by a Jolt specification.",
		Properties: joltProperties("jolt-",
			sdk.Property{
				Name: jsonSource, Default: wholeFlowFile, Allowed: []string{wholeFlowFile, fromAttribute, jsonLines},
				Description: "What is transformed and replaced: the content, an attribute, or each line of the content.",
			},
			sdk.Property{Name: sourceAttribute, Required: true, When: kit.When(jsonSource, fromAttribute), Description: "The attribute's name."},
			kit.Flag(joltPretty, false, "Puts each member on an indented line, except in JSON Lines.", "pretty_print"),
			maxStringProperty(),
			kit.Flag(retainEscapes, false, `Writes each character outside ASCII as an escape, such as \u00E9.`),
		),
		Relationships: []sdk.Relationship{
			{Name: sdk.Success, Description: "The transformed FlowFile."},
			{Name: sdk.Failure, Description: "An unchanged FlowFile that is not JSON, or that the specification cannot be applied to."},
		},
		Writes: []sdk.Attribute{{Name: "mime.type", Description: "application/json, or application/jsonl for lines. Transforming an attribute leaves it."}},
	}}
}

func startJoltJSON(c sdk.Context) (sdk.Trigger, error) {
	settings, source, attribute := joltSettingsOf(c), c.Property(jsonSource).Text, c.Property(sourceAttribute).Text
	maxString, pretty, onlyASCII := c.Property(maxStringLength).Size(), c.Property(joltPretty).Bool(), c.Property(retainEscapes).Bool()
	arguments := func(file sdk.FlowFile) hostabi.Fields {
		return settings.add(sdk.Arguments(), file).Bool(source == jsonLines).Int(maxString).Bool(pretty).Bool(onlyASCII)
	}
	mimeType := "application/json"
	if source == jsonLines {
		mimeType = "application/jsonl"
	}
	return sdk.Each(func(_ sdk.Session, file sdk.FlowFile) (string, error) {
		if source != fromAttribute {
			_, err := sdk.Call("jolt.apply", arguments(file))
			file.SetAttribute("mime.type", mimeType)
			return sdk.Success, err
		}
		text := file.Attribute(attribute)
		answer, err := sdk.Call("jolt.apply", arguments(file).Text(text))
		file.SetAttribute(attribute, answer.Text())
		return sdk.Success, kit.About("attribute "+attribute, err)
	}), nil
}

func joltTransformRecord() sdk.Processor {
	services := kit.RecordProperties()
	for i := range services {
		services[i].FormerNames = []string{"jolt-record-" + services[i].FormerNames[0]}
	}
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type:        "JoltTransformRecord",
			FormerTypes: []string{"org.apache.nifi.processors.jolt.JoltTransformRecord", "org.apache.nifi.processors.jolt.record.JoltTransformRecord"},
			Summary:     "Reshapes each record by a Jolt specification. An array gives several records, and null gives none.",
			Properties:  joltProperties("jolt-record-", services...),
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "A new FlowFile with the transformed records."},
				{Name: "original", Description: "The input, once it is transformed."},
				kit.RecordFailure(),
			},
			Writes: kit.RecordAttributes(),
		},
		Validate: validateJolt,
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			settings := joltSettingsOf(c)
			return sdk.EachRecordSet(func(_ sdk.Session, file sdk.FlowFile) (string, error) {
				child := file.Child()
				if err := settings.transformRecords(file, child); err != nil {
					child.Remove()
					return "", err
				}
				child.Transfer(sdk.Success)
				return "original", nil
			}), nil
		},
	}
}

func (j joltSettings) transformRecords(file, child sdk.FlowFile) error {
	from, err := file.ReadRecords(kit.RecordReader)
	if err != nil {
		return err
	}
	_, hasRecords, err := from.Copy(sdk.RecordWriter{}, 0)
	if err != nil {
		return err
	}
	like := from
	if hasRecords {
		like = 0 // the results have a shape of their own
	}
	to, err := child.WriteRecords(kit.RecordWriter, like)
	if err == nil && hasRecords {
		_, err = sdk.Call("records.jolt", j.add(sdk.Arguments().Int(int64(from)).Int(to.Handle()), file))
	}
	if err != nil {
		return err
	}
	written, err := to.Finish()
	if err == nil && hasRecords && written.Records == 0 {
		return errors.New("the specification gave nothing for any record")
	}
	return err
}
