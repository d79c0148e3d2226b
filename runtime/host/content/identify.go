package content

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// mediaType has the name and the extension that NiFi gives.
type mediaType struct{ name, extension string }

var (
	plainText   = mediaType{"text/plain", ".txt"}
	unknownData = mediaType{"application/octet-stream", ".bin"}
	xmlDocument = mediaType{"application/xml", ".xml"}
	htmlPage    = mediaType{"text/html", ".html"}
	yamlText    = mediaType{"text/x-yaml", ".yaml"}
	shellScript = mediaType{"application/x-sh", ".sh"}
	zipArchive  = mediaType{"application/zip", ".zip"}
	javaArchive = mediaType{"application/java-archive", ".jar"}
)

// renamed has the library's types that NiFi spells another way. NiFi tells
// those that become plain text by the filename alone.
var renamed = map[string]mediaType{
	"application/octet-stream": unknownData, "text/xml": xmlDocument, "text/x-shellscript": shellScript,

	"application/json": plainText, "application/geo+json": plainText, "application/x-ndjson": plainText, "model/gltf+json": plainText,
	"text/csv": plainText, "text/tab-separated-values": plainText, "application/vnd.cyclonedx+json": plainText,

	"application/vnd.apache.parquet":                {"application/x-parquet", ".parquet"},
	"application/vnd.debian.binary-package":         {"application/x-debian-package", ".deb"},
	"application/vnd.microsoft.portable-executable": {"application/x-dosexec", ".exe"},
	"application/vnd.rar":                           {"application/x-rar-compressed", ".rar"},
	"application/vnd.sqlite3":                       {"application/x-sqlite3", ""},
	"application/x-java-applet":                     {"application/java-vm", ".class"},
	"application/x-ole-storage":                     {"application/x-tika-msoffice", ""},
	"application/xhtml+xml":                         {"application/xhtml+xml", ".xhtml"},
	"audio/aiff":                                    {"audio/x-aiff", ".aif"},
	"audio/flac":                                    {"audio/x-flac", ".flac"},
	"audio/midi":                                    {"audio/midi", ".mid"},
	"audio/mpeg":                                    {"audio/mpeg", ".mpga"},
	"audio/wav":                                     {"audio/vnd.wave", ".wav"},
	"font/ttf":                                      {"application/x-font-ttf", ".ttf"},
	"image/x-icon":                                  {"image/vnd.microsoft.icon", ".ico"},
	"text/rtf":                                      {"application/rtf", ".rtf"},
	"text/vcard":                                    {"text/x-vcard", ".vcf"},
	"video/matroska":                                {"video/x-matroska", ".mkv"},
	"video/quicktime":                               {"video/quicktime", ".qt"},
}

// refinements has what a filename's extension adds to a type that says little.
// It never contradicts the content.
var refinements = map[string]map[string]mediaType{
	plainText.name: {
		".c": {"text/x-csrc", ".c"}, ".conf": {"text/x-config", ".config"}, ".css": {"text/css", ".css"}, ".csv": {"text/csv", ".csv"},
		".go": {"text/x-go", ".go"}, ".htm": htmlPage, ".html": htmlPage, ".ics": {"text/calendar", ".ics"}, ".ini": {"text/x-ini", ".ini"},
		".java": {"text/x-java-source", ".java"}, ".js": {"text/javascript", ".js"}, ".json": {"application/json", ".json"},
		".log": {"text/x-log", ".log"}, ".md": {"text/x-web-markdown", ".md"}, ".properties": {"text/x-java-properties", ".properties"},
		".py": {"text/x-python", ".py"}, ".sh": shellScript, ".sql": {"text/x-sql", ".sql"}, ".tsv": {"text/tab-separated-values", ".tsv"},
		".vcf": renamed["text/vcard"], ".xml": xmlDocument, ".xsd": xmlDocument, ".yaml": yamlText, ".yml": yamlText,
	},
	unknownData.name: {".lzma": {"application/x-lzma", ".lzma"}, ".sz": {"application/x-snappy-framed", ".sz"}},
	zipArchive.name: {
		".jar":  javaArchive,
		".docx": {officeXML + "wordprocessingml.document", ".docx"},
		".pptx": {officeXML + "presentationml.presentation", ".pptx"},
		".xlsx": {officeXML + "spreadsheetml.sheet", ".xlsx"},
	},
	"application/x-tika-msoffice": {
		".doc": {"application/msword", ".doc"}, ".ppt": {"application/vnd.ms-powerpoint", ".ppt"}, ".xls": {"application/vnd.ms-excel", ".xls"},
	},
}

const officeXML = "application/vnd.openxmlformats-officedocument."

// sampleBytes is as much as the library looks at.
const sampleBytes = 4096

func identify(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	file, filename := arguments.Handle(), arguments.Text()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	s, giveBack := borrow(call)
	defer giveBack()
	content := call.Content(file)
	n, _ := content.ReadAt(s.in[:sampleBytes], 0)
	found, charset := detect(s.in[:n])
	extension := strings.ToLower(path.Ext(filename))
	if n == 0 && (extension == plainText.extension || refinements[plainText.name][extension].name != "") {
		found = plainText
	}
	found = cmp.Or(refinements[found.name][extension], found)
	switch {
	case !strings.HasPrefix(found.name, "text/"):
		charset = ""
	case charset == "" || charset == "utf-8":
		charset = s.surveyText(call, content)
	case !strings.HasPrefix(charset, "windows"):
		charset = strings.ToUpper(charset)
	}
	return answer.Text(found.name).Text(found.extension).Text(charset), nil
}

func detect(sample []byte) (found mediaType, charset string) {
	switch {
	case len(sample) == 0:
		return unknownData, ""
	case bytes.HasPrefix(sample, []byte("NiFiFF3")):
		return mediaType{"application/flowfile-v3", ""}, ""
	case bytes.HasPrefix(sample, []byte("flowfile.attributes\x00")):
		return mediaType{"application/flowfile-v1", ""}, ""
	}
	detected := mimetype.Detect(sample)
	name, charset, _ := strings.Cut(detected.String(), "; charset=")
	return cmp.Or(renamed[name], mediaType{name, detected.Extension()}), charset
}

// surveyText names the character set of text that starts as UTF-8 does. NiFi
// calls ASCII by the name of a set that includes it, which only holds if no
// other character comes later.
func (s *scratch) surveyText(call host.Call, content *io.SectionReader) string {
	const western = "windows-1252"
	charset, errDecided := "ISO-8859-1", errors.New("decided")
	_ = s.eachPiece(call, content, func(piece []byte, last bool) (int, error) {
		first := slices.IndexFunc(piece, func(c byte) bool { return c >= utf8.RuneSelf })
		switch {
		case first < 0 && bytes.IndexByte(piece, '\r') >= 0:
			charset = western
		case content.Size() == 0:
			charset = "UTF-8"
		case first > 0 && !last && !utf8.FullRune(piece[first:]):
			return first, nil
		case first >= 0:
			if _, size := utf8.DecodeRune(piece[first:]); size > 1 {
				charset = "UTF-8"
			} else {
				charset = western
			}
			return 0, errDecided
		}
		return len(piece), nil
	})
	return charset
}
