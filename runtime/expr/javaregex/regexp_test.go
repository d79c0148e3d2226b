package javaregex

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func compile(t *testing.T, pattern string) *Regexp {
	t.Helper()
	re, err := Compile(pattern)
	require.NoError(t, err, pattern)
	return re
}

func TestJavaDialect(t *testing.T) {
	for _, c := range []struct{ pattern, text, marked string }{
		{`.*`, "ab", "<ab><>"},
		{`.+`, "a\r\nb\u2028c", "<a>\r\n<b>\u2028<c>"},
		{`(?s).+`, "a\nb", "<a\nb>"},
		{`(?d).+`, "a\r\n", "<a\r>\n"},
		{`$`, "a\r\n", "a<>\r\n<>"},
		{`a\z|b\Z`, "b\n", "<b>\n"},
		{`(?m)^`, "a\nb\n", "<>a\n<>b\n"},
		{`(?m)\w$`, "a\r\nb", "<a>\r\n<b>"},
		{`^a|\bb`, "aab b", "<a>ab <b>"},
		{`\w+`, "naïve", "<na>ï<ve>"},
		{`(?U)\b\w+\b`, "naïve 1", "<naïve> <1>"},
		{`(?i)é|k`, "ÉéK\u212a", "É<é><K>\u212a"},
		{`(?iu)é`, "Éé", "<É><é>"},
		{`(a(?i)b)c`, "aBc aBC", "<aBc> aBC"},
		{`[a-f&&[^bc]]+`, "abcde", "<a>bc<de>"},
		{`[^]a[0-4]]`, "]a35", "]a3<5>"},
		{`[\w-]+`, "a-b c", "<a-b> <c>"},
		{`\p{Punct}\p{Lu}\P{L}\p{IsGreek}\p{InCyrillic}\p{javaWhitespace}`, "!É1λя ", "<!É1λя >"},
		{`\Q.*\E+`, ".** .", "<.**> ."},
		{`\x41\0102\u0043\x{1F600}\uD83D\uDE00\cA\t`, "ABC😀😀\x01\t", "<ABC😀😀\x01\t>"},
		{"(?x) a \\  b # comment\n c", "a bc", "<a bc>"},
		{`\h\R\v`, "\u00a0\r\n\f", "<\u00a0\r\n\f>"},
		{`(?<=é)\d+(?!\d|%)`, "é12 é34%", "é<12> é34%"},
		{`(?i)(?<c>\w)\k<c>\1`, "aAa abb", "<aAa> abb"},
		{`a++a|(?>b*)b`, "aabb", "aabb"},
		{`\Ga`, "aaba", "<a><a>ba"},
		{`a{1001}`, strings.Repeat("a", 1002), "<" + strings.Repeat("a", 1001) + ">a"},
		{``, "é\xff", "<>é<>\xff<>"},
		{`b(?=c)`, "\xffbc", "\xff<b>c"},
		{Quote(`\E[`), `\E[`, `<\E[>`},
	} {
		marked, err := compile(t, c.pattern).ReplaceAll(nil, c.text, "<$0>", 1<<20, nil)
		require.NoError(t, err, c.pattern)
		assert.Equal(t, c.marked, string(marked), c.pattern)
	}
}

func TestWholeMatchTriesEveryAlternative(t *testing.T) {
	for pattern, expected := range map[string]bool{`a|ab`: true, `a(?=b)|a.`: true, `a`: false, `(?m)^a`: false} {
		matched, err := compile(t, pattern).MatchString("ab", nil)
		require.NoError(t, err)
		assert.Equal(t, expected, matched, pattern)
	}
}

func TestBadPatternsSayWhy(t *testing.T) {
	for pattern, message := range map[string]string{
		`(a`: "closing ) is missing", `a)`: "closes nothing (at its character 2)", `[a`: "closing ] is missing",
		`*a`: "nothing to repeat", `a{x}`: "a count such as", `a{3,2}`: "below its minimum", `[z-a]`: "ends before it starts",
		`\y`: `\y is not supported`, `a\`: "ends in a backslash", `\p{Nope}`: "Nope", `\X`: "grapheme", `\2(a)`: "no group 2",
		`(?<a>)(?<a>)`: "two groups", `(?P<a>)`: "unknown flag", `\x{110000}`: "hexadecimal",
		strings.Repeat("(", 200): "nested", strings.Repeat(`\pL`, 1000): "too many large", strings.Repeat("a", 1<<17): "longer than",
	} {
		_, err := Compile(pattern)
		assert.ErrorContains(t, err, message, "%.20s", pattern)
	}
}

func TestReplacements(t *testing.T) {
	re := compile(t, `(?<first>a)(b)?`)
	assert.Equal(t, []string{"", "first", ""}, re.GroupNames())
	result, err := re.ReplaceFirst([]byte(">"), "-aa", `$12[$2]${first}`+QuoteReplacement(`$\`), 100, nil)
	require.NoError(t, err)
	assert.Equal(t, `>-a2[]a$\a`, string(result))

	for _, bad := range []string{`$`, `$x`, `$3`, `${second}`, `${first`, `\`} {
		assert.Error(t, re.CheckReplacement(bad), bad)
	}
	_, err = re.ReplaceAll(nil, "aaa", "$0$0", 5, nil)
	assert.ErrorIs(t, err, ErrTooLarge)
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		pieces        []string
	}{{",", ",a,,b,,", []string{"", "a", "", "b"}}, {"", "ab", []string{"a", "b"}}, {",", "", []string{""}}, {",", ",,", nil}} {
		var pieces []string
		require.NoError(t, compile(t, c.pattern).Split(c.text, nil, func(piece string) bool {
			pieces = append(pieces, piece)
			return true
		}))
		assert.Equal(t, c.pieces, pieces, c.text)
	}
}

func TestBacktrackingIsBounded(t *testing.T) {
	text := strings.Repeat("a", 60) + "!"
	matched, err := compile(t, `(a+)+b`).MatchString(text, nil)
	require.NoError(t, err, "the linear engine has no bad case")
	assert.False(t, matched)

	_, err = compile(t, `(a|aa)+\1(?!!)\W`).MatchString(text, nil)
	require.ErrorIs(t, err, ErrTooCostly)
	assert.NotContains(t, err.Error(), text)

	_, err = compile(t, `(?=a)(a|ab)*\1\d`).MatchString(strings.Repeat("a", 1<<20)+"1", nil)
	assert.ErrorContains(t, err, "backtracking memory")
}

type countingPacer int

func (p *countingPacer) Checkpoint() { *p++ }

func TestLongSearchesReachCheckpoints(t *testing.T) {
	var checkpoints countingPacer
	text := strings.Repeat("ab ", 20_000) + "é12"
	match, err := compile(t, `\b(\d{1,900})`).Find(text, &checkpoints)
	require.NoError(t, err)
	assert.Equal(t, []int{len(text) - 2, len(text), len(text) - 2, len(text)}, match)
	assert.Greater(t, int(checkpoints), 5)
}

func TestEnginesAgree(t *testing.T) {
	atoms := strings.Fields(`a b é . \w \W \s ^ $ \b \B \A \z \Z [^a] (a) (a|ab) (?:b|\n) (?m) (?i) (?s) (?d) |`)
	quantifiers := []string{"", "", "", "*", "+", "?", "*?", "{2}"}
	pieces := []string{"a", "a", "b", "B", "é", " ", "\n", "\r\n", "\r"}
	random := rand.New(rand.NewPCG(1, 2))
	matches := func(re *Regexp, text string) (all [][]int) {
		require.NoError(t, re.FindAll(text, nil, func(match []int) bool {
			all = append(all, slices.Clone(match))
			return true
		}))
		return all
	}
	compared := 0
	for range 10_000 {
		var pattern, text string
		for range 1 + random.IntN(4) {
			pattern += atoms[random.IntN(len(atoms))] + quantifiers[random.IntN(len(quantifiers))]
		}
		pattern += []string{"", "", "$"}[random.IntN(3)]
		for range random.IntN(7) {
			text += pieces[random.IntN(len(pieces))]
		}
		if chosen, err := Compile(pattern); err == nil {
			backtracking := compile(t, "(?!\x00)(?:"+pattern+")")
			require.Equal(t, matches(backtracking, text), matches(chosen, text), "%s on %q", pattern, text)
			for _, where := range []placement{anywhere, whole} {
				want, wantErr := backtracking.test(where, text, nil)
				got, err := chosen.test(where, text, nil)
				require.NoError(t, errors.Join(wantErr, err))
				require.Equal(t, want, got, "%s on %q", pattern, text)
			}
			compared++
		}
	}
	assert.Greater(t, compared, 6000)
}

// account is a Caller that can refuse to wait for a long search.
type account struct {
	countingPacer
	detached, memory, peak int
	stops                  bool
}

func (a *account) Use(bytes int) { a.memory, a.peak = a.memory+bytes, max(a.peak, a.memory+bytes) }

func (a *account) Detach(search func()) {
	if a.detached++; a.stops {
		panic("stopped")
	}
	search()
}

func TestALongBacktrackingSearchIsHandedToItsCaller(t *testing.T) {
	text, caller := strings.Repeat("a", 1<<15)+"!", &account{stops: true}
	re := compile(t, `(a|aa)+\1(?!!)\W`)
	assert.PanicsWithValue(t, "stopped", func() { _, _ = re.MatchString(text, caller) })
	assert.PanicsWithValue(t, "stopped", func() { _, _ = re.Find(text, caller) })
	assert.Greater(t, caller.peak, 4*len(text))
	assert.Zero(t, caller.memory)
}

func TestASearchThatIsHandedOverFindsTheSameMatches(t *testing.T) {
	text := "x<" + strings.Repeat("é", 2000) + "x<" + strings.Repeat("é", 2000) + "<"
	matches := func(re *Regexp, caller Pacer) (all [][]int) {
		require.NoError(t, re.FindAll(text, caller, func(match []int) bool {
			all = append(all, slices.Clone(match))
			return true
		}))
		return all
	}
	const pattern = `(x)|(?=<)|é(?=é*\1)`
	hurried, caller := compile(t, pattern), &account{}
	p, err := hurried.program(nil)
	require.NoError(t, err)
	// With a deadline that has passed, every search is handed over.
	p.brief[anywhere] = p.backtracking(anywhere, -time.Second)
	want := [][]int{{0, 1, 0, 1}, {1, 1, -1, -1}, {4002, 4003, 4002, 4003}, {4003, 4003, -1, -1}, {8004, 8004, -1, -1}}
	assert.Equal(t, want, matches(compile(t, pattern), nil))
	assert.Equal(t, want, matches(hurried, caller))
	assert.Positive(t, caller.detached)
}
