//go:build linux

package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
)

// figure is something measured, with a sample from each run.
type figure struct {
	name, unit string
	samples    []float64
}

func (f *figure) median() float64 {
	sorted := slices.Sorted(slices.Values(f.samples))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// figures keeps them in the order in which they were first recorded.
type figures struct{ all []*figure }

func (f *figures) find(name string) *figure {
	for _, candidate := range f.all {
		if candidate.name == name {
			return candidate
		}
	}
	return nil
}

func (f *figures) record(name string, value float64, unit string) {
	if f.find(name) == nil {
		f.all = append(f.all, &figure{name: name, unit: unit})
	}
	found := f.find(name)
	found.samples = append(found.samples, value)
}

// goal bounds a figure's median or, with over, the ratio of two medians.
type goal struct {
	figure, over   string
	atLeast, under float64
}

func (g goal) verdict(value float64) string {
	text, met := "at least "+number(g.atLeast), value >= g.atLeast
	if g.under > 0 {
		text, met = "under "+number(g.under), value < g.under
	}
	if met {
		return "goal " + text + ": met"
	}
	return "goal " + text + ": MISSED"
}

func (f *figures) print(out io.Writer, goals []goal, judge bool) {
	line := func(name string, value float64, unit, note string) {
		fmt.Fprintf(out, "  %-44s %10s %-5s %s\n", name, number(value), unit, note)
	}
	verdict := func(g goal, value float64) string {
		if !judge || g.atLeast+g.under == 0 {
			return ""
		}
		return g.verdict(value)
	}
	for _, figure := range f.all {
		note := ""
		if len(figure.samples) > 1 {
			note = fmt.Sprintf("(%s to %s) ", number(slices.Min(figure.samples)), number(slices.Max(figure.samples)))
		}
		for _, g := range goals {
			if g.figure == figure.name && g.over == "" {
				note += verdict(g, figure.median())
			}
		}
		line(figure.name, figure.median(), figure.unit, note)
	}
	for _, g := range goals {
		if ours, theirs := f.find(g.figure), f.find(g.over); ours != nil && theirs != nil {
			ratio := ours.median() / theirs.median()
			line(g.figure+" / "+g.over, ratio, "×", verdict(g, ratio))
		}
	}
}

func number(value float64) string {
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}
