package nifi

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/runtime/flow/outline"
)

// weekdays are in the order of NiFi 1, which counts from 1 for Sunday. NiFi 2
// and Weir count from 0, so names are what means the same to all.
var weekdays = []string{"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"}

var weekdayItem = regexp.MustCompile(`^(\*|[1-7]|[A-Z]{3})(?:-([1-7]|[A-Z]{3}))?(?:/([1-7]))?(L|#[1-5])?$`)

func (r *reader) translateCron() {
	for g := range r.flow.All() {
		for _, c := range g.Processors {
			if c.Schedule.Cron != "" && !strings.Contains(c.Schedule.Cron, "#{") {
				c.Schedule.Cron = r.cron(c)
			} else if c.Schedule.Cron != "" && r.usesQuartz() {
				r.warn(&c.Identity, "its cron expression is a parameter, which must have no year and count weekdays from 0 for Sunday")
			}
		}
	}
}

func (r *reader) usesQuartz() bool {
	switch r.format {
	case Template, TemplateJSON, FlowXML, MiNiFiYAML:
		return true
	case MiNiFiJSON:
		return false
	}
	return r.majorVersion == "1" || r.majorVersion == "0" || r.majorVersion == "" && r.root.child("variables") != nil
}

// cron leaves what it cannot translate for validation to refuse.
func (r *reader) cron(c *outline.Component) string {
	const weekday, year = 5, 6
	fields := strings.Fields(strings.ToUpper(c.Schedule.Cron))
	isMiNiFi := r.isMiNiFi()
	switch {
	case len(fields) == weekday && isMiNiFi: // MiNiFi C++ lets the seconds go.
		return "0 " + strings.Join(fields, " ")
	case len(fields) <= weekday:
		return c.Schedule.Cron
	}
	if hasYear := len(fields) > year; r.usesQuartz() || hasYear && !isMiNiFi {
		if isMiNiFi && strings.ContainsAny(fields[weekday], "1234567") {
			r.warn(&c.Identity, "the weekdays of its cron expression are read as MiNiFi Java does, with 1 for Sunday; for MiNiFi C++, move each one day on")
		}
		items := strings.Split(fields[weekday], ",")
		for i, item := range items {
			items[i] = nameWeekdays(item)
		}
		fields[weekday] = strings.Join(items, ",")
	}
	if len(fields) == year+1 && (fields[year] == "*" || fields[year] == "?") {
		fields = fields[:year]
	}
	return strings.Join(fields, " ")
}

// nameWeekdays lists the days of a range or a step, since those end at
// Saturday in NiFi 1 and at Sunday here.
func nameWeekdays(item string) string {
	match := weekdayItem.FindStringSubmatch(item)
	if item == "L" {
		return "SAT"
	} else if match == nil || item == "*" {
		return item
	}
	first, last, step := max(weekdayIndex(match[1]), 0), weekdayIndex(match[2]), 1
	if match[1] != "*" && weekdayIndex(match[1]) < 0 || match[2] != "" && last < 0 {
		return item
	}
	if match[3] != "" {
		step, _ = strconv.Atoi(match[3])
	}
	switch {
	case match[2] == "" && match[3] == "":
		return weekdays[first] + match[4]
	case match[2] == "":
		last = len(weekdays) - 1
	case match[3] == "" && 0 < first && first < last:
		return weekdays[first] + "-" + weekdays[last]
	case last < first:
		last += len(weekdays)
	}
	var names []string
	for day := first; day <= last; day += step {
		names = append(names, weekdays[day%len(weekdays)])
	}
	return strings.Join(names, ",")
}

func weekdayIndex(text string) int {
	if number, err := strconv.Atoi(text); err == nil {
		return number - 1
	}
	return slices.Index(weekdays, text)
}
