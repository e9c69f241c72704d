package workspace

import "sync"

// A memo keeps results between comparisons, since the same files are asked about after each step.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

func (m *memo[K, V]) get(key K) (value V, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, found = m.values[key]
	return value, found
}

func (m *memo[K, V]) set(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil || len(m.values) > 4*maxListed {
		m.values = map[K]V{}
	}
	m.values[key] = value
}
