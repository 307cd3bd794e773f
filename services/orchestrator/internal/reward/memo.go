package reward

import (
	"crypto/sha256"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

type digest = [sha256.Size]byte

// memo does each piece of work once, among callers at the same time too, and remembers the most
// recently used results. It remembers no error.
type memo[T any] struct {
	mu      sync.Mutex
	results *simplelru.LRU[digest, func() (T, error)]
}

func newMemo[T any](size uint16) *memo[T] {
	results, _ := simplelru.NewLRU[digest, func() (T, error)](max(1, int(size)), nil) // Only a size below 1 fails.
	return &memo[T]{results: results}
}

func (m *memo[T]) get(key digest, work func() (T, error)) (T, error) {
	m.mu.Lock()
	result, known := m.results.Get(key)
	if !known {
		result = sync.OnceValues(work)
		m.results.Add(key, result)
	}
	m.mu.Unlock()

	value, err := result()
	if err != nil && !known {
		m.mu.Lock()
		m.results.Remove(key)
		m.mu.Unlock()
	}
	return value, err
}
