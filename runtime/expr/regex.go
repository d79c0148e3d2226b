package expr

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/internal/javatext"
)

type preparedRegex = prepared[*javaregex.Regexp]

var (
	regexes      = preparation[*javaregex.Regexp]{fixed: javaregex.Compile, changing: javaregex.Cached}
	patternRules = cached(compileRules)
)

func regexFunctions() map[string]function {
	return map[string]function{
		"matches":          regexTest((*javaregex.Regexp).MatchString),
		"find":             regexTest((*javaregex.Regexp).Contains),
		"replaceAll":       regexReplace((*javaregex.Regexp).ReplaceAll),
		"replaceFirst":     regexReplace((*javaregex.Regexp).ReplaceFirst),
		"replaceByPattern": {subject: kindText, parameters: takes(kindText), result: kindText, build: replaceByPattern},
	}
}

// searchWork is charged for each byte searched. A search is far slower than a copy, so this
// keeps checkpoints close together when many short ones follow each other.
const searchWork = 4

func (f *frame) beforeSearch(subject string, at *place) {
	f.nextCheckpoint -= 64 * len(subject)
	f.spend(callWork+searchWork*len(subject), at)
}

func (c *call) matches(f *frame, re *javaregex.Regexp, subject string) bool {
	f.beforeSearch(subject, &c.place)
	matched, err := re.MatchString(subject, f.scope)
	c.check(err)
	return matched
}

func regexTest(search func(*javaregex.Regexp, string, javaregex.Pacer) (bool, error)) function {
	return function{subject: kindText, parameters: takes(kindText), result: kindBoolean, whenNull: boolean(false), build: func(c *call) step {
		pattern := regexes.argument(c, 0)
		return func(f *frame, v value) value {
			re, present := pattern.get(f)
			if !present {
				return boolean(false)
			}
			f.beforeSearch(v.text, &c.place)
			found, err := search(re, v.text, f.scope)
			c.check(err)
			return boolean(found)
		}
	}}
}

type replacer func(re *javaregex.Regexp, dst []byte, text, replacement string, limit int, pacer javaregex.Pacer) ([]byte, error)

func regexReplace(replace replacer) function {
	return function{subject: kindText, parameters: takes(kindText, kindText), result: kindText, build: func(c *call) step {
		pattern := regexes.argument(c, 0)
		if replacement := &c.arguments[1]; pattern.isReady && replacement.isConstant() {
			replacement.place.check(pattern.ready.CheckReplacement(replacement.constant.text))
		}
		return func(f *frame, v value) value {
			re, replacement := pattern.required(f), c.required(f, 1).text
			f.beforeSearch(v.text, &c.place)
			result, err := replace(re, make([]byte, 0, len(v.text)+len(replacement)), v.text, replacement, MaxResultBytes, f.scope)
			if errors.Is(err, javaregex.ErrTooLarge) {
				err = errTooLarge
			}
			c.check(err)
			return text(string(result))
		}
	}}
}

type patternRule struct {
	pattern *javaregex.Regexp
	result  string
}

func compileRules(list string) (rules []patternRule, err error) {
	if len(list) > javaregex.MaxPatternBytes {
		return nil, fmt.Errorf("the rules are longer than %d bytes", javaregex.MaxPatternBytes)
	}
	for rule := range strings.SplitSeq(list, ",") {
		pattern, result, paired := strings.Cut(javatext.Trim(rule), ":")
		if !paired && pattern != "" {
			return nil, fmt.Errorf("%.40q is not a rule like pattern:result; a pattern cannot hold a comma", rule)
		}
		if javatext.IsBlank(pattern) || javatext.IsBlank(result) {
			continue
		}
		re, err := javaregex.Compile(pattern)
		if err != nil {
			return nil, err
		}
		rules = append(rules, patternRule{re, result})
	}
	return rules, nil
}

func replaceByPattern(c *call) step {
	list := patternRules.argument(c, 0)
	return func(f *frame, v value) value {
		rules, _ := list.get(f)
		for _, rule := range rules {
			if c.matches(f, rule.pattern, v.text) {
				return text(rule.result)
			}
		}
		return v
	}
}
