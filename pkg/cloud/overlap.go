package cloud

import "golang.org/x/sync/errgroup"

// This file makes reads that do not depend on each other, a few at a time.

// atOnce keeps within the bursts that EC2, EKS and the Price List allow.
const atOnce = 10

// ReadEach returns the result of read for each key, in the order of the keys.
func ReadEach[K, V any](keys []K, read func(K) V) []V {
	results := make([]V, len(keys))
	var reads errgroup.Group
	reads.SetLimit(atOnce)
	for i, key := range keys {
		reads.Go(func() error {
			results[i] = read(key)
			return nil
		})
	}
	_ = reads.Wait() // a read's error is a part of its result
	return results
}

// ReadByKey returns the result of read for each key.
func ReadByKey[K comparable, V any](keys []K, read func(K) V) map[K]V {
	results := make(map[K]V, len(keys))
	for i, result := range ReadEach(keys, read) {
		results[keys[i]] = result
	}
	return results
}
