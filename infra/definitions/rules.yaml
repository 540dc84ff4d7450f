# The events that reach the tagger. A rule has either the calls of a service, as CloudTrail
# records them when they succeed, or the states of an instance.
# doctor finds the rules by the first word of their descriptions.
- name: LaunchRule
  description: clustertag - instances and fleets are launched
  service: ec2
  calls: {always: [RunInstances, CreateFleet]}

- name: DiskRule
  description: clustertag - a disk may come to outlive its node
  when: RecordIsOn
  service: ec2
  calls: {always: [DetachVolume, ModifyInstanceAttribute, CreateReplaceRootVolumeTask]}

- name: GroupRule
  description: clustertag - a group is created
  service: autoscaling
  calls: {always: [CreateAutoScalingGroup]}

- name: GroupTagsRule
  description: clustertag - the tags of a group change
  when: FollowsTags
  service: autoscaling
  calls: {always: [CreateOrUpdateTags]}

- name: NodegroupTagsRule
  description: clustertag - the tags of an EKS resource change
  when: FollowsEKSTags
  service: eks
  calls: {always: [TagResource]}

- name: ResourceRule
  description: clustertag - a further resource of EC2 is created or attached
  when: FollowsEC2Resources
  service: ec2
  calls:
    LabelsVolumes: [CreateVolume, AttachVolume]
    LabelsSnapshots: [CreateSnapshot, CreateSnapshots, CopySnapshot]
    LabelsAddresses: [AssociateAddress]
    LabelsSecurityGroups: [CreateSecurityGroup]

- name: BalancerRule
  description: clustertag - a load balancer or target group is created
  when: LabelsBalancers
  service: elasticloadbalancing
  calls: {always: [CreateLoadBalancer, CreateTargetGroup]}

- name: StateChangeRule
  description: clustertag - an instance starts running
  when: FollowsState
  service: ec2
  states: [running]
