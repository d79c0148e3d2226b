// Package kit holds the few helpers that the standard components share.
package kit

import (
	"errors"
	"math/rand/v2"
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

// NiFiClass gives the former type name of one of NiFi's standard processors.
func NiFiClass(name string) []string {
	return []string{"org.apache.nifi.processors.standard." + name}
}

// When is the condition that a property has one of the values.
func When(property string, values ...string) []sdk.Condition {
	return []sdk.Condition{{Property: property, Values: values}}
}

// Flag declares a boolean property.
func Flag(name string, byDefault bool, description string, formerNames ...string) sdk.Property {
	return sdk.Property{
		Name: name, FormerNames: formerNames, Description: description,
		Kind: hostabi.KindBoolean, Default: strconv.FormatBool(byDefault),
	}
}

// About puts a subject before an error's message. Nil stays nil.
func About(subject string, err error) error {
	if err == nil {
		return nil
	}
	return errors.New(subject + ": " + err.Error())
}

// Text evaluates a property against a FlowFile, and gives "" if it is unset.
// The bytes are valid until the next request to the host.
func Text(file sdk.FlowFile, property string) ([]byte, error) {
	value, err := file.PropertyBytes(property)
	switch {
	case err == nil:
		return value, nil
	case errors.Is(err, hostabi.NotFound):
		return nil, nil
	}
	return nil, About("property "+strconv.Quote(property), err)
}

// Fail logs why a FlowFile goes to failure, and sends it there.
func Fail(s sdk.Session, file sdk.FlowFile, reason string) {
	s.Error("FlowFile " + file.Attribute("uuid") + " goes to failure: " + reason)
	file.Transfer(sdk.Failure)
}

var digits [20]byte

// SetNumber sets an attribute to a number from zero. It is on the hottest path,
// where even the calls inside strconv count.
func SetNumber(file sdk.FlowFile, key string, number int64) {
	first := len(digits)
	for rest := uint64(max(number, 0)); rest > 0 || first == len(digits); rest /= 10 {
		first--
		digits[first] = '0' + byte(rest%10)
	}
	file.SetAttributeBytes(key, digits[first:])
}

// Number reads an attribute that holds a whole number from zero, without allocating.
func Number(file sdk.FlowFile, key string) (number int64, found, valid bool) {
	const maxDigits = 18
	text, found := file.AttributeBytes(key)
	for _, c := range text {
		if c < '0' || c > '9' {
			return 0, true, false
		}
		number = number*10 + int64(c-'0')
	}
	return number, found, len(text) > 0 && len(text) <= maxDigits
}

// NewUUID makes a random UUID.
func NewUUID() string {
	const hex = "0123456789abcdef"
	id := []byte("xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx")
	for i, c := range id {
		switch c {
		case 'x':
			id[i] = hex[rand.N(16)]
		case 'y':
			id[i] = hex[8+rand.N(4)]
		}
	}
	return string(id)
}

// Matching returns the texts that a regular expression matches as a whole, or
// with want false, those that it does not.
func Matching(pattern string, texts []string, want bool) ([]string, error) {
	arguments := sdk.Arguments().Text(pattern)
	for _, text := range texts {
		arguments = arguments.Text(text)
	}
	answer, err := sdk.Call("regex.match", arguments)
	var kept []string
	for i := 0; answer.More(); i++ {
		if answer.Bool() == want {
			kept = append(kept, texts[i])
		}
	}
	return kept, err
}

// EachState visits the component's state a page at a time, so that it need not
// fit in memory. The visitor may change the state.
func EachState(visit func(key, value string)) error {
	const pageSize = 500
	for from := ""; ; {
		answer, err := sdk.Call(hostabi.OpStateList, sdk.Arguments().Text(from).Int(pageSize))
		if err != nil || !answer.More() {
			return err
		}
		var page []string
		for answer.More() {
			page = append(page, answer.Text(), answer.Text())
		}
		for i := 0; i < len(page); i += 2 {
			visit(page[i], page[i+1])
		}
		from = page[len(page)-2] + "\x00"
	}
}
