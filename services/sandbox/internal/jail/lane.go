package jail

import (
	"slices"
	"sync"
	"time"
)

// A lane is a run's place among those in progress. Where there are as many lanes as cores, a
// parent keeps its cell to its lane's core: the two cells of a run take turns, and waking each
// other across cores costs more than most of their calls.
type lane struct {
	// of is zero for a run that should be free to use any core.
	number, of int
}

// crowdedFor is how long after runs last overlapped they are still given a core each.
const crowdedFor = 200 * time.Millisecond

type lanes struct {
	mutex   sync.Mutex
	busy    []bool
	crowded time.Time
}

// enter takes a free lane, and prefers the one whose core has the pair's memory in its cache.
func (l *lanes) enter(previous lane) lane {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	taken := lane{number: previous.number}
	if l.busy[taken.number] {
		taken.number = slices.Index(l.busy, false)
	}
	if slices.Contains(l.busy, true) {
		l.crowded = time.Now()
	}
	if time.Since(l.crowded) < crowdedFor {
		taken.of = len(l.busy)
	}
	l.busy[taken.number] = true
	return taken
}

func (l *lanes) leave(taken lane) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.busy[taken.number] = false
}
