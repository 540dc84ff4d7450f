package deploy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/text"
)

// tool is how Terraform or Pulumi is told to ignore some tags of one resource. No path has
// tags_all: with that ignored, the provider plans changes to the resource's other tags, and never writes them.
type tool struct {
	intro, separator          string
	instance, group, other    string   // the headings
	volumeTags                []string // an instance's attributes for its volumes' tags
	dataDisks, groupAttribute string   // attributes that can be ignored only as a whole
	path                      func(attribute, key string) string
	block                     func(paths []string) string
}

// ownTags is the attribute for a resource's own tags, in both tools.
var ownTags = []string{"tags"}

var terraformTool = tool{
	intro:     "# Put each block into the resources of its type that belong to a cluster.\n",
	separator: "\n",
	instance:  "aws_instance", group: "aws_autoscaling_group", other: "aws_ec2_fleet, aws_ebs_volume, aws_lb, aws_security_group and the like",
	volumeTags: []string{"root_block_device[0].tags", "volume_tags"},
	dataDisks:  "ebs_block_device", groupAttribute: "tag",
	path: func(attribute, key string) string { return attribute + "[" + hcl(key) + "]" },
	block: func(paths []string) string {
		return "lifecycle {\n  ignore_changes = [\n    " + strings.Join(paths, ",\n    ") + ",\n  ]\n}\n"
	},
}

var pulumiTool = tool{
	intro:     "# Give each list to the resources of its type that belong to a cluster, as the option ignoreChanges.\n",
	separator: "---\n",
	instance:  "aws:ec2:Instance", group: "aws:autoscaling:Group", other: "aws:ec2:Fleet, aws:ebs:Volume, aws:lb:LoadBalancer, aws:ec2:SecurityGroup and the like",
	volumeTags: []string{"rootBlockDevice.tags", "volumeTags"},
	dataDisks:  "ebsBlockDevices", groupAttribute: "tags",
	path: func(attribute, key string) string {
		return attribute + `["` + strings.ReplaceAll(key, `"`, `\"`) + `"]`
	},
	block: func(paths []string) string {
		return "ignoreChanges:\n  - " + joinEach(paths, quote, "\n  - ") + "\n"
	},
}

// print returns a snippet for each type of resource that the configuration writes to.
func (t tool) print(cfg KeySelection) string {
	nodeKeys := KeySelection{withoutGroupTags(cfg.Config), cfg.LabelsOnly}.Keys()
	text := "# Nodes that a group launches, and their volumes, need nothing.\n" + t.intro +
		"# Take out a key that your code sets on that resource, or later changes to it are ignored.\n" + wildcardNotes(nodeKeys)

	instance, note := t.paths(slices.Concat(ownTags, t.volumeTags), nodeKeys), ""
	if cfg.Volumes == config.LaunchedVolumes {
		note = "# If it has " + t.dataDisks + ", add that too. It can be ignored only as a whole.\n"
	}
	if len(instance) > 0 {
		text += t.separator + "# " + t.instance + "\n" + note + t.block(instance)
	}
	if cfg.TagGroups {
		text += t.separator + "# " + t.group + "\n# Its tags can be ignored only as a whole, so your code then no longer changes any of them.\n" +
			"# To keep that, set the tags in your code and leave tagGroups off.\n" + t.block([]string{t.groupAttribute})
	}
	if other := t.paths(ownTags, labelAndRecordKeys(cfg.Config)); len(other) > 0 && (cfg.WritesTo(resource.Fleet) || len(cfg.Resources) > 0) {
		text += t.separator + "# " + t.other + "\n# Only for the kinds that tagFleets or resources turns on.\n" + t.block(other)
	}
	return text
}

// paths leaves out the patterns, as neither tool takes part of a key.
func (t tool) paths(attributes, keys []string) (paths []string) {
	for _, attribute := range attributes {
		for _, key := range keys {
			if !strings.Contains(key, "*") {
				paths = append(paths, t.path(attribute, key))
			}
		}
	}
	return paths
}

func wildcardNotes(keys []string) (notes string) {
	for _, key := range keys {
		switch {
		case !strings.Contains(key, "*"):
		case resource.IsClusterTag(key):
			notes += fmt.Sprintf("# Left out: %s. Run this again with --clusters NAME, or a root volume's cluster key shows as drift.\n", text.Safe(key))
		default:
			notes += fmt.Sprintf("# Left out: only exact keys can be ignored. Add those that %s stands for.\n", text.Safe(key))
		}
	}
	return notes
}
