package flow

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/internal/jdbc"
)

// checkValue checks a constant value, and gives it as the component expects it.
func (r *report) checkValue(text string, declared *hostabi.Property) (string, error) {
	if len(declared.Allowed) > 0 {
		return r.checkAllowed(text, declared)
	}
	trimmed := strings.TrimSpace(text)
	var err error
	switch declared.Kind {
	case hostabi.KindInteger:
		_, err = between[int64](math.MinInt64, math.MaxInt64)(text)
	case hostabi.KindCount:
		_, err = between[int64](0, math.MaxInt64)(text)
	case hostabi.KindPositive:
		_, err = between[int64](1, math.MaxInt64)(text)
	case hostabi.KindPort:
		_, err = between(1, math.MaxUint16)(text)
	case hostabi.KindDuration:
		_, err = units.ParseDuration(text)
	case hostabi.KindSize:
		_, err = units.ParseSize(text)
	case hostabi.KindCharset:
		err = r.checkCharset(trimmed)
	case hostabi.KindHost, hostabi.KindAddress:
		err = checkHost(trimmed)
	case hostabi.KindBrokers:
		_, err = BrokerEndpoints(trimmed)
	case hostabi.KindDatabase:
		_, err = jdbc.Parse(trimmed)
	case hostabi.KindURL:
		_, err = ParseURL(trimmed)
	case hostabi.KindBoolean:
		truth, err := parseBool(text)
		return strconv.FormatBool(truth), err
	case hostabi.KindRegex:
		if _, err := javaregex.Compile(text); err != nil {
			return "", fmt.Errorf("%s is not a regular expression: %w", quote(text), err)
		}
		return text, nil
	case hostabi.KindDirectory, hostabi.KindFile, hostabi.KindLog:
		return text, checkPath(text)
	default:
		return text, nil
	}
	return trimmed, err
}

func (r *report) checkAllowed(text string, declared *hostabi.Property) (string, error) {
	allowed := declared.Allowed
	if !r.spend(0, len(allowed)) || slices.Contains(allowed, text) {
		return text, nil
	}
	trimmed := strings.TrimSpace(text)
	if i := slices.IndexFunc(allowed, func(name string) bool { return strings.EqualFold(name, trimmed) }); i >= 0 {
		return allowed[i], nil
	}
	if nearest := r.nearest(text, allowed); nearest != "" {
		return "", errors.New(quote(text) + " is not allowed" + advice(nearest, nil))
	}
	return "", errors.New(quote(text) + " is not allowed; use " + list(allowed, "or"))
}

// describeHidden says what is wrong with a value without repeating any of it.
func describeHidden(declared *hostabi.Property) string {
	if len(declared.Allowed) > 0 {
		return "the value is not one of those allowed"
	}
	return "the value is not of the kind " + quote(string(declared.Kind))
}

var usualCharsets = []string{"UTF-8", "UTF-16", "UTF-16BE", "UTF-16LE", "US-ASCII", "ISO-8859-1", "windows-1252"}

// FindCharset looks up the value of a charset property, by its IANA name or
// else by a label that browsers know.
func FindCharset(name string) (encoding.Encoding, bool) {
	charset, err := ianaindex.IANA.Encoding(name)
	if err != nil || charset == nil {
		charset, err = htmlindex.Get(name)
	}
	return charset, err == nil
}

func (r *report) checkCharset(name string) error {
	if _, known := FindCharset(name); known {
		return nil
	}
	return errors.New(quote(name) + " is not a known character set" + advice(r.nearest(name, usualCharsets), nil))
}

// checkHost does not repeat the value, since a URL there may hold a password.
func checkHost(name string) error {
	isForeign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}
	if _, err := netip.ParseAddr(name); err != nil && (name == "" || strings.ContainsFunc(name, isForeign)) {
		return errors.New("the value must be a host name or an IP address alone, without a scheme, port or path")
	}
	return nil
}

// ResourcePath tells whether a value of hostabi.KindResource names a file rather
// than being the document, and gives the path.
func ResourcePath(value string) (path string, isPath bool) {
	path = strings.TrimSpace(value)
	if rest, isURL := strings.CutPrefix(path, "file:"); isURL {
		path = strings.TrimPrefix(rest, "//")
	}
	if path == "" || strings.ContainsAny(path, "{\r\n") || strings.HasPrefix(path, "//") || strings.HasPrefix(path, "/*") {
		return "", false
	}
	first, _, hasSpace := strings.Cut(strings.ReplaceAll(path, "\t", " "), " ")
	return path, !strings.ContainsAny(first, `[("`) && (!hasSpace || strings.ContainsAny(first, `/\`))
}

func checkPath(path string) error {
	if strings.TrimSpace(path) == "" || strings.ContainsFunc(path, unicode.IsControl) {
		return errors.New(quote(path) + ` is not a path: it is blank or holds a control character; in "…", a backslash starts one`)
	}
	return nil
}
