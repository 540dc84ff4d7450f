package coverage

import "sync"

// memo works out the value of each key once, however many goroutines ask for it.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]func() (V, error)
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	if m.values == nil {
		m.values = map[K]func() (V, error){}
	}
	if m.values[key] == nil {
		m.values[key] = sync.OnceValues(compute)
	}
	value := m.values[key]
	m.mu.Unlock()
	return value()
}
