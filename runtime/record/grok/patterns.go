package grok

import (
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/elastic/go-grok/patterns"
)

// adaptations are replacements, as old and new text, that give the library's
// patterns the field names and the reach of NiFi's.
var adaptations = map[string][]string{
	"BASE10NUM":      {`|\.`, `|[+-]?\.`},
	"LOGLEVEL":       {"(?i)(", "(?i:", "|fatal", "|fatal|fine(?:r|st)?|config"},
	"MONTHNUM":       {"0[1-9]|1[0-2]", "1[0-2]|0?[1-9]"},
	"SECOND":         {"[0-5][0-9]|60", "60|[0-5]?[0-9]"},
	"SYSLOGBASE":     {"host.name", "logsource"},
	"SYSLOGFACILITY": {"}.%", ":facility}.%", "}>", ":priority}>"},
	"SYSLOGPROG":     {"%{PROG}", "%{PROG:program}", `\d+`, "%{POSINT:pid}"},
	"UNIXPATH":       {"]+)", "]*)"},
	"URI":            {`%{URIHOST}`, `%{URIHOST}?`, `(?:%{URIPATH}(?:\?%{URIQUERY})?)?`, "%{URIPATHPARAM}?"},
	"URIHOST":        {"%{POSINT}", "%{POSINT:port}"},
	"URIPATH":        {"]+)", "]*)"},
	"URIPATHPARAM":   {`(?:\?%{URIQUERY})?`, "%{URIPARAM}?"},
	// An address must not be cut out of a longer run of digits.
	"IPV4":               {"(?:(?:25", `\b(?:(?:25`, "){3}(?:25[0-5]|2[0-4][0-9]|[01]?[0-9][0-9]?)", `){3}(?:25[0-5]|2[0-4][0-9]|[01]?[0-9][0-9]?)\b`},
	"IPORHOST":           {"%{IP}|%{HOSTNAME}", "%{HOSTNAME}|%{IP}"},
	"DATESTAMP_EVENTLOG": {"MONTHNUM", "MONTHNUM2"},
	"COMMONAPACHELOG": {
		"source.address", "clientip", "(?:-|%{HTTPDUSER:apache.access.user.identity})", "%{HTTPDUSER:ident}",
		"(?:-|%{HTTPDUSER:user.name})", "%{HTTPDUSER:auth}", "http.request.method", "verb", "url.original", "request",
		"http.version", "httpversion", "%{DATA}", "%{DATA:rawrequest}", "http.response.status_code:int", "response",
		"http.response.body.size:long", "bytes",
	},
}

// standard has the patterns that need no definition.
var standard = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	for _, family := range []map[string]string{patterns.Java, patterns.Syslog, patterns.Httpd, patterns.Default} {
		maps.Copy(all, family)
	}
	all["HOST"], all["MONTHNUM2"], all["COMMONAPACHELOG"] = "%{HOSTNAME}", all["MONTHNUM"], all["HTTPD_COMMONLOG"]
	all["COMBINEDAPACHELOG"] = "%{COMMONAPACHELOG} %{QS:referrer} %{QS:agent}"
	all["DATE_US_MONTH_DAY_YEAR"], all["DATE_US"] = all["DATE_US"], "%{DATE_US_MONTH_DAY_YEAR}|%{DATE_US_YEAR_MONTH_DAY}"
	all["DATE_US_YEAR_MONTH_DAY"] = strings.Join([]string{"%{YEAR}", "%{MONTHNUM}", "%{MONTHDAY}"}, "[/-]")
	for name, changes := range adaptations {
		all[name] = strings.NewReplacer(changes...).Replace(all[name])
	}
	for name, pattern := range all {
		all[name] = withoutCaptures(pattern)
	}
	return all
})

// withoutCaptures makes plain groups capture nothing, since each that does slows a search.
func withoutCaptures(pattern string) string {
	var plain strings.Builder
	escaped, inClass := false, false
	for i, c := range pattern {
		plain.WriteRune(c)
		switch {
		case escaped || c == '\\':
			escaped = !escaped
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '(' && !inClass && !strings.HasPrefix(pattern[i:], "(?"):
			plain.WriteString("?:")
		}
	}
	return plain.String()
}

// parseDefinitions reads lines that each have a name, white space and a pattern.
func parseDefinitions(text string) (map[string]string, error) {
	defined := map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimLeft(strings.TrimSuffix(line, "\r"), " \t")
		if line == "" || line[0] == '#' {
			continue
		}
		end := strings.IndexAny(line, " \t")
		if end < 0 || !isPatternName(line[:end]) {
			return nil, fmt.Errorf("line %d of the patterns must be a name, a space and a regular expression", i+1)
		}
		defined[line[:end]] = strings.TrimLeft(line[end:], " \t")
	}
	return defined, nil
}

func isPatternName(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool {
		return c != '_' && (c < '0' || c > '9') && (c|' ' < 'a' || c|' ' > 'z')
	})
}
