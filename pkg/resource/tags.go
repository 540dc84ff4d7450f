package resource

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// This file knows tag sets, AWS's limits on them, and what they say about
// the cluster that a resource belongs to.

// Tags is the tags of one resource. Keys and values are case-sensitive.
type Tags map[string]string

// Has reports whether the key is there, with any value.
func (s Tags) Has(key string) bool {
	_, ok := s[key]
	return ok
}

// Keys returns the keys, sorted.
func (s Tags) Keys() []string {
	keys := slices.AppendSeq(make([]string, 0, len(s)), maps.Keys(s))
	slices.Sort(keys)
	return keys
}

// String returns the tags as sorted key=value pairs.
func (s Tags) String() string {
	pairs := s.Keys()
	for i, key := range pairs {
		pairs[i] = key + "=" + s[key]
	}
	return strings.Join(pairs, ", ")
}

// Fingerprint returns a text that is equal for equal sets, and for no others.
func (s Tags) Fingerprint() string {
	var text []byte
	for _, key := range s.Keys() {
		text = AppendTag(text, key, s[key])
	}
	return string(text)
}

// AppendTag appends a tag in a form that cannot be confused with another tag, or with several tags.
func AppendTag(text []byte, key, value string) []byte {
	for _, part := range []string{key, value} {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	return text
}

// TagSets keeps one copy of equal sets, to save memory.
type TagSets map[string]Tags

// Share returns the first set that it was given that equals s. Nothing may change either set afterwards.
func (sets TagSets) Share(s Tags) Tags {
	if len(s) == 0 {
		return s
	}
	key := s.Fingerprint()
	if _, has := sets[key]; !has {
		sets[key] = s
	}
	return sets[key]
}

// With sets a tag, and returns the set, which it makes if s is nil.
func (s Tags) With(key, value string) Tags {
	if s == nil {
		s = Tags{}
	}
	s[key] = value
	return s
}

const (
	maxTags  = 50
	maxKey   = 128
	maxValue = 256
)

// Room returns how many more tags the resource can hold. AWS's own keys do not count.
func (s Tags) Room() int {
	room := maxTags
	for key := range s {
		if !strings.HasPrefix(key, "aws:") {
			room--
		}
	}
	return room
}

// ValidateTag returns why AWS would refuse the tag, or nil.
func ValidateTag(key, value string) error {
	k, v := utf8.RuneCountInString(key), utf8.RuneCountInString(value)
	switch {
	case strings.TrimSpace(key) == "":
		return errors.New("the key is empty")
	case k > maxKey:
		return fmt.Errorf("the key has %d characters, and AWS allows %d", k, maxKey)
	case v > maxValue:
		return fmt.Errorf("the value has %d characters, and AWS allows %d", v, maxValue)
	case !utf8.ValidString(key) || !utf8.ValidString(value):
		return errors.New("the tag is not UTF-8")
	}
	return nil
}

// FitsMetadata reports whether EC2 accepts the key on an instance that serves
// its tags through instance metadata, where each key becomes a URL path.
func FitsMetadata(key string) bool {
	if key == "." || key == ".." || key == "_index" {
		return false
	}
	return !strings.ContainsFunc(key, func(r rune) bool {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !alphanumeric && !strings.ContainsRune("+-=.,_:@", r)
	})
}

var (
	storageKeys    = []string{"ebs.csi.aws.com/cluster", "CSIVolumeName", "kubernetes.io/created-for/*", "k8s.io/etcd/*"}
	controllerKeys = []string{
		clusterPrefix + "*", LegacyKey, "clustertag:*", "eks:*", "karpenter.sh/*", "karpenter.k8s.aws/*",
		"sigs.k8s.io/cluster-api-provider-aws/*", "alpha.eksctl.io/*", "eksctl.cluster.k8s.io/*",
		"kops.k8s.io/*", "k8s.io/role/*",
	}
)

// IsReserved reports whether the key belongs to AWS, or a controller uses it to
// decide what to terminate. Such a key is never a label.
func IsReserved(key string) bool {
	aws := len(key) >= 4 && strings.EqualFold(key[:4], "aws:")
	return aws || MatchAny(controllerKeys, key) || MatchAny(storageKeys, key)
}

// Storage reports whether the tags mark a volume of Kubernetes storage or etcd.
func (s Tags) Storage() bool { return s.HasMatch(storageKeys...) }

// GardenerRoles matches the keys by which Gardener knows its nodes.
const GardenerRoles = "kubernetes.io/role/*"

// karpenterKeys mark one of Karpenter's nodes. karpenter.sh/discovery does not, as many clusters have it on all of their resources.
var karpenterKeys = []string{"karpenter.sh/nodepool", "karpenter.sh/nodeclaim", "karpenter.sh/provisioner-name", "karpenter.sh/managed-by"}

// Karpenter reports whether the tags mark one of Karpenter's nodes.
func (s Tags) Karpenter() bool { return slices.ContainsFunc(karpenterKeys, s.Has) }

// Claims returns the tags of an instance that say which tool may terminate it: its cluster keys, and the keys of
// Karpenter and Gardener without their values. The instances of a group have few distinct sets of those.
func (s Tags) Claims() Tags {
	claims := Tags{}
	for key, value := range s {
		switch {
		case strings.HasPrefix(key, clusterPrefix):
			claims[key] = value
		case slices.Contains(karpenterKeys, key), Match(GardenerRoles, key):
			claims[key] = ""
		}
	}
	return claims
}

// Ignored reports whether the resource has opted out.
func (s Tags) Ignored() bool {
	value, ok := s["clustertag:ignore"]
	return ok && value != "false"
}

// HasMatch reports whether a key matches one of the patterns.
func (s Tags) HasMatch(patterns ...string) bool {
	for key := range s {
		if MatchAny(patterns, key) {
			return true
		}
	}
	return false
}
