package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/resource"
)

func (d *decoder) rule(n node) error {
	rule := Rule{Source: "the rule at " + n.place()}
	err := n.fields(map[string]func(node) error{
		"when":        func(n node) error { return d.when(&rule.When, n) },
		"cloudLabels": func(n node) error { return d.addLabels(&rule.CloudLabels, n) },
		"groupTags":   func(n node) error { return d.addGroupTags(&rule.GroupTags, n) },
	})
	d.Rules = append(d.Rules, rule)
	return err
}

func (d *decoder) adoption(n node) error {
	a := Adoption{Ownership: resource.Shared, Source: "the adopt rule at " + n.place()}
	err := n.fields(map[string]func(node) error{
		"when":      func(n node) error { return d.when(&a.When, n) },
		"cluster":   into(&a.Cluster, clusterName),
		"ownership": into(&a.Ownership, ownership),
	})
	switch {
	case err != nil:
		return err
	case a.Cluster == "":
		return n.errorf("an adopt rule needs a cluster")
	case len(a.When.Cluster) > 0:
		return n.errorf("an adopt rule cannot use when.cluster: it is for resources that name no cluster")
	case len(a.When.Namespace) > 0:
		return n.errorf("an adopt rule cannot use when.namespace: it is for nodes and their groups, which have none")
	case len(a.When.Group) == 0 && len(a.When.Tags) == 0:
		return n.errorf("an adopt rule needs when.group or when.tags, or it would adopt every instance")
	}
	d.Adopt = append(d.Adopt, a)
	return nil
}

func clusterName(n node) (string, error) {
	name, err := n.string()
	if err != nil || strings.ContainsAny(name, "*{} ") {
		return "", cmp.Or(err, n.wrongType("the name of one cluster"))
	}
	if err := resource.ValidateTag(resource.ClusterKey(name), ""); err != nil {
		return "", n.errorf("the name does not fit in a cluster key: %v", err)
	}
	return name, nil
}

func ownership(n node) (string, error) {
	_, err := n.choice(resource.Shared, resource.Owned)
	return n.Value, err
}

func (d *decoder) when(w *When, n node) error {
	return n.fields(map[string]func(node) error{
		"cluster":   into(&w.Cluster, nonEmptyPatterns),
		"role":      into(&w.Role, rolePatterns),
		"group":     into(&w.Group, nonEmptyPatterns),
		"nodegroup": into(&w.Nodegroup, nonEmptyPatterns),
		"account":   into(&w.Account, nonEmptyPatterns),
		"region":    into(&w.Region, nonEmptyPatterns),
		"namespace": into(&w.Namespace, nonEmptyPatterns),
		"tags":      into(&w.Tags, d.whenTags),
	})
}

func (d *decoder) whenTags(n node) (map[string]string, error) {
	patterns := map[string]string{}
	err := n.eachEntry(func(p pair) (err error) {
		d.whenKeys = append(d.whenKeys, p.key)
		patterns[p.key.Value], err = p.value.string()
		return err
	})
	if err == nil && len(patterns) == 0 {
		err = n.errorf("no tags are listed; remove the field to match everything")
	}
	return patterns, err
}

// nonEmptyPatterns decodes patterns whose absence means "all". An empty list could
// mean all or none, so it is refused.
func nonEmptyPatterns(n node) (Patterns, error) {
	patterns, err := texts(n, nil)
	if err == nil && len(patterns) == 0 {
		return nil, n.errorf("no patterns are listed; leave the setting out to match everything")
	}
	return patterns, err
}

func rolePatterns(n node) (Patterns, error) {
	patterns, err := nonEmptyPatterns(n)
	if err != nil {
		return nil, err
	}
	for i, p := range patterns {
		if p == "master" {
			patterns[i] = resource.RoleControlPlane
		}
		if !slices.ContainsFunc(roles, patterns[i:i+1].Match) {
			return nil, n.errorf("%.40q matches no role; the roles are control-plane (or master), node and bastion", p)
		}
	}
	return patterns, nil
}
