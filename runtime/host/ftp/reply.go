package ftp

import (
	"fmt"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// The reply codes of RFC 959 that are told apart.
const (
	codeNeedPassword    = 331
	codeClosing         = 421
	codeNoDataChannel   = 425
	codeAborted         = 426
	codeNotLoggedIn     = 530
	codeFileUnavailable = 550
	codeNameNotAllowed  = 553
)

type reply struct {
	code int
	text string
}

func (r reply) preliminary() bool  { return r.code/100 == 1 }
func (r reply) done() bool         { return r.code/100 == 2 }
func (r reply) intermediate() bool { return r.code/100 == 3 }

// absent reports a refusal that means "no such file". FTP has one code for
// that and for "not allowed", so only the wording can tell them apart.
func (r reply) absent() bool {
	words := strings.ToLower(r.text)
	return r.code == codeFileUnavailable && !strings.Contains(words, "permission denied") && !strings.Contains(words, "access is denied")
}

// quote makes a reply fit for a message: short, on one line, and without the
// password, which some servers repeat.
func (c *connection) quote(answer reply) string {
	text := answer.text
	if c.server.password != "" {
		text = strings.ReplaceAll(text, c.server.password, "********")
	}
	return fmt.Sprintf("%d %.200q", answer.code, text)
}

// refusal is the error for a command that the server did not carry out.
func (c *connection) refusal(verb, argument string, answer reply) error {
	code := hostabi.Failed
	switch {
	case answer.code == codeFileUnavailable || answer.code == codeNameNotAllowed:
		code = hostabi.Denied
	case answer.code == codeNoDataChannel || answer.code == codeAborted || answer.code == codeNotLoggedIn || answer.preliminary():
		code, c.spent = hostabi.Unavailable, true
	}
	if argument != "" {
		verb = fmt.Sprintf("%s %q", verb, argument)
	}
	return host.Errorf(code, "%s answered %s with %s", c.server.address(), verb, c.quote(answer))
}
