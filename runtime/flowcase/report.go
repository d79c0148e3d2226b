package flowcase

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// Explain says why a case failed, or nothing if it passed.
func (r *Result) Explain() string {
	var lines []string
	for _, mismatch := range r.Mismatches {
		lines = append(lines, place(r.Path, mismatch.Line)+": "+mismatch.Text)
	}
	if r.Err != nil {
		lines = append(lines, r.Err.Error())
	}
	return strings.Join(lines, "\n")
}

// Logs gives the messages from a level up, a line each, up to a limit.
func (r *Result) Logs(level string) string {
	const mostShown = 50
	var lines []string
	for _, step := range r.Steps {
		for _, log := range step.Logs {
			if slices.Index(levels, log.Level) >= slices.Index(levels, level) {
				// Further lines are indented, so that a message cannot pass for another.
				message := strings.ReplaceAll(strings.TrimSpace(log.Message), "\n", "\n      ")
				lines = append(lines, fmt.Sprintf("%-5s %s: %s", strings.ToUpper(log.Level), log.Component, message))
			}
		}
	}
	if omitted := len(lines) - mostShown; omitted > 0 {
		lines = slices.Replace(lines, mostShown/2, mostShown/2+omitted, fmt.Sprintf("(%d more messages)", omitted))
	}
	return strings.Join(lines, "\n")
}

// Report gives the verdict, the reasons for it and the log from a level up.
func (r *Result) Report(level string) string {
	verdict := "ok  "
	if !r.Passed() {
		verdict = "FAIL"
	}
	report := fmt.Sprintf("%s  %s (%v)", verdict, r.Name, r.Duration.Round(time.Millisecond))
	for _, part := range []string{r.Explain(), r.Logs(level)} {
		if part != "" {
			report += "\n" + indent(indent(indent(part)))
		}
	}
	return report
}

type junitCounts struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Seconds  seconds `xml:"time,attr"`
}

type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", time.Duration(s).Seconds()), nil
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr,omitempty"`
	Seconds seconds       `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (c *junitCounts) add(result *Result) {
	c.Tests++
	c.Seconds += seconds(result.Duration)
	if result.Err != nil {
		c.Errors++
	} else if !result.Passed() {
		c.Failures++
	}
}

// WriteJUnit writes results as JUnit XML, with a test suite for each file.
func WriteJUnit(out io.Writer, results []*Result) error {
	var all struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []*junitSuite `xml:"testsuite"`
	}
	for i, result := range results {
		if i == 0 || result.Path != results[i-1].Path {
			all.Suites = append(all.Suites, &junitSuite{Name: result.Path})
		}
		entry := junitCase{
			Name: result.Name, Class: strings.TrimSuffix(result.Path, Suffix), File: result.Path, Line: result.Line,
			Seconds: seconds(result.Duration), Output: result.Logs(levels[0]),
		}
		problem := &junitProblem{Text: result.Explain()}
		if problem.Message, _, _ = strings.Cut(problem.Text, "\n"); result.Err != nil {
			entry.Error = problem
		} else if !result.Passed() {
			entry.Failure = problem
		}
		suite := all.Suites[len(all.Suites)-1]
		suite.Cases = append(suite.Cases, entry)
		suite.add(result)
		all.add(result)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, text)
	}
	return err
}
