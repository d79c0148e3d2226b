package expr

import (
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func encodingFunctions() map[string]function {
	xmlEntities := map[string]string{"quot": `"`, "amp": "&", "lt": "<", "gt": ">", "apos": "'"}
	html3Entities := map[string]string{}
	for name, character := range xml.HTMLEntity {
		if character <= "\u00ff" {
			html3Entities[name] = character
		}
	}
	empty := text("")
	return map[string]function{
		"escapeJson":    escaper(escapeJSON),
		"escapeXml":     escaper(escapeXML(escapeEntities(xmlEntities))),
		"escapeHtml3":   escaper(escapeEntities(html3Entities)),
		"escapeHtml4":   escaper(escapeEntities(xml.HTMLEntity)),
		"escapeCsv":     rewrite(escapeCSV).orElse(empty),
		"unescapeJson":  edit(unescapeJSON, 0).orElse(empty),
		"unescapeXml":   rewrite(unescapeEntities(xmlEntities)).orElse(empty),
		"unescapeHtml3": rewrite(unescapeEntities(html3Entities)).orElse(empty),
		"unescapeHtml4": rewrite(unescapeEntities(xml.HTMLEntity)).orElse(empty),
		"unescapeCsv":   rewrite(unescapeCSV).orElse(empty),
		"urlEncode":     rewrite(func(subject string) string { return formEscapes.Replace(url.QueryEscape(subject)) }),
		"urlDecode":     decoder(url.QueryUnescape),
		"base64Encode":  rewrite(func(subject string) string { return base64.StdEncoding.EncodeToString([]byte(subject)) }),
		"base64Decode":  decoder(decodeBase64),
	}
}

// formEscapes covers the two characters on which Java's URL encoder differs from Go's.
var formEscapes = strings.NewReplacer("%2A", "*", "~", "%7E")

// decoder makes text of the decoded bytes, with U+FFFD for any that are not UTF-8.
func decoder(decode func(string) (string, error)) function {
	return edit(func(_ *frame, c *call, subject string) string {
		decoded, err := decode(subject)
		if err == nil && !utf8.ValidString(decoded) {
			decoded, err = unicode.UTF8.NewDecoder().String(decoded)
		}
		c.check(err)
		return decoded
	}, 0)
}

func decodeBase64(encoded string) (string, error) {
	encoding := base64.RawStdEncoding
	if strings.Contains(encoded, "=") {
		encoding = base64.StdEncoding
	}
	decoded, err := encoding.DecodeString(encoded)
	return string(decoded), err
}

// escape appends one character in escaped form.
type escape func(dst []byte, c rune) []byte

func escaper(appendEscaped escape) function {
	return edit(func(_ *frame, c *call, subject string) string {
		escaped := make([]byte, 0, len(subject)+16)
		for _, character := range subject {
			escaped = appendEscaped(escaped, character)
			c.checkSize(len(escaped))
		}
		return string(escaped)
	}, 0).orElse(text(""))
}

const (
	jsonSpecials = "\"\\/\b\f\n\r\t"
	jsonLetters  = `"\/bfnrt`
)

func escapeJSON(dst []byte, c rune) []byte {
	if special := strings.IndexRune(jsonSpecials, c); special >= 0 {
		return append(dst, '\\', jsonLetters[special])
	}
	if ' ' <= c && c <= '~' {
		return append(dst, byte(c))
	}
	for _, unit := range utf16.AppendRune(nil, c) {
		dst = fmt.Appendf(dst, `\u%04X`, unit)
	}
	return dst
}

// unescapeJSON also reads Java's octal escapes, and drops any other backslash.
func unescapeJSON(_ *frame, c *call, subject string) string {
	var out []byte
	for {
		plain, rest, _ := strings.Cut(subject, `\`)
		if out = append(out, plain...); rest == "" {
			return string(out)
		}
		octal := rest[:min(len(rest), 3)]
		if rest[0] > '3' {
			octal = rest[:min(len(rest), 2)]
		}
		octal = octal[:len(octal)-len(strings.TrimLeft(octal, "01234567"))]
		switch special := strings.IndexByte(jsonLetters, rest[0]); {
		case special >= 0:
			out, subject = append(out, jsonSpecials[special]), rest[1:]
		case octal != "":
			code, _ := strconv.ParseUint(octal, 8, 8)
			out, subject = utf8.AppendRune(out, rune(code)), rest[len(octal):]
		case rest[0] == 'u':
			var character rune
			character, subject = c.cutCodeUnit(rest[1:])
			if next, escaped := strings.CutPrefix(subject, `\u`); escaped && utf16.IsSurrogate(character) {
				low, afterPair := c.cutCodeUnit(next)
				if pair := utf16.DecodeRune(character, low); pair != utf8.RuneError {
					character, subject = pair, afterPair
				}
			}
			out = utf8.AppendRune(out, character)
		default:
			subject = rest
		}
	}
}

func (c *call) cutCodeUnit(digits string) (unit rune, rest string) {
	code, err := strconv.ParseUint(digits[:min(len(digits), 4)], 16, 16)
	if err != nil || len(digits) < 4 {
		c.fail(`\u must be followed by four hexadecimal digits, not %.4q`, digits)
	}
	return rune(code), digits[4:]
}

func escapeEntities(entities map[string]string) escape {
	names := map[rune]string{}
	for name, character := range entities {
		names[[]rune(character)[0]] = "&" + name + ";"
	}
	return func(dst []byte, c rune) []byte {
		if c <= '>' || c > '~' {
			if name, special := names[c]; special {
				return append(dst, name...)
			}
		}
		return utf8.AppendRune(dst, c)
	}
}

// escapeXML drops the characters that XML 1.0 forbids and numbers those it discourages.
func escapeXML(others escape) escape {
	return func(dst []byte, c rune) []byte {
		switch {
		case c < ' ' && !isSpace(byte(c)), c == 0xfffe, c == 0xffff:
			return dst
		case 0x7f <= c && c <= 0x9f && c != 0x85:
			return fmt.Appendf(dst, "&#%d;", c)
		default:
			return others(dst, c)
		}
	}
}

// unescapeEntities leaves unknown entities as they are.
func unescapeEntities(entities map[string]string) func(string) string {
	const longestEntity = 16
	return func(subject string) string {
		var out strings.Builder
		for {
			plain, rest, found := strings.Cut(subject, "&")
			if out.WriteString(plain); !found {
				return out.String()
			}
			name, _, closed := strings.Cut(rest[:min(len(rest), longestEntity)], ";")
			character := entities[name]
			if digits, numbered := strings.CutPrefix(name, "#"); numbered {
				character = numberedCharacter(digits)
			}
			if closed && character != "" {
				out.WriteString(character)
				subject = rest[len(name)+1:]
			} else {
				out.WriteByte('&')
				subject = rest
			}
		}
	}
}

func numberedCharacter(digits string) string {
	base := 10
	if digits != "" && digits[0]|0x20 == 'x' {
		digits, base = digits[1:], 16
	}
	code, err := strconv.ParseUint(digits, base, 21)
	if err != nil || !utf8.ValidRune(rune(code)) {
		return ""
	}
	return string(rune(code))
}

func escapeCSV(field string) string {
	if !strings.ContainsAny(field, ",\"\r\n") {
		return field
	}
	return `"` + strings.ReplaceAll(field, `"`, `""`) + `"`
}

func unescapeCSV(field string) string {
	if len(field) < 2 || field[0] != '"' || field[len(field)-1] != '"' {
		return field
	}
	return strings.ReplaceAll(field[1:len(field)-1], `""`, `"`)
}
