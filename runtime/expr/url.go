package expr

import (
	"net/url"
	"strings"
)

// URL evaluates a template so that what its expressions give stays text: it
// cannot end the host, add a path segment or start a query parameter. An
// expression that begins the URL, or ends with urlEncode(), is left as it is.
func (t *Template) URL(scope Scope) (result string, err error) {
	defer catch(&err)
	f := newFrame(scope)
	defer f.release()
	var built []byte
	for i := range t.parts {
		p := &t.parts[i]
		built = append(built, p.prefix...)
		text := f.textOf(p.expression.get(f))
		if before := string(built); strings.TrimSpace(before) != "" {
			after := t.suffix + "?"
			if i+1 < len(t.parts) {
				after = t.parts[i+1].prefix
			}
			text = p.escape(before, text, after)
		}
		p.expression.place.checkSize(len(built) + len(text))
		built = append(built, text...)
	}
	return string(built) + t.suffix, nil
}

func (p *part) escape(before, text, after string) string {
	_, afterScheme, _ := strings.Cut(before, "://")
	inQuery := strings.ContainsAny(before, "?#")
	// Servers take these for steps up the path even when they are encoded.
	if !inQuery && (text == "." || text == "..") {
		p.expression.place.fail("%q cannot be put in the path of a URL", text)
	}
	// Without its id, /users/${id} would be a request about every user.
	if !inQuery && text == "" && strings.HasSuffix(before, "/") && strings.IndexAny(after, "/?#") == 0 {
		p.expression.place.fail("the expression gives nothing, which would leave a part of the URL's path empty")
	}
	if strings.HasSuffix(strings.Join(strings.Fields(p.source), ""), ":urlEncode()}") {
		return text
	}
	inHost := !inQuery && !strings.Contains(afterScheme, "/")
	if inHost && strings.ContainsAny(text, "/?#") {
		p.expression.place.fail("the expression stands in the URL's host but gives a path or a query, which it can do only at the start of the URL or with URL value encoding off")
	}
	text = strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
	if inHost {
		text = strings.ReplaceAll(text, "%3A", ":") // a host may come with its port
	}
	return text
}
