package javaregex

import (
	"strings"
	"sync"
	"unicode"
)

var (
	horizontalSpace = union(setOf(" \t\u00a0\u1680\u180e\u202f\u205f\u3000"), spans("\u2000\u200a"))
	verticalSpace   = setOf("\v\f" + lineBreaks)
)

// posixClasses and blocks are in the notation of spans.
var posixClasses = map[string]string{
	"Lower": "az", "Upper": "AZ", "Alpha": "AZaz", "Digit": "09", "Alnum": "09AZaz",
	"Punct": "!/:@[`{~", "Graph": "!~", "Print": " ~", "Blank": "\t\t  ", "Space": "\t\r  ",
	"Cntrl": "\x00\x1f\x7f\x7f", "XDigit": "09AFaf",
}

// blocks holds the Unicode blocks in common use, since Go has no table of them.
var blocks = map[string]string{
	"basiclatin": "\x00\x7f", "latin1supplement": "\u0080\u00ff", "latinextendeda": "\u0100\u017f",
	"latinextendedb": "\u0180\u024f", "combiningdiacriticalmarks": "\u0300\u036f", "greek": "\u0370\u03ff",
	"cyrillic": "\u0400\u04ff", "armenian": "\u0530\u058f", "hebrew": "\u0590\u05ff", "arabic": "\u0600\u06ff",
	"devanagari": "\u0900\u097f", "thai": "\u0e00\u0e7f", "latinextendedadditional": "\u1e00\u1eff",
	"generalpunctuation": "\u2000\u206f", "currencysymbols": "\u20a0\u20cf",
	"cjksymbolsandpunctuation": "\u3000\u303f", "hiragana": "\u3040\u309f", "katakana": "\u30a0\u30ff",
	"cjkunifiedideographs": "\u4e00\u9fff", "hangulsyllables": "\uac00\ud7af",
	"halfwidthandfullwidthforms": "\uff00\uffef", "emoticons": "\U0001f600\U0001f64f",
}

var nameSeparators = strings.NewReplacer(" ", "", "_", "", "-", "")

func looseName(name string) string { return strings.ToLower(nameSeparators.Replace(name)) }

// property returns the characters of \p{name}.
func (t *translator) property(name string) runeSet {
	var set runeSet
	key, value, keyed := strings.Cut(name, "=")
	switch key = looseName(key); {
	case keyed && (key == "sc" || key == "script"):
		set = script(value)
	case keyed && (key == "blk" || key == "block"):
		set = spans(blocks[looseName(value)])
	case keyed && (key == "gc" || key == "generalcategory"):
		set = t.category(value)
	case strings.HasPrefix(name, "In"):
		set = spans(blocks[looseName(name[2:])])
	case strings.HasPrefix(name, "Is"):
		set = union(t.binaryProperty(name[2:]), t.category(name[2:]), script(name[2:]))
	case strings.HasPrefix(name, "java"):
		set = t.javaProperty(name[4:])
	case posixClasses[name] != "" && t.has(flagUnicodeClasses):
		set = t.binaryProperty(name)
	case (name == "Lower" || name == "Upper") && t.has(flagIgnoreCase):
		set = spans(posixClasses["Alpha"])
	case posixClasses[name] != "":
		set = spans(posixClasses[name])
	default:
		set = t.category(name)
	}
	if len(set) == 0 {
		t.fail("unknown or unsupported character property %.40q", name)
	}
	return set
}

func script(name string) runeSet {
	for known, table := range unicode.Scripts {
		if looseName(known) == looseName(name) {
			return tables(table)
		}
	}
	return nil
}

func (t *translator) category(name string) runeSet {
	switch name {
	case "Lu", "Ll", "Lt":
		if t.has(flagIgnoreCase) {
			name = "LC"
		}
	case "LD":
		return tables(unicode.L, unicode.Nd)
	case "ASCII":
		return spans("\x00\x7f")
	case "L1":
		return spans("\x00\u00ff")
	case "all":
		return everything
	}
	if table := unicode.Categories[name]; table != nil {
		return tables(table)
	}
	return nil
}

func alphabetic() runeSet {
	return tables(unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Other_Lowercase, unicode.Other_Uppercase)
}

var unicodeWord = sync.OnceValue(func() runeSet {
	return union(alphabetic(), tables(unicode.M, unicode.Nd, unicode.Pc, unicode.Join_Control))
})

func (t *translator) cased(own ...*unicode.RangeTable) runeSet {
	if t.has(flagIgnoreCase) {
		return tables(unicode.LC, unicode.Other_Lowercase, unicode.Other_Uppercase)
	}
	return tables(own...)
}

func (t *translator) binaryProperty(name string) runeSet {
	switch looseName(name) {
	case "alphabetic", "alpha":
		return alphabetic()
	case "letter":
		return tables(unicode.L)
	case "lowercase", "lower":
		return t.cased(unicode.Ll, unicode.Other_Lowercase)
	case "uppercase", "upper":
		return t.cased(unicode.Lu, unicode.Other_Uppercase)
	case "titlecase":
		return t.cased(unicode.Lt)
	case "digit":
		return tables(unicode.Nd)
	case "alnum":
		return union(alphabetic(), tables(unicode.Nd))
	case "hexdigit", "xdigit":
		return tables(unicode.Nd, unicode.Hex_Digit)
	case "punctuation", "punct":
		return tables(unicode.P)
	case "control", "cntrl":
		return tables(unicode.Cc)
	case "whitespace", "space":
		return tables(unicode.White_Space)
	case "blank":
		return union(tables(unicode.Zs), setOf("\t"))
	case "graph":
		return tables(unicode.Z, unicode.Cc, unicode.Cs, unicode.Cn).complement()
	case "print":
		return tables(unicode.Zl, unicode.Zp, unicode.Cc, unicode.Cs, unicode.Cn).complement()
	case "word":
		return unicodeWord()
	case "ideographic":
		return tables(unicode.Ideographic)
	case "assigned":
		return tables(unicode.Cn).complement()
	case "joincontrol":
		return tables(unicode.Join_Control)
	case "noncharactercodepoint":
		return tables(unicode.Noncharacter_Code_Point)
	}
	return nil
}

// javaProperty covers the classes named after the methods of Java's Character.
func (t *translator) javaProperty(name string) runeSet {
	switch name {
	case "LetterOrDigit":
		return t.category("LD")
	case "SpaceChar":
		return tables(unicode.Z)
	case "Whitespace":
		return union(tables(unicode.Z), spans("\t\r\x1c\x1f")).intersection(setOf("\u00a0\u2007\u202f").complement())
	case "ISOControl":
		return tables(unicode.Cc)
	case "Defined":
		return t.binaryProperty("assigned")
	}
	return t.binaryProperty(name)
}
