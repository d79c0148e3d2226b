package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
)

const (
	bulletinsKept = 5
	bulletinLife  = 5 * time.Minute
	bulletinBytes = 8 << 10
	messageBytes  = 2 << 20
)

var levelNames = [...]string{"trace", "debug", "info", "warn", "error"}

// journal is a component's log and bulletins. It outlives restarts.
type journal struct {
	clock clockwork.Clock

	mu            sync.Mutex
	logger        *slog.Logger
	budget        *logBudget // for the engine's own messages
	bulletinLevel hostabi.Level
	secrets       *strings.Replacer
	bulletins     []Bulletin
	history       *logHistory
	flow, path    string
}

func (j *journal) configure(f *Flow, plan *flow.Component, secrets *strings.Replacer) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.logger, j.budget, j.bulletinLevel, j.secrets = f.logger.With("component", plan.Path), f.tenant.logs.engine, plan.BulletinLevel, secrets
	j.history, j.flow, j.path = f.tenant.history, f.name, plan.Path
}

func (j *journal) currentLogger() *slog.Logger {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.logger
}

// tokenIn finds the token of "Bearer …" and the values in a URL's query, which a server may repeat
// on their own. Shorter ones would mask ordinary words.
var tokenIn = regexp.MustCompile(`^\w+ (\S{8,})$|[?&][^=&\s]+=([^&#\s${}]{8,})`)

func withTokens(secrets []string) []string {
	all := slices.Clone(secrets)
	for _, secret := range secrets {
		for _, found := range tokenIn.FindAllStringSubmatch(secret, -1) {
			decoded, _ := url.QueryUnescape(found[2])
			all = append(all, found[1], found[2], decoded)
		}
	}
	return all
}

// asInJavaScript turns url.QueryEscape's spelling into encodeURIComponent's.
var asInJavaScript = strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")

// newRedactor also hides secrets as a URL or a quoted string spells them. It returns nil if there is nothing to hide.
func newRedactor(secrets []string) *strings.Replacer {
	var pairs []string
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	for _, secret := range slices.SortedFunc(slices.Values(withTokens(secrets)), longestFirst) {
		if secret != "" {
			inQuery, quoted := url.QueryEscape(secret), strconv.Quote(secret)
			pairs = append(pairs, quoted[1:len(quoted)-1], flow.Masked)
			for _, spelling := range []string{inQuery, strings.ReplaceAll(inQuery, "+", "%20"), asInJavaScript.Replace(inQuery), secret} {
				pairs = append(pairs, spelling, flow.Masked)
			}
		}
	}
	if pairs == nil {
		return nil
	}
	return strings.NewReplacer(pairs...)
}

// clean hides the flow's secrets in a text, and cuts it to a length.
func (j *journal) clean(text string, limit int) string {
	j.mu.Lock()
	secrets := j.secrets
	j.mu.Unlock()
	if secrets != nil {
		text = secrets.Replace(text)
	}
	return shorten(text, limit)
}

func shorten(text string, limit int) string {
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}

func (j *journal) logf(level hostabi.Level, format string, values ...any) {
	j.mu.Lock()
	budget := j.budget
	j.mu.Unlock()
	j.write(budget, level, fmt.Sprintf(format, values...))
}

// write always leaves a bulletin, but logs only within the budget.
func (j *journal) write(budget *logBudget, level hostabi.Level, message string) {
	level = min(max(level, hostabi.LevelTrace), hostabi.LevelError)
	message = j.clean(message, messageBytes)
	j.mu.Lock()
	logger := j.logger
	bulletin := Bulletin{Time: j.clock.Now(), Level: levelNames[level], Message: shorten(message, bulletinBytes)}
	if level >= min(j.bulletinLevel, hostabi.LevelInfo) {
		j.history.add(LogEntry{bulletin, j.flow, j.path})
	}
	if level >= j.bulletinLevel {
		j.bulletins = append(j.bulletins[max(0, len(j.bulletins)+1-bulletinsKept):], bulletin)
	}
	j.mu.Unlock()
	const slogStep = slog.LevelWarn - slog.LevelInfo
	ctx, severity := context.Background(), slog.Level(level-hostabi.LevelInfo)*slogStep
	if !logger.Enabled(ctx, severity) {
		return
	}
	allowed, omitted := budget.spend(j.clock.Now(), len(message))
	if omitted > 0 {
		logger.Warn("the tenant logs more than its limit, so messages are left out", "omitted", omitted)
	}
	if allowed {
		logger.Log(ctx, severity, message)
	}
}

func (j *journal) takeBulletins() (bulletins []Bulletin) {
	j.mu.Lock()
	defer j.mu.Unlock()
	bulletins, j.bulletins = j.bulletins, nil
	return bulletins
}

func (j *journal) recent() []Bulletin {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(j.bulletins), func(b Bulletin) bool { return j.clock.Since(b.Time) > bulletinLife })
}
