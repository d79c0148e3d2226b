package files

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// findOrigins tells live files from rotated ones and from strangers, by their names.
func (v *survey) findOrigins(cursors []*cursor) {
	logs := map[string]bool{}
	if v.liveName != "" {
		logs[v.liveName] = true
	}
	for _, c := range cursors {
		if v.base != "" && !v.first {
			logs[c.origin] = true // its live file may be missing for now
		}
	}
	for _, file := range v.files {
		if file.tailed {
			logs[file.name] = true
		}
	}
	patterns := v.rollingPatterns(logs)
	v.byOrigin = map[string]*logFile{}
	for _, file := range v.files {
		if v.rolling == "" {
			file.origin = numberedOrigin(file.name, logs)
		} else {
			file.origin = patternOrigin(file, patterns[path.Dir(file.name)])
		}
		switch {
		case file.origin == "" && file.tailed:
			file.origin, file.live, v.byOrigin[file.name] = file.name, true, file
		case isCompressed(file.name):
			file.origin = ""
		}
	}
}

// numberedOrigin finds app.log for names such as app.log.1 and app.log-2026-03-01.
func numberedOrigin(name string, logs map[string]bool) string {
	suffix := len(strings.TrimRight(name, "0123456789.-_"))
	for end := suffix; end < len(name)-1; end++ {
		if (name[end] == '.' || name[end] == '-') && logs[name[:end]] {
			return name[:end]
		}
	}
	return ""
}

// rolling is the Rolling Filename Pattern of one log.
type rolling struct{ origin, stem, pattern string }

// rollingPatterns groups them by directory, the longest name first as it is the most specific.
func (v *survey) rollingPatterns(logs map[string]bool) map[string][]rolling {
	if v.rolling == "" {
		return nil
	}
	patterns := map[string][]rolling{}
	for _, origin := range slices.SortedFunc(maps.Keys(logs), func(a, b string) int { return 2*(len(b)-len(a)) + strings.Compare(a, b) }) {
		stem := strings.TrimSuffix(path.Base(origin), path.Ext(origin))
		var literal []byte
		for _, c := range []byte(stem) {
			if strings.IndexByte(`*?[\`, c) >= 0 {
				literal = append(literal, '\\')
			}
			literal = append(literal, c)
		}
		patterns[path.Dir(origin)] = append(patterns[path.Dir(origin)], rolling{origin, stem, strings.ReplaceAll(v.rolling, stemVariable, string(literal))})
	}
	return patterns
}

// patternOrigin takes a tailed file for a rotated one only if its name adds a
// number to the log's, since a loose pattern matches other logs too.
func patternOrigin(file *logFile, patterns []rolling) string {
	name := path.Base(file.name)
	for _, r := range patterns {
		if file.tailed {
			added, extends := strings.CutPrefix(name, r.stem)
			if !extends || len(file.name) <= len(r.origin) || !strings.ContainsAny(added, "0123456789") || strings.IndexAny(added, ".-_") != 0 {
				continue
			}
		}
		if matched, _ := path.Match(r.pattern, name); matched {
			return r.origin
		}
	}
	return ""
}

func isCompressed(name string) bool {
	return slices.Contains([]string{".gz", ".bz2", ".xz", ".zst", ".zip", ".lz4", ".Z"}, path.Ext(name))
}
