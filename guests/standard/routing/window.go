package routing

import (
	"math"
	"strconv"
	"strings"
)

// slotsPerPeriod bounds a window's size. What passes within one slot counts
// until the last of it expires, so the rate may fall 2% short but is never over.
const slotsPerPeriod = 50

type usage struct{ count, bytes int64 }

// limit is the most that may pass in any period, which is in milliseconds.
type limit struct {
	period int64
	most   usage
}

// slot is what passed at about one time, given in Unix milliseconds.
type slot struct {
	latest int64
	usage
}

// expiry is later for a slot above the limit, which pays off its excess.
func (s slot) expiry(l limit) int64 {
	periods := max(1, float64(s.count)/float64(l.most.count), float64(s.bytes)/float64(l.most.bytes))
	return s.latest + int64(min(math.Ceil(periods*float64(l.period)), math.MaxInt64/4))
}

// window is what has passed and still counts, oldest first. It holds no
// deadlines, so a change of the limit takes effect at once.
type window struct {
	slots []slot
	used  usage
}

func parseWindow(text string, l limit, now int64) (w window) {
	for field := range strings.FieldsSeq(text) {
		var numbers [3]int64
		for i := range numbers {
			var number string
			number, field, _ = strings.Cut(field, ",")
			numbers[i], _ = strconv.ParseInt(number, 10, 64)
		}
		// A time ahead of now means that the clock was set back.
		if s := (slot{numbers[0], usage{numbers[1], numbers[2]}}); s.expiry(l) > now && s.latest <= now+l.period {
			w.slots = append(w.slots, s)
			w.used = w.used.plus(s.usage)
		}
	}
	return w
}

func (w *window) String() string {
	var text []byte
	for _, s := range w.slots {
		text = append(strconv.AppendInt(text, s.latest, 10), ',')
		text = append(strconv.AppendInt(text, s.count, 10), ',')
		text = append(strconv.AppendInt(text, s.bytes, 10), ' ')
	}
	return strings.TrimSpace(string(text))
}

// readyAt gives the time at which a cost will fit, or 0 if it does now.
// Anything fits an empty window.
func (w *window) readyAt(l limit, cost usage) (at int64) {
	left := w.used
	for _, s := range w.slots {
		if cost.count <= l.most.count-left.count && cost.bytes <= l.most.bytes-left.bytes {
			break
		}
		left = usage{left.count - s.count, left.bytes - s.bytes}
		at = max(at, s.expiry(l))
	}
	return at
}

func (w *window) add(l limit, cost usage, now int64) {
	width := max(l.period/slotsPerPeriod, 1)
	if len(w.slots) == 0 || w.slots[len(w.slots)-1].latest/width != now/width {
		w.slots = append(w.slots, slot{})
	}
	last := &w.slots[len(w.slots)-1]
	*last = slot{now, last.plus(cost)}
	w.used = w.used.plus(cost)
}

func (u usage) plus(more usage) usage { return usage{u.count + more.count, u.bytes + more.bytes} }
