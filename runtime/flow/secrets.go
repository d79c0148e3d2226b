package flow

import (
	"errors"
	"strconv"
	"strings"
)

const (
	// SealedPrefix starts every encrypted value in a stored flow.
	SealedPrefix = "sealed:v1:"
	// Masked stands in for a sensitive value in an export.
	Masked = "********"
)

// IsSealed reports whether a value must be opened by Options.Resolve.
func IsSealed(text string) bool { return strings.HasPrefix(text, SealedPrefix) }

// open gives the clear text of a sensitive value.
func (c *compiler) open(v value) (string, error) {
	switch {
	case v.text == Masked:
		return "", errors.New("the value was masked when the flow was exported; enter it again")
	case IsSealed(v.text):
		return c.fetch(ParameterSource{Sealed: v.text, Where: c.document.places[v.node].String()})
	}
	return v.text, nil
}

func (c *compiler) fetch(source ParameterSource) (string, error) {
	if c.options.Resolve == nil {
		return "", errors.New("the value is kept outside the flow, and cannot be read here")
	}
	return c.options.Resolve(source)
}

func (c *compiler) keepSecret(text string) {
	if text != "" && text != Masked {
		c.secrets[text] = true
	}
}

// reveal records that the subject's settings hold a secret.
func (s *subject) reveal(text string) {
	if s.keepSecret(text); text != "" {
		s.revealed = append(s.revealed, text)
	}
}

// redact masks the subject's secrets in a message written by someone else.
func (s *subject) redact(message string) string {
	var pairs []string
	for _, secret := range longestFirst(s.revealed) {
		quoted := strconv.Quote(secret)
		pairs = append(pairs, quoted[1:len(quoted)-1], Masked, secret, Masked)
	}
	return strings.NewReplacer(pairs...).Replace(message)
}
