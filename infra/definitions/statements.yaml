# What each role may do. docs/permissions.md gives the reason for each statement.
# A statement with "when" exists only while that condition holds, and so does each list under a condition's name.
# "keys" limits the tag keys. There, ExtraTagKeys stands for the items of that parameter.
# A statement with "deniedKeys" is a Deny of each call that has one of those keys.
- sid: ReadNodes
  roles: [tagger, member]
  actions:
    always: [autoscaling:DescribeAutoScalingGroups, ec2:DescribeFleets, ec2:DescribeInstances, ec2:DescribeTags, ec2:DescribeVolumes]
  resources: {always: ["*"]}

# One statement allows all writes, because the list of keys can be too long to stand in a policy twice.
- sid: WriteTags
  roles: [tagger, member]
  actions:
    always: [ec2:CreateTags]
    TagGroupsIsOn: [autoscaling:CreateOrUpdateTags]
    LabelsBalancers: [elasticloadbalancing:AddTags]
  resources:
    always: ["arn:${Partition}:ec2:*:${AccountId}:instance/*", "arn:${Partition}:ec2:*:${AccountId}:volume/*"]
    TagGroupsIsOn: ["arn:${Partition}:autoscaling:*:${AccountId}:autoScalingGroup:*:autoScalingGroupName/*"]
    TagFleetsIsOn: &fleets ["arn:${Partition}:ec2:*:${AccountId}:fleet/*"]
    LabelsSnapshots: &snapshots ["arn:${Partition}:ec2:*:*:snapshot/*"] # its ARN has no account
    LabelsInterfaces: &interfaces ["arn:${Partition}:ec2:*:${AccountId}:network-interface/*"]
    LabelsAddresses: &addresses ["arn:${Partition}:ec2:*:${AccountId}:elastic-ip/*"]
    LabelsSecurityGroups: &securityGroups ["arn:${Partition}:ec2:*:${AccountId}:security-group/*"]
    LabelsBalancers: &balancers
      - arn:${Partition}:elasticloadbalancing:*:${AccountId}:loadbalancer/*
      - arn:${Partition}:elasticloadbalancing:*:${AccountId}:targetgroup/*
  keys:
    always: [kubernetes.io/cluster/*]
    WritesLegacyKey: [KubernetesCluster]
    RecordIsOn: ["clustertag:written"]
    DefaultNameIsOn: [Name]
    HasExtraTagKeys: [ExtraTagKeys]

- sid: DenyLegacyKey
  roles: [tagger, member]
  when: TagGroupsIsOn
  actions: {always: [autoscaling:CreateOrUpdateTags]}
  resources: {always: ["*"]}
  deniedKeys: [KubernetesCluster]

- sid: DenyClusterTags
  roles: [tagger, member]
  when: LabelsOtherKinds
  actions:
    always: [ec2:CreateTags]
    LabelsBalancers: [elasticloadbalancing:AddTags]
  resources:
    TagFleetsIsOn: *fleets
    LabelsSnapshots: *snapshots
    LabelsInterfaces: *interfaces
    LabelsAddresses: *addresses
    LabelsSecurityGroups: *securityGroups
    LabelsBalancers: *balancers
  deniedKeys: [kubernetes.io/cluster/*, KubernetesCluster]

- sid: ReadMetadataOptions
  roles: [tagger, member]
  when: Propagates
  actions: {always: [ec2:DescribeLaunchTemplateVersions, ec2:GetInstanceMetadataDefaults]}
  resources: {always: ["*"]}

- sid: ReadNodegroups
  roles: [tagger, member]
  when: Inherits
  actions: {always: [eks:DescribeNodegroup]}
  resources: {always: ["arn:${Partition}:eks:*:${AccountId}:nodegroup/*"]}

- sid: ReadResources
  roles: [tagger, member]
  when: LabelsEC2Resources
  actions:
    LabelsSnapshots: [ec2:DescribeSnapshots]
    LabelsInterfaces: [ec2:DescribeNetworkInterfaces]
    LabelsAddresses: [ec2:DescribeAddresses]
    LabelsSecurityGroups: [ec2:DescribeSecurityGroups]
  resources: {always: ["*"]}

- sid: ReadBalancers
  roles: [tagger, member]
  when: LabelsBalancers
  actions:
    always: [elasticloadbalancing:DescribeLoadBalancers, elasticloadbalancing:DescribeTags, elasticloadbalancing:DescribeTargetGroups]
  resources: {always: ["*"]}

- sid: ReadClusters
  roles: [tagger, member]
  when: InheritsFromCluster
  actions: {always: [eks:DescribeCluster]}
  resources: {always: ["arn:${Partition}:eks:*:${AccountId}:cluster/*"]}

- sid: ReadAccountTags
  roles: [tagger]
  when: InheritsFromAccount
  actions: {always: [organizations:ListTagsForResource]}
  resources: {always: ["arn:${Partition}:organizations::*:account/*"]}

- sid: AssumeMemberRoles
  roles: [tagger]
  when: IsHub
  actions: {always: [sts:AssumeRole]}
  resources: {always: ["arn:${Partition}:iam::*:role/${RoleName}"]}
  stringEquals: {"aws:ResourceOrgID": "${OrganizationId}"}

- sid: ConsumeQueues
  roles: [tagger]
  actions:
    always: [sqs:ChangeMessageVisibility, sqs:DeleteMessage, sqs:GetQueueAttributes, sqs:GetQueueUrl, sqs:ReceiveMessage]
  resources: {always: ["${Queue.Arn}", "${PartsQueue.Arn}"]}

- sid: ForwardSweeps
  roles: [tagger]
  actions: {always: [sqs:SendMessage]}
  resources: {always: ["${PartsQueue.Arn}"]}

- sid: WriteLogs
  roles: [tagger]
  actions: {always: [logs:CreateLogStream, logs:PutLogEvents]}
  resources: {always: ["${TaggerLogs.Arn}"]}

- sid: QueueSweeps
  roles: [sweeper]
  actions: {always: [sqs:SendMessage]}
  resources: {always: ["${Queue.Arn}"]}

- sid: ListAccounts
  roles: [sweeper]
  when: ListsAccounts
  actions: {always: [organizations:ListAccounts]}
  resources: {always: ["*"]}

- sid: WriteLogs
  roles: [sweeper]
  actions: {always: [logs:CreateLogStream, logs:PutLogEvents]}
  resources: {always: ["${SweeperLogs.Arn}"]}
