package xmldoc

import (
	"errors"
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	destination = "Destination"
	returnType  = "Return Type"
	allowDTD    = "Allow DTD"

	toContent, toAttribute                = "flowfile-content", "flowfile-attribute"
	returnAuto, returnNodes, returnString = "auto-detect", "nodeset", "string"

	matched, unmatched = "matched", "unmatched"
)

func evaluateXPath() sdk.Processor {
	return sdk.Processor{Start: startEvaluator, Validate: validatePaths, Descriptor: sdk.Descriptor{
		Type: "EvaluateXPath", FormerTypes: kit.NiFiClass("EvaluateXPath"),
		Summary: "Puts what XPaths select into attributes, or in place of the content.",
		Properties: []sdk.Property{
			{Name: destination, Default: toContent, Allowed: []string{toContent, toAttribute}, Description: "Where the results go. The content takes exactly one path."},
			{
				Name: returnType, Default: returnAuto, Allowed: []string{returnAuto, returnNodes, returnString},
				Description: "A nodeset is one node as an XML document. A string is the text of the first match, or is empty. " +
					"The default is string for attributes and nodeset for content.",
			},
			kit.Flag(allowDTD, false, "Takes documents with a DOCTYPE. Nothing outside the document is ever read.", "Validate DTD"),
		},
		Dynamic: &sdk.Dynamic{Description: "The name of an attribute, and the XPath of its value. Write names as the document does, or *:name for any prefix."},
		Relationships: []sdk.Relationship{
			{Name: matched, Description: "A FlowFile with its results."},
			{Name: unmatched, Description: "An unchanged FlowFile for which a nodeset is empty."},
			{Name: sdk.Failure, Description: "A FlowFile that is not well-formed XML, or for which a nodeset has several nodes."},
		},
	}}
}

func validatePaths(c sdk.Context) error {
	var problems []error
	names := c.DynamicProperties()
	if c.Property(destination).Text == toContent && len(names) != 1 {
		problems = append(problems, errors.New("the "+destination+" "+toContent+" needs exactly one XPath; use "+toAttribute+" for several"))
	}
	for _, name := range names {
		path := c.Property(name).Text
		_, err := sdk.Call("xml.path", sdk.Arguments().Text(path))
		problems = append(problems, kit.About("property "+strconv.Quote(name), err))
	}
	return errors.Join(problems...)
}

type evaluator struct {
	names                          []string
	paths                          hostabi.Fields
	allowsDTD, asNode, setsContent bool
}

func startEvaluator(c sdk.Context) (sdk.Trigger, error) {
	e := &evaluator{names: c.DynamicProperties(), allowsDTD: c.Property(allowDTD).Bool(), setsContent: c.Property(destination).Text == toContent}
	returns := c.Property(returnType).Text
	e.asNode = returns == returnNodes || returns == returnAuto && e.setsContent
	for _, name := range e.names {
		e.paths = e.paths.Text(c.Property(name).Text)
	}
	return sdk.Each(e.handle), nil
}

func (e *evaluator) handle(_ sdk.Session, file sdk.FlowFile) (string, error) {
	var target sdk.FlowFile
	if e.setsContent {
		target = file
	}
	answer, err := sdk.Call("xml.select", append(sdk.Arguments().Int(int64(file)).Bool(e.allowsDTD).Bool(e.asNode).Int(int64(target)), e.paths...))
	if err != nil || len(e.names) == 0 {
		return unmatched, err
	}
	for _, name := range e.names {
		if found, text := answer.Bool(), answer.Bytes(); !found {
			file.Revert()
			return unmatched, nil
		} else if !e.setsContent {
			file.SetAttributeBytes(name, text)
		}
	}
	return matched, nil
}
