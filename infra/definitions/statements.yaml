# What each role may do. docs/permissions.md gives the reason for each statement.
# A statement with "when" exists only while that condition holds, and so does each list under a condition's name.
# "keys" limits the tag keys. There, ExtraTagKeys stands for the items of that parameter.
- sid: ReadNodes
  roles: [tagger, member]
  actions:
    always: [autoscaling:DescribeAutoScalingGroups, ec2:DescribeFleets, ec2:DescribeInstances, ec2:DescribeTags, ec2:DescribeVolumes]
  resources: {always: ["*"]}

- sid: TagNodes
  roles: [tagger, member]
  actions:
    always: [ec2:CreateTags]
    TagsGroups: [autoscaling:CreateOrUpdateTags]
  resources:
    always: ["arn:${Partition}:ec2:*:${AccountId}:instance/*", "arn:${Partition}:ec2:*:${AccountId}:volume/*"]
    TagsFleets: ["arn:${Partition}:ec2:*:${AccountId}:fleet/*"]
    TagsGroups: ["arn:${Partition}:autoscaling:*:${AccountId}:autoScalingGroup:*:autoScalingGroupName/*"]
  keys:
    always: [kubernetes.io/cluster/*]
    WritesLegacyKey: [KubernetesCluster]
    WritesName: [Name]
    HasExtraTagKeys: [ExtraTagKeys]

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

- sid: LabelResources
  roles: [tagger, member]
  when: LabelsEC2Resources
  actions: {always: [ec2:CreateTags]}
  resources:
    LabelsSnapshots: ["arn:${Partition}:ec2:*:*:snapshot/*"] # its ARN has no account
    LabelsInterfaces: ["arn:${Partition}:ec2:*:${AccountId}:network-interface/*"]
    LabelsAddresses: ["arn:${Partition}:ec2:*:${AccountId}:elastic-ip/*"]
    LabelsSecurityGroups: ["arn:${Partition}:ec2:*:${AccountId}:security-group/*"]
  keys: {always: [ExtraTagKeys]}

- sid: ReadBalancers
  roles: [tagger, member]
  when: LabelsBalancers
  actions:
    always: [elasticloadbalancing:DescribeLoadBalancers, elasticloadbalancing:DescribeTags, elasticloadbalancing:DescribeTargetGroups]
  resources: {always: ["*"]}

- sid: LabelBalancers
  roles: [tagger, member]
  when: LabelsBalancers
  actions: {always: [elasticloadbalancing:AddTags]}
  resources:
    always:
      - arn:${Partition}:elasticloadbalancing:*:${AccountId}:loadbalancer/*
      - arn:${Partition}:elasticloadbalancing:*:${AccountId}:targetgroup/*
  keys: {always: [ExtraTagKeys]}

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

- sid: SplitSweeps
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
