package flowcase

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/flow"
)

func countTrue(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

func (c Content) ways() int {
	return countTrue(c.Text != nil, c.Base64 != nil, c.File != "", c.JSON != "", c.JSONLines != nil)
}

func (c *Content) check() error {
	if c.ways() > 1 {
		return errors.New("give only one of content, base64, file, json and jsonLines")
	}
	if c.Base64 != nil {
		if _, err := decodeBase64(*c.Base64); err != nil {
			return fmt.Errorf("base64: %w", err)
		}
	}
	return nil
}

func (e *Expected) check() error {
	e.Penalized = strings.ToLower(e.Penalized)
	if _, err := units.ParseDuration(e.Penalized); err != nil && !slices.Contains([]string{"", "true", "false"}, e.Penalized) {
		return fmt.Errorf("penalized: %q is not true, false or a time such as 30 sec", e.Penalized)
	}
	return e.Content.check()
}

func (m *Mock) check() error {
	switch {
	case m.Status != 0 && (m.Status < 200 || m.Status > 599):
		return fmt.Errorf("status: %d is not from 200 to 599", m.Status)
	case m.Error != "" && (m.Status != 0 || m.ways() > 0 || len(m.Headers) > 0):
		return errors.New("a mock with an error gives no reply; remove one of the two")
	}
	return m.Content.check()
}

// setText keeps a Mock from taking its Content's short form, where a URL is more likely meant.
func (m *Mock) setText(text string) { m.URL = text }

func (a *Answer) check() error {
	if countTrue(a.Text != nil, a.JSON != "", a.Error != "") > 1 {
		return errors.New("give only one of text, json and error")
	}
	return nil
}

var levels = []string{"trace", "debug", "info", "warn", "error"}

func (l *ExpectedLog) check() error {
	l.Level = strings.TrimSuffix(strings.ToLower(l.Level), "ing")
	if l.Level != "" && !slices.Contains(levels, l.Level) {
		return fmt.Errorf("there is no level %q%s", l.Level, flow.Advice(l.Level, levels))
	}
	return nil
}

func (d decoder) checkSuite(s *Suite) {
	switch {
	case s.Flow == "" && s.Type == "" && s.Module == "":
		d.Reject(s.Line, "say what is tested, with type, module or flow")
	case s.Flow != "" && s.Type+s.Module != "":
		d.Reject(s.Line, "a file tests either a flow, or a type or module")
	case len(s.Cases) == 0:
		d.Reject(s.Line, "the file has no cases")
	}
	d.checkSetup(s, s.Line, s.Setup)
	lines := map[string]int{}
	for _, c := range s.Cases {
		if first, taken := lines[c.Name]; strings.TrimSpace(c.Name) == "" {
			d.Reject(c.Line, "a case needs a name")
		} else if taken {
			d.Reject(c.Line, "the name %q is already used on line %d", c.Name, first)
		}
		lines[c.Name] = c.Line
		d.checkSetup(s, c.Line, c.Setup)
		d.checkCase(c)
	}
}

func (d decoder) checkSetup(s *Suite, line int, setup Setup) {
	if s.Flow != "" && len(setup.Properties)+len(setup.Settings)+len(setup.Services) > 0 {
		d.Reject(line, "a flow has its own properties, settings and services; change them with parameters, lookups or stubs")
	} else if s.Flow == "" && len(setup.Stubs) > 0 {
		d.Reject(setup.Stubs[0].Line, "stubs are for the processors of a flow")
	}
	checkPaths(d, setup.Files)
}

func (d decoder) checkCase(c Case) {
	if len(c.Steps) > 0 && !reflect.ValueOf(c.Action).IsZero() {
		d.Reject(c.Line, "a case with steps has its input and expectations in them")
	}
	unchecked := c.Action
	if unchecked.Input = nil; len(c.ExpectInvalid) > 0 && (len(c.Steps) > 0 || !reflect.ValueOf(unchecked).IsZero()) {
		d.Reject(c.Line, "with expectInvalid nothing runs, so nothing else can be expected")
	}
	checkPaths(d, c.ExpectFiles)
	for _, step := range c.Steps {
		checkPaths(d, step.Files)
		checkPaths(d, step.ExpectFiles)
	}
}

func checkPaths[T any](d decoder, files Map[T]) {
	for _, file := range files {
		if !filepath.IsLocal(file.Name) {
			d.Reject(file.Line, "%q is not a relative path inside the case's directory", file.Name)
		}
	}
}
