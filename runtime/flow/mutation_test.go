package flow_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flow"
)

var (
	word      = regexp.MustCompile(`"[^"\n]*"|[\w./]+`)
	oddValues = []string{
		"", `""`, "~", "[]", "{}", "[[a]]", "{a: b}", "&a", "&a x", "*a", "!x", "<<", "-1", "99999999999999999999", "|", "? ", "\t", "\xff", "\u2028",
		`"#{password}"`, `"#{out}"`, `"#{"`, `"${"`, `"${a}"`, `"********"`, flow.SealedPrefix + "00",
	}
)

func mutate(random *rand.Rand, source string) string {
	lines, words := strings.SplitAfter(source, "\n"), word.FindAllStringIndex(source, -1)
	line, other := random.IntN(len(lines)), random.IntN(len(lines))
	at, donor := words[random.IntN(len(words))], words[random.IntN(len(words))]
	switch random.IntN(6) {
	case 0:
		return strings.Join(slices.Delete(lines, line, line+1), "")
	case 1:
		return strings.Join(slices.Insert(lines, other, lines[line]), "")
	case 2:
		return source[:at[0]] + source[at[0]+1:]
	case 3:
		return source[:at[0]] + source[donor[0]:donor[1]] + source[at[1]:]
	}
	return source[:at[0]] + oddValues[random.IntN(len(oddValues))] + source[at[1]:]
}

func TestMutatedFlowsGiveASoundPlanOrAReason(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	samples := []string{sample(t), asJSON(t, sample(t)), contexts}
	planned := 0
	const rounds = 4000
	for i := range rounds {
		source := samples[i%len(samples)]
		for range 1 + random.IntN(3) {
			source = mutate(random, source)
		}
		if checkAnyText(t, source) {
			planned++
		}
	}
	require.Greater(t, planned, rounds/10)
}

// checkAnyText wants a reason, or a sound plan that sealing does not change.
func checkAnyText(t *testing.T, source string) (planned bool) {
	plan, problems := check(source)
	if plan == nil {
		require.True(t, problems.Invalid(), source)
		return false
	}
	requireSound(t, plan, problems, source)

	sealed, err := flow.Seal([]byte(source), catalog{}, func(where, text string) (string, error) {
		if flow.IsSealed(text) || text == flow.Masked {
			return text, nil
		}
		return encrypt(where, text)
	})
	require.NoError(t, err, source)
	if !problems.Invalid() {
		reopened, _ := flow.Check(sealed, flow.Options{Catalog: catalog{}, Resolve: decrypt})
		require.Equal(t, summary(plan), summary(reopened), source)
	}
	return true
}

// requireSound checks what the engine relies on.
func requireSound(t *testing.T, plan *flow.Plan, problems flow.Problems, source string) {
	t.Helper()
	ids := map[string]bool{}
	components := slices.Clone(plan.Services)
	for _, node := range plan.Nodes {
		components = append(components, &node.Component)
		require.True(t, node.Kind != flow.Processor || node.Type.Descriptor != nil || node.Problems.Invalid(), source)
	}
	for _, component := range components {
		require.True(t, component.ID != "" && !ids[component.ID], source)
		require.True(t, !component.Problems.Invalid() || len(problems) > 0, source)
		for _, property := range component.Properties {
			require.NotNil(t, property.Value, source)
			require.True(t, property.Service == nil || ids[property.Service.ID], source)
		}
		ids[component.ID] = true
	}
	for _, link := range plan.Links {
		require.True(t, ids[link.From.ID] && ids[link.To.ID] && !ids["link "+link.ID], source)
		require.True(t, len(link.Relationships) > 0 || link.From.Problems.Invalid(), source)
		ids["link "+link.ID] = true
	}
}
