package web

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/icholy/digest"
	"github.com/jonboulle/clockwork"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
)

// exchange is a request on its way, through any redirects and challenges. It
// follows them itself: http.Client would pass on a key in a header of another
// name than Authorization, and puts whole URLs in its errors.
type exchange struct {
	*request
	client
	call  host.Call
	clock clockwork.Clock
	// credentials stay out of the request, and so out of the guest's sight.
	credentials credentials
	// watch is that of the current attempt.
	watch *watch
	// challenge is the Digest challenge for the current URL, once one has come.
	challenge *digest.Challenge
	// decompress is set if the host, and not the guest, asked for gzip.
	decompress bool
}

func (e *exchange) prepare(resolver host.Resolver) (err error) {
	if err := e.checkGrants(); err != nil {
		return err
	}
	if e.credentials, err = e.call.Component().Access().Credentials(); err != nil {
		return err
	}
	if len(e.credentials) > 0 {
		e.header.Del("Accept-Encoding") // a reply is searched for them, so the host must decode it
	}
	e.body.describe(e.header)
	if e.decompress = e.header.Get("Accept-Encoding") == "" && e.header.Get("Range") == ""; e.decompress {
		e.header.Set("Accept-Encoding", "gzip")
	}
	e.header.Set("User-Agent", cmp.Or(e.header.Get("User-Agent"), "Weir"))
	if traced, ok := e.call.(host.Traced); ok && e.header.Get("Traceparent") == "" {
		if parent := traced.TraceParent(); parent != "" {
			e.header.Set("Traceparent", parent)
		}
	}
	e.client, err = clientFor(e.call.Component(), resolver, e.pool)
	return err
}

// checkGrants covers a Host header too, since one address may serve many sites.
func (e *exchange) checkGrants() error {
	network, port := e.call.Component().Access().HTTP(), flow.URLPort(e.url)
	if err := network.Check(e.url.Hostname(), port); err != nil || e.header.Get("Host") == "" {
		return err
	}
	site, err := flow.ParseURL("http://" + e.header.Get("Host"))
	if err != nil || site.String() != "http://"+site.Host {
		return errors.New("the Host header is not a host")
	}
	return network.Check(site.Hostname(), port)
}

func endpointOf(address *url.URL) string {
	return net.JoinHostPort(address.Hostname(), strconv.Itoa(flow.URLPort(address)))
}

func (e *exchange) run(ctx context.Context, answer hostabi.Fields) (hostabi.Fields, error) {
	for followed := int64(0); ; {
		whole, redirect, err := e.attempt(ctx, answer)
		switch {
		case err != nil, whole != nil:
			return whole, err
		case redirect == nil: // a challenge
		case followed == e.redirects:
			return nil, fail(causeLimit, "%s still redirects after %d redirects", endpointOf(e.url), followed)
		default:
			followed++
			if err := e.follow(redirect); err != nil {
				return nil, err
			}
		}
	}
}

type redirect struct {
	status   int
	location string
}

// attempt gives the answer, or else a redirect, or neither after a challenge.
func (e *exchange) attempt(ctx context.Context, answer hostabi.Fields) (hostabi.Fields, *redirect, error) {
	e.watch = startWatch(ctx, endpointOf(e.url), e.request)
	defer e.watch.end()
	outgoing, err := e.outgoing()
	if err != nil {
		return nil, nil, asFailure(causeInvalid, err)
	}
	reply, err := e.roundTrip(outgoing)
	if err != nil {
		return nil, nil, e.watch.explain(err)
	}
	defer reply.Body.Close()
	e.credentials.hideIn(reply)
	if e.jar != nil {
		e.jar.keep(e.url, reply.Cookies())
	}
	next := e.redirectIn(reply)
	if next == nil && !e.takeChallenge(reply) {
		answer, err = e.receive(reply, answer)
		return answer, nil, err
	}
	if reply.ContentLength > 0 && reply.ContentLength < 4<<10 {
		_, _ = io.Copy(io.Discard, &watchedReply{Reader: reply.Body, watch: e.watch}) // only so that the connection is kept
	}
	return nil, next, nil
}

func (e *exchange) outgoing() (*http.Request, error) {
	outgoing := (&http.Request{Method: e.method, URL: e.url, Host: e.header.Get("Host"), Header: e.header.Clone()}).WithContext(e.watch.ctx)
	if e.jar != nil {
		e.jar.addTo(outgoing)
	}
	if e.user != "" && !e.digest {
		outgoing.SetBasicAuth(e.user, e.password)
	} else if e.challenge != nil {
		credentials, err := digest.Digest(e.challenge, digest.Options{Method: e.method, URI: e.url.RequestURI(), Count: 1, Username: e.user, Password: e.password})
		if err != nil {
			return nil, err
		}
		outgoing.Header.Set("Authorization", credentials.String())
	}
	err := e.credentials.attachTo(outgoing)
	e.respell(outgoing.Header)
	return outgoing, err
}

// takeChallenge reports whether the request should be sent again with a digest.
func (e *exchange) takeChallenge(reply *http.Response) bool {
	if reply.StatusCode != http.StatusUnauthorized || !e.digest || e.user == "" || e.challenge != nil {
		return false
	}
	e.challenge, _ = digest.FindChallenge(reply.Header) // without one, the 401 is the answer
	return e.challenge != nil
}

func (e *exchange) redirectIn(reply *http.Response) *redirect {
	switch location := reply.Header.Get("Location"); reply.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound:
		// Browsers turn these into a GET, whose success would pass for the
		// delivery of a body that went nowhere.
		if !slices.Contains(safeMethods, e.method) {
			return nil
		}
		fallthrough
	case http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		if location != "" && e.redirects > 0 {
			return &redirect{reply.StatusCode, location}
		}
	}
	return nil
}

// harmlessHeaders are the only ones that follow a redirect to another origin.
var harmlessHeaders = []string{"Accept", "Accept-Encoding", "Accept-Language", "Content-Encoding", "Content-Type", "Date", "Range", "User-Agent"}

func (e *exchange) follow(to *redirect) error {
	from := e.url
	resolved, err := from.Parse(to.location)
	if err == nil {
		resolved.User = nil
		e.url, err = parseURL(resolved.String())
	}
	if err != nil {
		return fail(causeBroken, "%s redirects to something other than an http or https URL", endpointOf(from))
	}
	if from.Scheme == "https" && e.url.Scheme == "http" {
		return fail(causeTLS, "%s redirects to %s without encryption", endpointOf(from), endpointOf(e.url))
	}
	if !isSameSite(from, e.url) {
		e.user, e.password = "", ""
		maps.DeleteFunc(e.header, func(name string, _ []string) bool { return !slices.Contains(harmlessHeaders, name) })
	}
	if e.challenge = nil; to.status == http.StatusSeeOther && e.method != http.MethodHead {
		e.method, e.body = http.MethodGet, body{}
		e.header.Del("Content-Type")
		e.header.Del("Content-Encoding")
	}
	if err := e.checkGrants(); err != nil {
		return fail(causeDenied, "%s redirects, and %v", endpointOf(from), err)
	}
	return nil
}

// isSameSite allows the usual step from port 80 to 443.
func isSameSite(from, to *url.URL) bool {
	return endpointOf(from) == endpointOf(to) || from.Hostname() == to.Hostname() && from.Port() == "" && to.Port() == ""
}
