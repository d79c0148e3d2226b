package web

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	restURL          = "URL"
	recordPath       = "Record Path"
	responseHandling = "Response Handling Strategy"
	authentication   = "Authentication Strategy"
	restUser         = "Basic Authentication Username"
	restPassword     = "Basic Authentication Password" //nolint:gosec // a property's name
	restDigest       = "Use Digest Authentication"
	restReadTimeout  = "Read Timeout"

	missIfNotFound, evaluated, returned = "MISS_IF_NOT_FOUND", "EVALUATED", "RETURNED"
)

// The coordinates that shape the request.
const (
	methodKey = "request.method"
	bodyKey   = "request.body"
	typeKey   = "mime.type"
)

func restLookup() sdk.LookupService {
	former := func(name string) []string { return []string{"rest-lookup-" + name} }
	return sdk.LookupService{Validate: validateRest, Start: startRest, Descriptor: sdk.Descriptor{
		Type: "RestLookupService", FormerTypes: []string{"org.apache.nifi.lookup.RestLookupService"},
		Summary: "Makes an HTTP request for each lookup, and gives the reply's first record.",
		Needs:   needsHTTP,
		Properties: []sdk.Property{
			{
				Name: restURL, FormerNames: former("url"), Required: true, Kind: hostabi.KindURL, Expressions: hostabi.ScopeFlowFile,
				Description: "The URL. Expressions see the coordinates, then the FlowFile's attributes, and what they give is percent-encoded.",
			},
			{Name: kit.RecordReader, FormerNames: former("record-reader"), Required: true, Service: sdk.RecordReaderService, Description: "The service that reads the reply."},
			{Name: recordPath, FormerNames: former("record-path"), Expressions: hostabi.ScopeEnvironment, Description: "Selects the result within the record. If it finds nothing, that is a miss."},
			{
				Name: responseHandling, FormerNames: former("response-handling-strategy"), Default: missIfNotFound, NiFiDefault: returned, Allowed: []string{missIfNotFound, evaluated, returned},
				Description: "What a status outside 200 to 299 means: a miss if it is 404 or 410 and else a failure; always a failure; or a result like any other.",
			},
			sslProperty(former("ssl-context-service")...),
			{Name: authentication, FormerNames: former("authentication-strategy"), Allowed: []string{"NONE", "BASIC"}, Description: "Unset, it is BASIC if there is a user."},
			{Name: restUser, FormerNames: former("basic-auth-username"), Expressions: hostabi.ScopeEnvironment, Description: "The user for Basic or Digest authentication."},
			{Name: restPassword, FormerNames: former("basic-auth-password"), Expressions: hostabi.ScopeEnvironment, Sensitive: true, Description: "That user's password."},
			kit.Flag(restDigest, false, "Whether to use Digest authentication instead of Basic.", former("digest-auth")...),
			timeProperty(connectionTimeout, "5 sec", "The longest time to resolve the name, connect and set up TLS.", former("connection-timeout")...),
			timeProperty(restReadTimeout, "15 sec", "The longest pause in the reply.", former("read-timeout")...),
		},
		Dynamic: &sdk.Dynamic{Description: "A header to send. Expressions see what those of the URL do.", Expressions: hostabi.ScopeFlowFile},
	}}
}

func validateRest(c sdk.Context) error {
	problems := []error{checkHeaderNames(c.DynamicProperties())}
	if path := c.Property(recordPath).Text; strings.TrimSpace(path) != "" {
		problems = append(problems, kit.About("property "+strconv.Quote(recordPath), sdk.CheckRecordPath(path)))
	}
	user, strategy := c.Property(restUser), c.Property(authentication).Text
	if user.Text != "" && strategy == "NONE" {
		problems = append(problems, errors.New("property "+strconv.Quote(authentication)+" must be BASIC, since there is a user"))
	} else if !user.IsSet && (strategy == "BASIC" || c.Property(restPassword).Text != "") {
		problems = append(problems, errors.New("property "+strconv.Quote(restUser)+" is required for Basic or Digest authentication"))
	}
	return errors.Join(problems...)
}

// restClient is a started RestLookupService.
type restClient struct {
	client         sdk.Client
	headers        []string
	path, handling string
}

func startRest(c sdk.Context) (sdk.Lookup, error) {
	e := &evaluator{}
	r := &restClient{
		client: sdk.Client{
			ConnectTimeout: timeoutOf(c, connectionTimeout), ReadTimeout: timeoutOf(c, restReadTimeout), TLS: sslContextService,
			User: e.text(restUser), Password: e.text(restPassword), Digest: c.Property(restDigest).Bool(),
		},
		headers: c.DynamicProperties(), path: strings.TrimSpace(e.text(recordPath)), handling: e.text(responseHandling),
	}
	return r.lookup, e.err
}

func (r *restClient) lookup(c sdk.Context, coordinates map[string]string) (sdk.Found, error) {
	const notFound, gone = 404, 410
	request, err := r.request(coordinates)
	if err != nil {
		return sdk.Found{}, err
	}
	reply, err := request.Send()
	switch {
	case err != nil:
		return sdk.Found{}, err
	case r.handling == missIfNotFound && (reply.Status == notFound || reply.Status == gone):
		return sdk.Found{}, nil
	case r.handling != returned && !reply.OK():
		return sdk.Found{}, errors.New(originOf(reply.URL) + " answered " + strconv.Itoa(reply.Status) + " " + reply.StatusText)
	case len(bytes.TrimSpace(reply.Body)) == 0:
		return sdk.Found{}, nil
	}
	found, err := r.result(c, reply.Body)
	return found, kit.About("the reply of "+originOf(reply.URL), err)
}

func (r *restClient) request(coordinates map[string]string) (sdk.Request, error) {
	values := make([]string, 0, 2*len(coordinates))
	for name, value := range coordinates {
		values = append(values, name, value)
	}
	e := &evaluator{}
	request := sdk.Request{
		Method: cmp.Or(strings.ToUpper(strings.TrimSpace(coordinates[methodKey])), "GET"),
		URL:    e.check(restURL, e.file.PropertyURL(restURL, values...)), Client: r.client,
	}
	for _, name := range r.headers {
		request.Header = append(request.Header, name, e.check(name, e.file.PropertyWith(name, values...)))
	}
	switch body := coordinates[bodyKey]; {
	case !slices.Contains([]string{"GET", "POST", "PUT", "DELETE"}, request.Method):
		return request, errors.New("the coordinate " + methodKey + " must be GET, POST, PUT or DELETE")
	case body == "" && hasBody(request.Method):
		return request, errors.New(request.Method + " needs the coordinate " + bodyKey)
	case body == "" || request.Method == "GET":
	case request.Header.Get("Content-Type") != "":
		request.Body = []byte(body)
	case coordinates[typeKey] == "":
		return request, errors.New("a body needs the coordinate " + typeKey + ", or a property Content-Type")
	default:
		request.Body, request.Header = []byte(body), append(request.Header, "Content-Type", coordinates[typeKey])
	}
	return request, e.err
}

// result is always a record: a value of another kind becomes its one field.
func (r *restClient) result(c sdk.Context, body []byte) (sdk.Found, error) {
	from, err := c.ReadRecordsIn(kit.RecordReader, body)
	if err != nil {
		return sdk.Found{}, err
	}
	defer from.Close()
	if count, err := from.Next(1); count == 0 {
		return sdk.Found{}, err
	}
	if r.path == "" {
		records, err := from.JSON()
		if err != nil {
			return sdk.Found{}, err
		}
		return sdk.JSON(records[0]), nil
	}
	fields, err := from.Select(nil, r.path)
	if err != nil || len(fields) == 0 || fields[0].Kind == sdk.FieldNull {
		return sdk.Found{}, err
	}
	field := fields[0]
	if field.Kind == sdk.FieldRecord || field.Kind == sdk.FieldMap {
		return sdk.JSON(field.Text), nil
	}
	value := []byte(field.Text)
	if isText := field.Kind >= sdk.FieldString && !field.Kind.IsNested(); isText || field.Text == "NaN" || strings.HasSuffix(field.Text, "Infinity") {
		value = hostabi.AppendJSONString(nil, field.Text)
	}
	return sdk.JSON("{" + string(hostabi.AppendJSONString(nil, field.Name)) + ":" + string(value) + "}"), nil
}
