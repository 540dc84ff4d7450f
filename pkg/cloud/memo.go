package cloud

import "sync"

// Memo works out the value of each key once, however many goroutines ask for it. The zero value is ready for use.
type Memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]func() (V, error)
}

// Get returns what compute returned when the key was first asked for.
func (m *Memo[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	if m.values[key] == nil {
		if m.values == nil {
			m.values = map[K]func() (V, error){}
		}
		m.values[key] = sync.OnceValues(compute)
	}
	value := m.values[key]
	m.mu.Unlock()
	return value()
}
