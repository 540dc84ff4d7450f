package resource

import (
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
func (s Tags) Storage() bool { return s.matches(storageKeys...) }

// Karpenter reports whether the tags mark one of Karpenter's nodes. karpenter.sh/discovery
// does not, as many clusters have it on all of their resources.
func (s Tags) Karpenter() bool {
	return s.Has("karpenter.sh/nodepool") || s.Has("karpenter.sh/nodeclaim") ||
		s.Has("karpenter.sh/provisioner-name") || s.Has("karpenter.sh/managed-by")
}

// Ignored reports whether the resource has opted out.
func (s Tags) Ignored() bool {
	value, ok := s["clustertag:ignore"]
	return ok && value != "false"
}

func (s Tags) matches(patterns ...string) bool {
	for key := range s {
		if MatchAny(patterns, key) {
			return true
		}
	}
	return false
}
