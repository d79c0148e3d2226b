package javatime

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // an edge device or a bare container may have no zone files

	"github.com/weirflow/weir/runtime/internal/recent"
)

const maxZoneBytes = 40

// knownZone names a zone's times. Go has abbreviations, but neither long names nor the way back.
type knownZone struct {
	standard, summer, generic string
	long                      string // without " Standard Time"
	summerWord                string
	region                    string
}

var knownZones = []knownZone{
	{"UTC", "", "UTC", "Coordinated Universal Time", "", "UTC"},
	{"GMT", "", "GMT", "Greenwich Mean Time", "", "GMT"},
	{"", "BST", "BT", "British", "Summer", "Europe/London"},
	{"EST", "EDT", "ET", "Eastern", "Daylight", "America/New_York"},
	{"CST", "CDT", "CT", "Central", "Daylight", "America/Chicago"},
	{"MST", "MDT", "MT", "Mountain", "Daylight", "America/Denver"},
	{"PST", "PDT", "PT", "Pacific", "Daylight", "America/Los_Angeles"},
	{"AKST", "AKDT", "AKT", "Alaska", "Daylight", "America/Anchorage"},
	{"HST", "HDT", "HST", "Hawaii-Aleutian", "Daylight", "Pacific/Honolulu"},
	{"AST", "ADT", "AT", "Atlantic", "Daylight", "America/Halifax"},
	{"NST", "NDT", "NT", "Newfoundland", "Daylight", "America/St_Johns"},
	{"BRT", "BRST", "BRT", "Brasilia", "Summer", "America/Sao_Paulo"},
	{"WET", "WEST", "WET", "Western European", "Summer", "Europe/Lisbon"},
	{"CET", "CEST", "CET", "Central European", "Summer", "Europe/Paris"},
	{"EET", "EEST", "EET", "Eastern European", "Summer", "Europe/Bucharest"},
	{"MSK", "MSD", "MT", "Moscow", "Summer", "Europe/Moscow"},
	{"SAST", "", "SAT", "South Africa", "", "Africa/Johannesburg"},
	{"WAT", "", "WAT", "West Africa", "", "Africa/Lagos"},
	{"CAT", "", "CAT", "Central Africa Time", "", "Africa/Maputo"},
	{"EAT", "", "EAT", "East Africa Time", "", "Africa/Nairobi"},
	{"GST", "", "GT", "Gulf", "", "Asia/Dubai"},
	{"PKT", "", "PKT", "Pakistan", "", "Asia/Karachi"},
	{"IST", "", "IT", "India", "", "Asia/Kolkata"},
	{"IST", "IDT", "IT", "Israel", "Daylight", "Asia/Jerusalem"},
	{"SGT", "", "SGT", "Singapore", "", "Asia/Singapore"},
	{"HKT", "", "HKT", "Hong Kong", "", "Asia/Hong_Kong"},
	{"CST", "", "CT", "China", "", "Asia/Shanghai"},
	{"JST", "", "JT", "Japan", "", "Asia/Tokyo"},
	{"KST", "", "KT", "Korean", "", "Asia/Seoul"},
	{"AWST", "AWDT", "WT", "Australian Western", "Daylight", "Australia/Perth"},
	{"ACST", "ACDT", "CT", "Australian Central", "Daylight", "Australia/Adelaide"},
	{"AEST", "AEDT", "ET", "Australian Eastern", "Daylight", "Australia/Sydney"},
	{"NZST", "NZDT", "NZT", "New Zealand", "Daylight", "Pacific/Auckland"},
}

func (z *knownZone) longName(word string) string {
	if strings.HasSuffix(z.long, " Time") {
		return z.long
	}
	return strings.TrimSpace(z.long+" "+word) + " Time"
}

// recentZones remembers unknown names too, as nil, since parsing tries the same ones many times.
var recentZones = recent.Cache(1024, maxZoneBytes, func(id string) (*time.Location, error) { return findZone(id), nil })

// LoadZone finds a zone by its region (Europe/Berlin), its offset (+02:00, GMT+2, Z)
// or a common abbreviation (PST).
func LoadZone(id string) (*time.Location, error) {
	if zone, _ := recentZones(id); zone != nil {
		return zone, nil
	}
	return nil, fmt.Errorf("unknown time zone %.60q; write it like Europe/Berlin, UTC or +02:00", id)
}

func findZone(id string) *time.Location {
	for _, prefix := range []string{"UTC", "GMT", "UT", ""} {
		suffix, prefixed := strings.CutPrefix(id, prefix)
		if !prefixed {
			continue
		}
		seconds, rest, ok := cutOffset(suffix)
		switch {
		case id == "Z" || prefix != "" && suffix == "":
			return time.FixedZone(id, 0)
		case ok && rest == "" && prefix != "" && seconds == 0:
			return time.FixedZone(prefix, 0)
		case ok && rest == "":
			return time.FixedZone(prefix+offsetID(seconds), seconds)
		}
	}
	// Only the shape of a region reaches the zone database. "Local" is Go's, and no region.
	if id != "" && len(id) <= maxZoneBytes && 'A' <= id[0] && id[0] <= 'Z' && id != "Local" &&
		!strings.ContainsFunc(id, func(c rune) bool { return !isZoneCharacter(c) }) {
		if zone, err := time.LoadLocation(id); err == nil {
			return zone
		}
		if name, known := knownZonePrefix(id); name == id {
			zone, _ := time.LoadLocation(known.region)
			return zone
		}
	}
	return nil
}

func isZoneCharacter(c rune) bool {
	return c < 0x80 && (isLetter(byte(c)) || isDigit(byte(c))) || strings.ContainsRune("/_+-", c)
}

// cutOffset reads a sign, hours, and perhaps minutes and seconds, with or without colons.
func cutOffset(text string) (seconds int, rest string, ok bool) {
	if text == "" || text[0] != '+' && text[0] != '-' {
		return 0, text, false
	}
	digits := leadingDigits(text[1:], 2)
	hours, err := strconv.Atoi(digits)
	seconds, rest = hours*3600, text[1+len(digits):]
	for _, unit := range []int{60, 1} {
		after := strings.TrimPrefix(rest, ":")
		digits = leadingDigits(after, 2)
		count, _ := strconv.Atoi(digits)
		if len(digits) < 2 || count > 59 {
			break
		}
		seconds, rest = seconds+count*unit, after[2:]
	}
	if err != nil || seconds > 18*3600 {
		return 0, text, false
	}
	if text[0] == '-' {
		seconds = -seconds
	}
	return seconds, rest, true
}

// knownZonePrefix finds the longest zone name that text starts with.
func knownZonePrefix(text string) (name string, zone *knownZone) {
	for i := range knownZones {
		z := &knownZones[i]
		candidates := []string{z.standard, z.summer}
		if hasPrefixFold(text, z.long) {
			candidates = append(candidates, z.longName("Standard"), z.longName(z.summerWord), z.longName(""))
		}
		for _, candidate := range candidates {
			if len(candidate) > len(name) && hasPrefixFold(text, candidate) {
				name, zone = candidate, z
			}
		}
	}
	return name, zone
}

func zoneID(t time.Time) string {
	if id := t.Location().String(); id != "" && id != "Local" {
		return id
	}
	_, offset := t.Zone()
	return offsetID(offset)
}

func zoneName(t time.Time, long, generic bool) string {
	abbreviation, offset := t.Zone()
	named := abbreviation != "" && isLetter(abbreviation[0])
	if named && !long && !generic || abbreviation == "Z" || strings.Contains(abbreviation, ":") {
		return abbreviation
	}
	z := knownZoneAt(t)
	if z == nil {
		if named && !long {
			return abbreviation
		}
		return string(appendGMTOffset(nil, offset, true))
	}
	switch summer := z.summer != "" && t.IsDST(); {
	case generic && long:
		return z.longName("")
	case generic:
		return z.generic
	case summer && long:
		return z.longName(z.summerWord)
	case summer:
		return z.summer
	case long:
		return z.longName("Standard")
	default:
		return z.standard
	}
}

// knownZoneAt finds the entry for t's region, or else one with its abbreviation and offset.
func knownZoneAt(t time.Time) *knownZone {
	abbreviation, offset := t.Zone()
	for i := range knownZones {
		z := &knownZones[i]
		if z.region == t.Location().String() && z.standard != "" {
			return z
		}
		if abbreviation == "" || abbreviation != z.standard && abbreviation != z.summer {
			continue
		}
		// The region may be on summer time where t's is not.
		if region, err := LoadZone(z.region); err == nil {
			if _, own := t.In(region).Zone(); max(own-offset, offset-own) <= 3600 {
				return z
			}
		}
	}
	return nil
}
