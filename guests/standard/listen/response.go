package listen

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	statusCode       = "HTTP Status Code"
	attributePattern = "Attributes for HTTP Response"
)

func handleResponse() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "HandleHttpResponse", FormerTypes: kit.NiFiClass("HandleHttpResponse"),
			Summary: "Answers a request of HandleHttpRequest with the FlowFile's content.",
			Properties: []sdk.Property{
				{Name: statusCode, Required: true, Kind: hostabi.KindPositive, Expressions: hostabi.ScopeFlowFile, Description: "The status, from 200 to 599."},
				contextMapProperty(),
				{
					Name: attributePattern, FormerNames: []string{"Attributes to add to the HTTP Response (Regex)"}, Kind: hostabi.KindRegex,
					Description: "Attributes whose whole name matches are sent as headers.",
				},
			},
			Dynamic: &sdk.Dynamic{Description: "A header to send, unless it is blank.", Expressions: hostabi.ScopeFlowFile},
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "The FlowFile, once its reply is on the way."},
				{Name: sdk.Failure, Description: "One whose request no longer waits, or whose status or headers cannot be sent."},
			},
		},
		Validate: func(c sdk.Context) error {
			status := c.Property(statusCode).Int()
			problems := []error{objectIf(c.IsConstant(statusCode) && (status < 200 || status > 599), statusCode, "must be from 200 to 599")}
			for _, name := range c.DynamicProperties() {
				problems = append(problems, kit.CheckHeaderName(name))
			}
			return errors.Join(problems...)
		},
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			headers, pattern := c.DynamicProperties(), c.Property(attributePattern).Text
			return func(s sdk.Session) error {
				for file, ok := s.Get(); ok; file, ok = s.Get() {
					if err := respond(file, headers, pattern); err != nil {
						kit.Fail(s, file, err.Error())
						continue
					}
					file.Note("SEND", file.Attribute("http.remote.addr"))
					file.Transfer(sdk.Success)
				}
				return nil
			}, nil
		},
	}
}

func respond(file sdk.FlowFile, headers []string, pattern string) error {
	id := file.Attribute(contextID)
	if id == "" {
		return errors.New("it has no attribute " + contextID)
	}
	status, err := file.Property(statusCode).ParseInt()
	if err != nil {
		return kit.About("property "+strconv.Quote(statusCode), err)
	}
	reply := sdk.Reply{Status: int(status)}
	// A later value replaces an earlier one, as in NiFi.
	set := func(name, value string) {
		if strings.TrimSpace(value) == "" {
			return
		}
		for i := 0; i < len(reply.Header); i += 2 {
			if strings.EqualFold(reply.Header[i], name) {
				reply.Header = slices.Delete(reply.Header, i, i+2)
			}
		}
		reply.Header = append(reply.Header, name, value)
	}
	for _, name := range headers {
		value, err := kit.Text(file, name)
		if err != nil {
			return err
		}
		set(name, string(value))
	}
	if pattern != "" {
		names, attributes, err := kit.MatchingAttributes(file, pattern)
		if err != nil {
			return err
		}
		for _, name := range names {
			set(name, attributes[name])
		}
	}
	return file.Respond(contextMap, id, reply)
}
