package web

import (
	"cmp"
	"encoding/base64"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
)

// The bounds on a wait that a server asks for.
const (
	shortestWait = time.Second
	longestWait  = 24 * time.Hour
)

// call is one request and its reply.
type call struct {
	*invoker
	sent  sdk.Request
	reply sdk.Response
	// status is the attributes that describe the reply, as names and values.
	status []string
	// bodyAttribute and prefix are for the request's FlowFile.
	bodyAttribute, prefix string
}

// send makes the request for a FlowFile, or for none, and transfers any response.
func (v *invoker) send(file sdk.FlowFile) (*call, error) {
	e := &evaluator{file: file}
	c := &call{invoker: v, sent: v.request(e), bodyAttribute: strings.TrimSpace(e.text(bodyAttributeName)), prefix: strings.TrimSpace(e.text(headerPrefix))}
	if e.err != nil {
		return c, e.err
	}
	var made sdk.FlowFile
	if v.alwaysResponds || !v.toAttribute {
		if made = file.Child(); !v.ignoresBody {
			c.sent.Target = made
		}
	}
	started := time.Now()
	var err error
	if c.reply, err = c.sent.Send(); err == nil {
		c.describe(time.Since(started))
	}
	if made != 0 && (err != nil || !c.reply.OK() && !v.alwaysResponds) {
		made.Remove()
	} else if made != 0 {
		c.respond(made, file != 0)
	}
	return c, err
}

func (c *call) describe(duration time.Duration) {
	c.status = []string{
		statusCode, strconv.Itoa(c.reply.Status), statusMessage, c.reply.StatusText,
		requestURL, c.shown(c.sent.URL), responseURL, c.shown(c.reply.URL),
		requestDuration, strconv.FormatInt(duration.Milliseconds(), 10), transactionID, kit.NewUUID(),
	}
	if c.reply.Peer != "" {
		c.status = append(c.status, remoteDN, c.reply.Peer)
	}
	if c.reply.RetryAfter >= 0 {
		c.status = append(c.status, retryAfter, strconv.FormatInt(int64((c.reply.RetryAfter+time.Second-1)/time.Second), 10))
	}
}

// shown gives a URL as attributes and provenance may have it.
func (v *invoker) shown(url string) string { return shownURL(url, v.secretURL) }

func shownURL(url string, secret bool) string {
	origin, rest := splitURL(url)
	if secret {
		return origin
	}
	return origin + rest
}

func (c *call) setStatus(file sdk.FlowFile) {
	for i := 0; i < len(c.status); i += 2 {
		file.SetAttribute(c.status[i], c.status[i+1])
	}
}

// setHeaders joins the values of a repeated header. Names begin with a capital,
// so a server cannot set an attribute such as filename.
func (c *call) setHeaders(file sdk.FlowFile, prefix string) {
	for header := c.reply.Header; len(header) > 0; {
		name, values := header[0], []string(nil)
		for ; len(header) > 0 && header[0] == name; header = header[2:] {
			values = append(values, header[1])
		}
		file.SetAttribute(prefix+name, strings.Join(values, ", "))
	}
}

func (c *call) respond(made sdk.FlowFile, hasRequest bool) {
	c.setHeaders(made, "")
	c.setStatus(made)
	if kind := c.reply.Header.Get("Content-Type"); kind != "" && !c.ignoresBody {
		made.SetAttribute("mime.type", kind)
	} else {
		made.RemoveAttribute("mime.type") // it is the request's
	}
	if c.namesByURL && c.sent.Method == "GET" {
		_, path := splitURL(c.shown(c.sent.URL))
		path = strings.TrimSuffix(path[:strings.IndexAny(path+"?", "?#")], "/")
		if name := path[strings.LastIndexByte(path, '/')+1:]; strings.Trim(name, ".") != "" {
			made.SetAttribute("filename", name)
		}
	}
	event := "RECEIVE"
	if hasRequest {
		event = "FETCH"
	}
	made.Note(event, c.shown(c.sent.URL))
	made.Transfer(response)
}

func (v *invoker) invoke(s sdk.Session, file sdk.FlowFile) {
	if file.Attribute(transactionID) != "" {
		for _, stale := range invokeWrites { // a flow must not route on an earlier attempt
			file.RemoveAttribute(stale.Name)
		}
	}
	c, err := v.send(file)
	if err != nil {
		c.fail(s, file, err)
		return
	}
	if hasBody(c.sent.Method) {
		file.Note("SEND", v.shown(c.sent.URL))
	}
	c.route(file)
}

// poll makes a request without a FlowFile.
func (v *invoker) poll(s sdk.Session) error {
	if method := strings.ToUpper(strings.TrimSpace(s.Property(httpMethod).Text)); hasBody(method) {
		return errors.New(method + " needs FlowFiles to send, but no connection leads to this processor")
	}
	c, err := v.send(0)
	if err != nil {
		s.Yield()
		return err
	}
	if v.toAttribute {
		c.route(s.Create())
	}
	if !c.reply.OK() {
		backOff(s, c.sent.URL, c.reply)
	}
	return nil
}

func (c *call) wait() time.Duration { return waitOf(c.reply) }

func waitOf(reply sdk.Response) time.Duration {
	return min(max(reply.RetryAfter, shortestWait), longestWait)
}

func refusalOf(url string, reply sdk.Response) string {
	return originOf(url) + " answered " + strconv.Itoa(reply.Status) + " " + reply.StatusText
}

// backOff rests a source whose request was refused.
func backOff(s sdk.Session, url string, reply sdk.Response) {
	s.Warn(refusalOf(url, reply))
	if reply.RetryAfter >= 0 {
		s.YieldFor(waitOf(reply))
	} else {
		s.Yield()
	}
}

func (c *call) route(file sdk.FlowFile) {
	const tooManyRequests = 429
	if c.copiesHeaders {
		c.setHeaders(file, c.prefix)
	}
	c.setStatus(file)
	if (c.toAttribute || !c.reply.OK()) && !c.ignoresBody {
		body := c.bodyText()
		if !c.reply.OK() { // a refusal may repeat the key that was refused
			body = c.mask(body)
		}
		file.SetAttribute(cmp.Or(c.bodyAttribute, responseBody), body)
	}
	relationship := noRetry
	switch status := c.reply.Status; {
	case c.reply.OK():
		file.Transfer(original)
		return
	case status == tooManyRequests:
		relationship = c.rateLimited
	case status/100 == 5:
		relationship = retry
	}
	if c.reply.RetryAfter >= 0 {
		file.PenalizeFor(c.wait())
	} else if relationship == retry || c.penalizes {
		file.Penalize()
	}
	file.Transfer(relationship)
}

// mask also hides the password as Basic authentication spells it.
func (v *invoker) mask(text string) string {
	if v.client.Password != "" {
		text = strings.ReplaceAll(text, base64.StdEncoding.EncodeToString([]byte(v.client.User+":"+v.client.Password)), "********")
	}
	return sdk.Context{}.Mask(text)
}

// bodyText decodes the start of the body by the character set that it declares.
func (c *call) bodyText() string {
	text := string(c.reply.Body)
	if _, charset, declared := strings.Cut(strings.ToLower(c.reply.Header.Get("Content-Type")), "charset="); declared {
		charset, _, _ = strings.Cut(charset, ";")
		if charset = strings.Trim(charset, `" `); charset != "utf-8" {
			if decoded, err := sdk.Call("text.decode", sdk.Arguments().Text(charset).Text(text)); err == nil {
				text = decoded.Text()
			}
		}
	}
	return strings.ToValidUTF8(text[:min(len(text), mostAttributeBytes)], "\uFFFD")
}

func (c *call) fail(s sdk.Session, file sdk.FlowFile, err error) {
	cause, message, _ := strings.Cut(err.Error(), ": ")
	file.SetAttribute(failureCause, cause)
	file.SetAttribute(exceptionClass, exceptionFor(cause))
	file.SetAttribute(exceptionMessage, message)
	file.SetAttribute(requestURL, c.shown(c.sent.URL))
	file.SetAttribute(transactionID, kit.NewUUID())
	s.Error("FlowFile " + file.Attribute("uuid") + " goes to " + failure + ": " + err.Error())
	file.Penalize()
	file.Transfer(failure)
}

func exceptionFor(cause string) string {
	switch cause {
	case "invalid":
		return "java.lang.IllegalArgumentException"
	case "denied":
		return "java.lang.SecurityException"
	case "resolve":
		return "java.net.UnknownHostException"
	case "connect":
		return "java.net.ConnectException"
	case "tls":
		return "javax.net.ssl.SSLHandshakeException"
	case "timeout":
		return "java.net.SocketTimeoutException"
	default:
		return "java.io.IOException"
	}
}
