package flow

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/expr/javatime"
	"github.com/weirflow/weir/runtime/flow/internal/cron"
)

const (
	timerDriven = "timer"
	cronDriven  = "cron"
	eventDriven = "event"
)

var strategies = choices[string]{
	{timerDriven, "timer TIMER_DRIVEN"}, {cronDriven, "cron CRON_DRIVEN"}, {eventDriven, "event EVENT_DRIVEN"},
}

func (p *part) readSchedule() {
	spec := p.spec.schedule
	strategy := timerDriven
	if spec.cron.isSet() {
		strategy = cronDriven
	}
	if !p.succeeds(func() { strategy = choose(&p.subject, spec.strategy, strategy, strategies) }) || spec.strategy.unreadable {
		return
	}
	var unused []value
	switch strategy {
	case timerDriven:
		unused = []value{spec.cron, spec.timeZone}
		p.node.Schedule.Period = setting(&p.subject, spec.period, p.defaultPeriod(), parsePeriod)
	case cronDriven:
		// NiFi keeps a cron expression where it keeps a period.
		expression := spec.period
		if spec.cron.isSet() || spec.cron.unreadable {
			expression, unused = spec.cron, []value{spec.period}
		}
		p.readCron(expression, spec.timeZone)
	case eventDriven:
		unused = []value{spec.cron, spec.timeZone}
		if setting(&p.subject, spec.period, 0, parsePeriod) != 0 {
			unused = append(unused, spec.period)
		}
		if p.info != nil && p.info.Descriptor.Generator {
			p.fail(spec.strategy.line, "no event ever triggers %s; use the strategy timer or cron", p.info.Descriptor.Type)
		}
	}
	for _, v := range unused {
		if v.isSet() {
			p.fail(v.line, "%s does not go with the strategy %s", v.key, strategy)
		}
	}
}

func parsePeriod(text string) (time.Duration, error) {
	period, err := units.ParseDuration(text)
	if err != nil && len(strings.Fields(text)) >= 5 {
		err = errors.New(quote(text) + " is not a time; a cron expression goes under the key cron")
	}
	return period, err
}

func (p *part) defaultPeriod() time.Duration {
	if p.runSchedule != nil {
		return *p.runSchedule
	} else if p.info == nil || p.info.Descriptor.Period == "" {
		return 0
	}
	period, err := units.ParseDuration(p.info.Descriptor.Period)
	if err != nil {
		p.fail(p.spec.line, "the default period of %s is wrong: %v", p.info.Descriptor.Type, err)
	}
	return period
}

func (p *part) readCron(expression, timeZone value) {
	zone := setting(&p.subject, timeZone, time.Local, javatime.LoadZone)
	parse := func(text string) (func(time.Time) time.Time, error) {
		schedule, err := cron.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s is not a cron expression: %w", quote(text), err)
		}
		p.timing = text + " " + zone.String()
		return func(after time.Time) time.Time { return schedule.Next(after.In(zone)) }, nil
	}
	read := p.succeeds(func() { p.node.Schedule.Next = setting(&p.subject, expression, nil, parse) })
	if read && p.node.Schedule.Next == nil && !expression.unreadable {
		p.fail(max(expression.line, p.spec.schedule.strategy.line), `the strategy cron needs an expression, such as cron: "0 0 * * * ?"`)
	}
}
