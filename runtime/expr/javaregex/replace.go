package javaregex

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/internal/tab"
)

var replacementQuoter = strings.NewReplacer(`\`, `\\`, `$`, `\$`)

// QuoteReplacement returns a replacement that stands for exactly text.
func QuoteReplacement(text string) string { return replacementQuoter.Replace(text) }

// ReplaceAll appends text to dst with every match replaced. In the replacement, $1 and ${name}
// stand for groups and a backslash quotes the next character. It fails with ErrTooLarge rather
// than grow dst beyond limit bytes.
func (re *Regexp) ReplaceAll(dst []byte, text, replacement string, limit int, pacer Pacer) ([]byte, error) {
	return re.replace(dst, text, replacement, math.MaxInt, limit, pacer)
}

// ReplaceFirst is ReplaceAll for the first match alone.
func (re *Regexp) ReplaceFirst(dst []byte, text, replacement string, limit int, pacer Pacer) ([]byte, error) {
	return re.replace(dst, text, replacement, 1, limit, pacer)
}

func (re *Regexp) replace(dst []byte, text, replacement string, count, limit int, pacer Pacer) ([]byte, error) {
	var failure error
	copied := 0
	budget := newBudget(text, pacer)
	result, charged := tab.For(pacer), cap(dst)
	defer result.Close()
	err := re.FindAll(text, pacer, func(match []int) bool {
		dst = append(dst, text[copied:match[0]]...)
		copied = match[1]
		if dst, failure = re.Expand(dst, replacement, text, match, limit); failure == nil {
			failure = budget.spend(len(replacement))
		}
		result.Reach(&charged, cap(dst))
		count--
		return failure == nil && count > 0
	})
	if err = errors.Join(err, failure); err != nil {
		return dst, err
	}
	if len(dst)+len(text)-copied > limit {
		return dst, ErrTooLarge
	}
	return append(dst, text[copied:]...), nil
}

// CheckReplacement reports what would be wrong with a replacement once something matched.
func (re *Regexp) CheckReplacement(replacement string) error {
	_, err := re.Expand(nil, replacement, "", slices.Repeat([]int{-1}, 2*re.groups+2), math.MaxInt)
	return err
}

// Expand appends the replacement for one match of text to dst, under the rules of ReplaceAll.
func (re *Regexp) Expand(dst []byte, replacement, text string, match []int, limit int) ([]byte, error) {
	for replacement != "" {
		var piece string
		switch special := strings.IndexAny(replacement, `\$`); {
		case special < 0:
			piece, replacement = replacement, ""
		case special > 0:
			piece, replacement = replacement[:special], replacement[special:]
		case replacement == `\`:
			return dst, errors.New("the replacement ends in a backslash")
		case replacement[0] == '\\':
			piece, replacement = replacement[1:2], replacement[2:]
		default:
			group, rest, err := re.groupReference(replacement[1:])
			if err != nil {
				return dst, err
			}
			if replacement = rest; match[2*group] >= 0 {
				piece = text[match[2*group]:match[2*group+1]]
			}
		}
		if len(dst)+len(piece) > limit {
			return dst, ErrTooLarge
		}
		dst = append(dst, piece...)
	}
	return dst, nil
}

// groupReference reads what follows a dollar sign.
func (re *Regexp) groupReference(text string) (group int, rest string, err error) {
	if braced, ok := strings.CutPrefix(text, "{"); ok {
		name, rest, closed := strings.Cut(braced, "}")
		group, known := re.names[name]
		if !known || !closed {
			return 0, "", fmt.Errorf("the replacement refers to a group named %.40q, which the pattern lacks", name)
		}
		return group, rest, nil
	}
	if text == "" || !isDigit(rune(text[0])) {
		return 0, "", errors.New(`a $ in the replacement must be followed by a group; write \$ for a dollar sign`)
	}
	group, length := GroupNumber(text, re.groups)
	if group > re.groups {
		return 0, "", fmt.Errorf("the replacement refers to group %d, but the pattern has %d", group, re.groups)
	}
	return group, text[length:], nil
}

// GroupNumber reads one digit, then as many more as still name a group.
func GroupNumber(text string, groups int) (group, length int) {
	group = int(text[0] - '0')
	for length = 1; length < len(text) && isDigit(rune(text[length])); length++ {
		longer := group*10 + int(text[length]-'0')
		if longer > groups {
			break
		}
		group = longer
	}
	return group, length
}
