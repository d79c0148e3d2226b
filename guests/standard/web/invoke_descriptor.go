package web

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
	httpMethod      = "HTTP Method"
	httpURL         = "HTTP URL"
	urlEncoding     = "URL Value Encoding Enabled"
	http2Disabled   = "HTTP/2 Disabled"
	readTimeout     = "Socket Read Timeout"
	writeTimeout    = "Socket Write Timeout"
	idleTimeout     = "Socket Idle Timeout"
	idleConnections = "Socket Idle Connections"

	username         = "Request Username"
	password         = "Request Password"
	digestEnabled    = "Request Digest Authentication Enabled"
	penalizeNoRetry  = "Request Failure Penalization Enabled"
	bodyEnabled      = "Request Body Enabled"
	formName         = "Request Multipart Form-Data Name"
	formFilename     = "Request Multipart Form-Data Filename Enabled"
	chunkedEnabled   = "Request Chunked Transfer-Encoding Enabled"
	contentEncoding  = "Request Content-Encoding"
	contentType      = "Request Content-Type"
	dateEnabled      = "Request Date Header Enabled"
	attributePattern = "Request Header Attributes Pattern"
	userAgent        = "Request User-Agent"

	bodyAttributeName = "Response Body Attribute Name"
	bodyAttributeSize = "Response Body Attribute Size"
	bodyIgnored       = "Response Body Ignored"
	cacheEnabled      = "Response Cache Enabled"
	cookieStrategy    = "Response Cookie Strategy"
	alwaysRespond     = "Response Generation Required"
	namingStrategy    = "Response FlowFile Naming Strategy"
	headersToRequest  = "Response Header Request Attributes Enabled"
	headerPrefix      = "Response Header Request Attributes Prefix"
	redirectsEnabled  = "Response Redirects Enabled"
	rateLimitRoute    = "Rate Limit Relationship"

	formFieldPrefix = "post:form:"
	// mostAttributeBytes leaves room within the limit on a FlowFile's attributes.
	mostAttributeBytes = 2 << 20
)

// The relationships.
const (
	original = "Original"
	response = "Response"
	retry    = "Retry"
	noRetry  = "No Retry"
	failure  = "Failure"
)

// The attributes.
const (
	attributePrefix  = "invokehttp."
	statusCode       = attributePrefix + "status.code"
	statusMessage    = attributePrefix + "status.message"
	responseBody     = attributePrefix + "response.body"
	requestURL       = attributePrefix + "request.url"
	requestDuration  = attributePrefix + "request.duration"
	responseURL      = attributePrefix + "response.url"
	transactionID    = attributePrefix + "tx.id"
	remoteDN         = attributePrefix + "remote.dn"
	retryAfter       = attributePrefix + "retry.after"
	failureCause     = attributePrefix + "failure.cause"
	exceptionClass   = attributePrefix + "java.exception.class"
	exceptionMessage = attributePrefix + "java.exception.message"
)

var invokeWrites = []sdk.Attribute{
	{Name: statusCode, Description: "The reply's status."},
	{Name: statusMessage, Description: "The words after the status."},
	{Name: responseBody, Description: "The start of the body of a reply that is not a success."},
	{Name: requestURL, Description: "The URL, without any user and password. Of a sensitive URL, only the scheme, host and port."},
	{Name: responseURL, Description: "The same for the URL that answered, after redirects."},
	{Name: requestDuration, Description: "How long the request took, in milliseconds."},
	{Name: transactionID, Description: "A UUID that a request shares with its response."},
	{Name: remoteDN, Description: "The subject of the server's certificate."},
	{Name: retryAfter, Description: "The seconds that the server asked to wait."},
	{Name: failureCause, Description: "On Failure: invalid, denied, resolve, connect, tls, timeout, broken or limit."},
	{Name: exceptionMessage, Description: "On Failure: what happened."},
	{Name: exceptionClass, Description: "On Failure: the Java exception that stands for the cause, for flows from NiFi."},
}

func invokeHTTP() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type:        "InvokeHTTP",
			FormerTypes: kit.NiFiClass("InvokeHTTP"),
			Summary:     "Sends an HTTP request for each FlowFile, or polls a URL if nothing is connected to it.",
			Input:       hostabi.InputAllowed,
			Generator:   true,
			Needs:       needsHTTP,
			Properties:  slices.Concat(connectionProperties(), requestProperties(), responseProperties()),
			Dynamic: &sdk.Dynamic{
				Description: "A header to send. One named post:form:NAME is a field of a multipart form instead.",
				Expressions: hostabi.ScopeFlowFile,
			},
			Relationships: []sdk.Relationship{
				{Name: original, Description: "The request, after a status from 200 to 299."},
				{Name: response, Description: "The reply to such a request, with its headers as attributes."},
				{Name: retry, Description: "The request, penalized, after 429 or a status from 500 to 599."},
				{Name: noRetry, Description: "The request, after any other status."},
				{Name: failure, Description: "The request, penalized, if no whole reply came."},
			},
			Writes: invokeWrites,
		},
		Validate: validateInvoke,
		Start:    startInvoke,
	}
}

func perFlowFile(name, byDefault, description string, formerNames ...string) sdk.Property {
	return sdk.Property{Name: name, FormerNames: formerNames, Default: byDefault, Description: description, Expressions: hostabi.ScopeFlowFile}
}

func urlEncodingProperty() sdk.Property {
	return sdk.Property{
		Name: urlEncoding, Kind: hostabi.KindBoolean, Default: "true", NiFiDefault: "false", Extension: true,
		Description: "Whether what an expression gives is percent-encoded, unless it starts the URL. Turn it off if an attribute holds a path or a query.",
	}
}

func connectionProperties() []sdk.Property {
	return []sdk.Property{
		perFlowFile(httpMethod, "GET", "The method. POST, PUT and PATCH send the FlowFile's content."),
		{
			Name: httpURL, FormerNames: []string{"Remote URL"}, Required: true, Kind: hostabi.KindURL, Expressions: hostabi.ScopeFlowFile,
			Description: "The http or https URL.",
		},
		urlEncodingProperty(),
		kit.Flag(http2Disabled, false, "Whether to keep to HTTP/1.1 over TLS too.", "disable-http2"),
		sslProperty(),
		timeProperty(connectionTimeout, "5 sec", "The longest time to resolve the name, connect and set up TLS."),
		timeProperty(readTimeout, "15 sec", "The longest pause in the reply.", "Read Timeout"),
		timeProperty(writeTimeout, "15 sec", "The longest pause in sending the request."),
		timeProperty(idleTimeout, "5 min", "How long an unused connection stays open.", "idle-timeout"),
		{Name: idleConnections, FormerNames: []string{"max-idle-connections"}, Default: "5", Kind: hostabi.KindCount, Description: "How many unused connections to a host stay open, up to 100."},
	}
}

func requestProperties() []sdk.Property {
	return []sdk.Property{
		{Name: username, FormerNames: []string{"Basic Authentication Username"}, Description: "The user for Basic or Digest authentication."},
		{Name: password, FormerNames: []string{"Basic Authentication Password"}, Description: "That user's password.", Sensitive: true},
		kit.Flag(digestEnabled, false, "Whether to use Digest authentication instead of Basic.", "Digest Authentication"),
		kit.Flag(penalizeNoRetry, false, "Whether to penalize what goes to No Retry.", `Penalize on "No Retry"`),
		kit.Flag(bodyEnabled, true, "Whether POST, PUT and PATCH send the content.", "send-message-body"),
		perFlowFile(formName, "", "Sends the content as the part of this name in a multipart form.", "form-body-form-name"),
		kit.Flag(formFilename, true, "Whether that part carries the FlowFile's filename.", "set-form-filename"),
		kit.Flag(chunkedEnabled, false, "Whether to send the body in chunks, without its length.", "Use Chunked Encoding"),
		{Name: contentEncoding, FormerNames: []string{"Content-Encoding"}, Default: "DISABLED", Allowed: []string{"DISABLED", "GZIP"}, Description: "How to compress the body."},
		perFlowFile(contentType, "${mime.type}", "The body's type. If it is blank, application/octet-stream.", "Content-Type"),
		kit.Flag(dateEnabled, true, "Whether to send a Date header.", "Include Date Header"),
		{Name: attributePattern, FormerNames: []string{"Attributes to Send"}, Kind: hostabi.KindRegex, Description: "Attributes whose whole name matches are sent as headers, apart from path and InvokeHTTP's own."},
		perFlowFile(userAgent, "", "The User-Agent header. Unset, it is Weir.", "Useragent"),
	}
}

func responseProperties() []sdk.Property {
	return []sdk.Property{
		perFlowFile(bodyAttributeName, "", "Puts the start of the reply's body in this attribute of the request, and makes no response.", "Put Response Body In Attribute"),
		{Name: bodyAttributeSize, FormerNames: []string{"Max Length To Put In Attribute"}, Default: "256", Kind: hostabi.KindPositive, Description: "The most bytes of a body to put in an attribute, up to 2 MiB."},
		kit.Flag(bodyIgnored, false, "Whether to leave the response's content empty.", "ignore-response-content"),
		{Name: cacheEnabled, FormerNames: []string{"use-etag"}, Default: "false", Allowed: []string{"false"}, Description: "Replies are never cached."},
		{
			Name: "Response Cache Size", FormerNames: []string{"etag-max-cache-size"}, When: kit.When(cacheEnabled, "true"),
			Description: "It has no effect, and is declared so that it is not sent as a header.",
		},
		{
			Name: cookieStrategy, FormerNames: []string{"cookie-strategy"}, Default: "DISABLED", Allowed: []string{"DISABLED", "ACCEPT_ALL"},
			Description: "Whether to keep cookies until the processor stops.",
		},
		kit.Flag(alwaysRespond, false, "Whether to make a response whatever the status.", "Always Output Response"),
		{
			Name: namingStrategy, FormerNames: []string{"flow-file-naming-strategy"}, Default: "RANDOM", Allowed: []string{"RANDOM", "URL_PATH"},
			Description: "URL_PATH names the response to a GET after the end of the URL's path. RANDOM leaves it the request's filename, or a UUID.",
		},
		kit.Flag(headersToRequest, false, "Whether the request gets the reply's headers as attributes too.", "Add Response Headers to Request"),
		perFlowFile(headerPrefix, "", "What to put before the names of those attributes."),
		kit.Flag(redirectsEnabled, true, "Whether to follow up to 10 redirects, within the grants.", "Follow Redirects"),
		{Name: rateLimitRoute, Default: retry, NiFiDefault: noRetry, Extension: true, Allowed: []string{retry, noRetry}, Description: "Where the request goes after the status 429."},
	}
}

// splitDynamic tells the user-named properties for headers from those for a form.
func splitDynamic(c sdk.Context) (headers, fields []string) {
	for _, name := range c.DynamicProperties() {
		if strings.HasPrefix(name, formFieldPrefix) && name != formFieldPrefix {
			fields = append(fields, name)
		} else {
			headers = append(headers, name)
		}
	}
	return headers, fields
}

func validateInvoke(c sdk.Context) error {
	headers, fields := splitDynamic(c)
	problems := []error{checkHeaderNames(headers)}
	check := func(wrong bool, property, problem string) {
		if wrong {
			problems = append(problems, errors.New("property "+strconv.Quote(property)+" "+problem))
		}
	}
	sendsBody, hasFormName, hasUser := c.Property(bodyEnabled).Bool(), c.Property(formName).IsSet, c.Property(username).Text != ""
	check(len(fields) > 0 && sendsBody && !hasFormName, formName, "is required when the content is sent in a form")
	check(hasFormName && !sendsBody, formName, "names the content, which is not sent")
	check(c.Property(password).Text != "" && !hasUser, password, "needs a user")
	check(c.Property(bodyAttributeSize).Int() > mostAttributeBytes, bodyAttributeSize, "must not exceed 2097152")
	return errors.Join(problems...)
}
