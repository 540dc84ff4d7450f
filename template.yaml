# The generated parts come from infra/definitions.
AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: clustertag - adds the cluster and cost tags that Kubernetes nodes are missing

Parameters:
  # SAM drops a parameter that a template lacks. This one has no default, so that parameters
  # which give the configuration in any other way fail, and do not deploy functions without it.
  ConfigDigest:
    Type: String
    AllowedPattern: "[0-9a-f]{64}"
    ConstraintDescription: must name the configuration in the layer. Run "clustertag init", as docs/upgrading.md says
    Description: The digest of the configuration in the layer. "clustertag init" fills it in.

  # Settings. One that is empty is left to the configuration file.
  DryRun:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Log what would be written, and write nothing. False does not override dryRun in the file.
  Volumes:
    Type: String
    Default: ""
    AllowedValues: ["", root, launched]
    Description: Which volumes to tag. By default the root volume.
  LegacyTag:
    Type: String
    Default: ""
    AllowedValues: ["", inherit, always, never]
    Description: Where to write KubernetesCluster. By default where the parent has it.
  Clusters:
    Type: String
    Default: ""
    Description: Write only to the clusters that match these comma-separated patterns.
  ExcludeAccounts:
    Type: String
    Default: ""
    Description: Comma-separated ids of accounts to leave alone.
  DefaultName:
    Type: String
    Default: ""
    AllowedValues: ["", "true", "false"]
    Description: Add a default Name tag where there is none.
  CloudLabels:
    Type: String
    Default: ""
    Description: Labels (AWS tags of your own) for every node, as key=value CSV. Their keys must be in ExtraTagKeys.
  MasterCloudLabels:
    Type: String
    Default: ""
    Description: Labels for the control plane, as key=value CSV.
  NodeCloudLabels:
    Type: String
    Default: ""
    Description: Labels for workers, as key=value CSV.
  BastionCloudLabels:
    Type: String
    Default: ""
    Description: Labels for bastions, as key=value CSV.
  Inherit:
    Type: String
    Default: ""
    Description: Patterns of keys to copy from node groups and groups. Grants eks:DescribeNodegroup.
  Overwrite:
    Type: String
    Default: ""
    Description: Patterns of label keys whose value may be replaced.
  TagGroups:
    Type: String
    Default: ""
    AllowedValues: ["", "true", "false"]
    Description: Also tag Auto Scaling groups. Grants autoscaling:CreateOrUpdateTags.
  TagFleets:
    Type: String
    Default: ""
    AllowedValues: ["", "true", "false"]
    Description: Also put labels on EC2 fleets. Grants ec2:CreateTags on them.
  GroupTags:
    Type: String
    Default: ""
    Description: Tags for groups only, as key=value CSV.
  Propagate:
    Type: String
    Default: ""
    Description: Patterns of keys to write on groups with PropagateAtLaunch. Grants reading launch templates.
  Resources:
    Type: String
    Default: ""
    Description: Comma-separated kinds to label besides nodes, such as snapshots. Grants reading and labelling each.
  ExternalManagedTags:
    Type: String
    Default: ""
    Description: Comma-separated keys that the AWS Load Balancer Controller has been told to leave alone.
  InheritFrom:
    Type: String
    Default: ""
    Description: Take values from the tags of the EKS cluster, the account, or both (cluster,account). Grants reading those.

  # Permissions.
  ExtraTagKeys:
    Type: CommaDelimitedList
    Default: ""
    Description: Further keys that the role may write, from "clustertag keys --format parameter".
  PermissionsBoundary:
    Type: String
    Default: ""
    Description: The ARN of a permissions boundary for the roles.

  # The organization.
  OrganizationId:
    Type: String
    Default: ""
    AllowedPattern: "(o-[a-z0-9]{10,32})?"
    Description: Serve this organization through a central bus. Every account, this one too, then needs infra/member.yaml.
  RoleName:
    Type: String
    Default: clustertag-member
    AllowedPattern: '[\w+=,.@-]{1,64}'
    Description: The role to assume in the organization's other accounts.

  # Triggers.
  StateChangeTrigger:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Also act when an instance starts running. This needs no trail.
  DelaySeconds:
    Type: Number
    Default: 90
    MinValue: 0
    MaxValue: 900
    Description: How long an event waits. A group's tags can reach an instance a minute late.
  MaxConcurrency:
    Type: Number
    Default: 2
    MinValue: 2
    MaxValue: 1000
    Description: How many batches of events are worked on at once.
  SweepConcurrency:
    Type: Number
    Default: 4
    MinValue: 2
    MaxValue: 1000
    Description: How many regions are swept at once.
  SweepSchedule:
    Type: String
    Default: ""
    AllowedPattern: '((rate|cron)\(.+\))?'
    Description: When to sweep, such as rate(1 day). Empty means never.
  SweepRegions:
    Type: String
    Default: ""
    Description: Comma-separated regions to sweep. By default this one.
  SweepAccounts:
    Type: String
    Default: ""
    Description: Comma-separated accounts to sweep. By default the organization's, or else this one.

  # Monitoring.
  LogRetentionDays:
    Type: Number
    Default: 90
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]
    Description: How long logs are kept, and so how far back "clustertag undo" reaches.
  AlarmTopicArn:
    Type: String
    Default: ""
    Description: The ARN of an SNS topic for the alarms.

Conditions:
  IsDryRun: !Equals [!Ref DryRun, "true"]
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundary, ""]]
  HasAlarmTopic: !Not [!Equals [!Ref AlarmTopicArn, ""]]
  # Generated by "make generate": conditions hub
  WritesLegacyKey: !Not [!Equals [!Ref LegacyTag, "never"]]
  WritesName: !Equals [!Ref DefaultName, "true"]
  HasExtraTagKeys: !Not [!Equals [!Join [",", !Ref ExtraTagKeys], ""]]
  TagsGroups: !Equals [!Ref TagGroups, "true"]
  TagsFleets: !Equals [!Ref TagFleets, "true"]
  Propagates: !Not [!Equals [!Ref Propagate, ""]]
  Inherits: !Not [!Equals [!Ref Inherit, ""]]
  Overwrites: !Not [!Equals [!Ref Overwrite, ""]]
  FollowsState: !Equals [!Ref StateChangeTrigger, "true"]
  LabelsVolumes: !Not [!Equals [!Join ["", !Split [persistent-volumes, !Ref Resources]], !Ref Resources]]
  LabelsSnapshots: !Not [!Equals [!Join ["", !Split [snapshots, !Ref Resources]], !Ref Resources]]
  LabelsBalancers: !Not [!Equals [!Join ["", !Split [load-balancers, !Ref Resources]], !Ref Resources]]
  LabelsInterfaces: !Not [!Equals [!Join ["", !Split [network-interfaces, !Ref Resources]], !Ref Resources]]
  LabelsAddresses: !Not [!Equals [!Join ["", !Split [addresses, !Ref Resources]], !Ref Resources]]
  LabelsSecurityGroups: !Not [!Equals [!Join ["", !Split [security-groups, !Ref Resources]], !Ref Resources]]
  InheritsFromCluster: !Not [!Equals [!Join ["", !Split [cluster, !Ref InheritFrom]], !Ref InheritFrom]]
  InheritsFromAccount: !Not [!Equals [!Join ["", !Split [account, !Ref InheritFrom]], !Ref InheritFrom]]
  IsHub: !Not [!Equals [!Ref OrganizationId, ""]]
  Sweeps: !Not [!Equals [!Ref SweepSchedule, ""]]
  HasNoSweepAccounts: !Equals [!Ref SweepAccounts, ""]
  ListsAccounts: !And [!Condition IsHub, !Condition HasNoSweepAccounts]
  FollowsTags: !Or [!Condition Inherits, !Condition Overwrites]
  FollowsEKSTags: !Or [!Condition Inherits, !Condition InheritsFromCluster]
  FollowsEC2Resources: !Or [!Condition LabelsVolumes, !Condition LabelsSnapshots, !Condition LabelsAddresses, !Condition LabelsSecurityGroups]
  LabelsEC2Resources: !Or [!Condition LabelsSnapshots, !Condition LabelsInterfaces, !Condition LabelsAddresses, !Condition LabelsSecurityGroups]
  LabelsOtherKinds: !Or [!Condition TagsFleets, !Condition LabelsSnapshots, !Condition LabelsInterfaces, !Condition LabelsAddresses, !Condition LabelsSecurityGroups, !Condition LabelsBalancers]
  # End of the generated part.

Globals:
  Function:
    Runtime: provided.al2023
    Architectures: [arm64]
    Handler: bootstrap
    Timeout: 120
    Layers: [!Ref ConfigLayer]
    Environment:
      Variables:
        CLUSTERTAG_CONFIG: !Sub /opt/${ConfigDigest}.pack
        CLUSTERTAG_DRY_RUN: !If [IsDryRun, "true", ""]
        CLUSTERTAG_VOLUMES: !Ref Volumes
        CLUSTERTAG_LEGACY_TAG: !Ref LegacyTag
        CLUSTERTAG_CLUSTERS: !Ref Clusters
        CLUSTERTAG_EXCLUDE_ACCOUNTS: !Ref ExcludeAccounts
        CLUSTERTAG_DEFAULT_NAME: !Ref DefaultName
        CLUSTERTAG_CLOUD_LABELS: !Ref CloudLabels
        CLUSTERTAG_MASTER_CLOUD_LABELS: !Ref MasterCloudLabels
        CLUSTERTAG_NODE_CLOUD_LABELS: !Ref NodeCloudLabels
        CLUSTERTAG_BASTION_CLOUD_LABELS: !Ref BastionCloudLabels
        CLUSTERTAG_INHERIT: !Ref Inherit
        CLUSTERTAG_OVERWRITE: !Ref Overwrite
        CLUSTERTAG_TAG_GROUPS: !Ref TagGroups
        CLUSTERTAG_TAG_FLEETS: !Ref TagFleets
        CLUSTERTAG_GROUP_TAGS: !Ref GroupTags
        CLUSTERTAG_PROPAGATE: !Ref Propagate
        CLUSTERTAG_RESOURCES: !Ref Resources
        CLUSTERTAG_EXTERNAL_MANAGED_TAGS: !Ref ExternalManagedTags
        CLUSTERTAG_INHERIT_FROM: !Ref InheritFrom
        CLUSTERTAG_ROLE_NAME: !If [IsHub, !Ref RoleName, ""]

Resources:
  ConfigLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      LayerName: !Sub ${AWS::StackName}-config
      Description: The configuration of clustertag
      ContentUri: layer
      RetentionPolicy: Delete

  # The tagger and the worker.

  TaggerFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      FunctionName: !Sub ${AWS::StackName}-tagger
      CodeUri: .
      MemorySize: 256
      Role: !GetAtt TaggerRole.Arn
      LoggingConfig:
        LogGroup: !Ref TaggerLogs
        LogFormat: JSON
        ApplicationLogLevel: INFO # a higher level drops the metrics, and the lines that undo reads
        SystemLogLevel: WARN
      Environment:
        Variables:
          CLUSTERTAG_PARTS_QUEUE_URL: !Ref PartsQueue
      Events:
        Events:
          Type: SQS
          Properties:
            Queue: !GetAtt Queue.Arn
            BatchSize: 100
            MaximumBatchingWindowInSeconds: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref MaxConcurrency}

  # The tagger's code again, for sweeps: one region in each invocation.
  WorkerFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      FunctionName: !Sub ${AWS::StackName}-worker
      CodeUri: .
      MemorySize: 1024
      Timeout: 900
      Role: !GetAtt TaggerRole.Arn
      LoggingConfig:
        LogGroup: !Ref TaggerLogs
        LogFormat: JSON
        ApplicationLogLevel: INFO
        SystemLogLevel: WARN
      Events:
        Sweeps:
          Type: SQS
          Properties:
            Queue: !GetAtt PartsQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref SweepConcurrency}

  TaggerLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-tagger
      RetentionInDays: !Ref LogRetentionDays

  # docs/permissions.md gives the reason for each statement.
  TaggerRole:
    Type: AWS::IAM::Role
    Properties:
      Path: /clustertag/tagger/
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: tagger
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              # Generated by "make generate": statements tagger
              - Sid: ReadNodes
                Effect: Allow
                Action:
                  - "autoscaling:DescribeAutoScalingGroups"
                  - "ec2:DescribeFleets"
                  - "ec2:DescribeInstances"
                  - "ec2:DescribeTags"
                  - "ec2:DescribeVolumes"
                Resource: "*"
              - Sid: WriteTags
                Effect: Allow
                Action:
                  - "ec2:CreateTags"
                  - !If [LabelsBalancers, "elasticloadbalancing:AddTags", !Ref AWS::NoValue]
                  - !If [TagsGroups, "autoscaling:CreateOrUpdateTags", !Ref AWS::NoValue]
                Resource:
                  - !Sub "arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:instance/*"
                  - !Sub "arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:volume/*"
                  - !If [LabelsAddresses, !Sub "arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:elastic-ip/*", !Ref AWS::NoValue]
                  - !If [LabelsBalancers, !Sub "arn:${AWS::Partition}:elasticloadbalancing:*:${AWS::AccountId}:loadbalancer/*", !Ref AWS::NoValue]
                  - !If [LabelsBalancers, !Sub "arn:${AWS::Partition}:elasticloadbalancing:*:${AWS::AccountId}:targetgroup/*", !Ref AWS::NoValue]
                  - !If [LabelsInterfaces, !Sub "arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:network-interface/*", !Ref AWS::NoValue]
                  - !If [LabelsSecurityGroups, !Sub "arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:security-group/*", !Ref AWS::NoValue]
                  - !If [LabelsSnapshots, !Sub "arn:${AWS::Partition}:ec2:*:*:snapshot/*", !Ref AWS::NoValue]
                  - !If [TagsFleets, !Sub "arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:fleet/*", !Ref AWS::NoValue]
                  - !If [TagsGroups, !Sub "arn:${AWS::Partition}:autoscaling:*:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*", !Ref AWS::NoValue]
                Condition:
                  ForAllValues:StringLike:
                    aws:TagKeys: !Split
                      - ","
                      - !Join
                        - ","
                        - - "kubernetes.io/cluster/*"
                          - !If [HasExtraTagKeys, !Join [",", !Ref ExtraTagKeys], !Ref AWS::NoValue]
                          - !If [WritesLegacyKey, "KubernetesCluster", !Ref AWS::NoValue]
                          - !If [WritesName, "Name", !Ref AWS::NoValue]
                  "Null":
                    aws:TagKeys: "false"
              - !If
                - TagsGroups
                - Sid: DenyLegacyKey
                  Effect: Deny
                  Action: "autoscaling:CreateOrUpdateTags"
                  Resource: "*"
                  Condition:
                    ForAnyValue:StringLike:
                      aws:TagKeys: [KubernetesCluster]
                - !Ref AWS::NoValue
              - !If
                - LabelsOtherKinds
                - Sid: DenyClusterTags
                  Effect: Deny
                  Action:
                    - "ec2:CreateTags"
                    - !If [LabelsBalancers, "elasticloadbalancing:AddTags", !Ref AWS::NoValue]
                  Resource:
                    - !If [LabelsAddresses, !Sub "arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:elastic-ip/*", !Ref AWS::NoValue]
                    - !If [LabelsBalancers, !Sub "arn:${AWS::Partition}:elasticloadbalancing:*:${AWS::AccountId}:loadbalancer/*", !Ref AWS::NoValue]
                    - !If [LabelsBalancers, !Sub "arn:${AWS::Partition}:elasticloadbalancing:*:${AWS::AccountId}:targetgroup/*", !Ref AWS::NoValue]
                    - !If [LabelsInterfaces, !Sub "arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:network-interface/*", !Ref AWS::NoValue]
                    - !If [LabelsSecurityGroups, !Sub "arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:security-group/*", !Ref AWS::NoValue]
                    - !If [LabelsSnapshots, !Sub "arn:${AWS::Partition}:ec2:*:*:snapshot/*", !Ref AWS::NoValue]
                    - !If [TagsFleets, !Sub "arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:fleet/*", !Ref AWS::NoValue]
                  Condition:
                    ForAnyValue:StringLike:
                      aws:TagKeys: [kubernetes.io/cluster/*, KubernetesCluster]
                - !Ref AWS::NoValue
              - !If
                - Propagates
                - Sid: ReadMetadataOptions
                  Effect: Allow
                  Action:
                    - "ec2:DescribeLaunchTemplateVersions"
                    - "ec2:GetInstanceMetadataDefaults"
                  Resource: "*"
                - !Ref AWS::NoValue
              - !If
                - Inherits
                - Sid: ReadNodegroups
                  Effect: Allow
                  Action: "eks:DescribeNodegroup"
                  Resource: !Sub "arn:${AWS::Partition}:eks:*:${AWS::AccountId}:nodegroup/*"
                - !Ref AWS::NoValue
              - !If
                - LabelsEC2Resources
                - Sid: ReadResources
                  Effect: Allow
                  Action:
                    - !If [LabelsAddresses, "ec2:DescribeAddresses", !Ref AWS::NoValue]
                    - !If [LabelsInterfaces, "ec2:DescribeNetworkInterfaces", !Ref AWS::NoValue]
                    - !If [LabelsSecurityGroups, "ec2:DescribeSecurityGroups", !Ref AWS::NoValue]
                    - !If [LabelsSnapshots, "ec2:DescribeSnapshots", !Ref AWS::NoValue]
                  Resource: "*"
                - !Ref AWS::NoValue
              - !If
                - LabelsBalancers
                - Sid: ReadBalancers
                  Effect: Allow
                  Action:
                    - "elasticloadbalancing:DescribeLoadBalancers"
                    - "elasticloadbalancing:DescribeTags"
                    - "elasticloadbalancing:DescribeTargetGroups"
                  Resource: "*"
                - !Ref AWS::NoValue
              - !If
                - InheritsFromCluster
                - Sid: ReadClusters
                  Effect: Allow
                  Action: "eks:DescribeCluster"
                  Resource: !Sub "arn:${AWS::Partition}:eks:*:${AWS::AccountId}:cluster/*"
                - !Ref AWS::NoValue
              - !If
                - InheritsFromAccount
                - Sid: ReadAccountTags
                  Effect: Allow
                  Action: "organizations:ListTagsForResource"
                  Resource: !Sub "arn:${AWS::Partition}:organizations::*:account/*"
                - !Ref AWS::NoValue
              - !If
                - IsHub
                - Sid: AssumeMemberRoles
                  Effect: Allow
                  Action: "sts:AssumeRole"
                  Resource: !Sub "arn:${AWS::Partition}:iam::*:role/${RoleName}"
                  Condition:
                    StringEquals:
                      aws:ResourceOrgID: !Ref OrganizationId
                - !Ref AWS::NoValue
              - Sid: ConsumeQueues
                Effect: Allow
                Action:
                  - "sqs:ChangeMessageVisibility"
                  - "sqs:DeleteMessage"
                  - "sqs:GetQueueAttributes"
                  - "sqs:GetQueueUrl"
                  - "sqs:ReceiveMessage"
                Resource:
                  - !GetAtt Queue.Arn
                  - !GetAtt PartsQueue.Arn
              - Sid: ForwardSweeps
                Effect: Allow
                Action: "sqs:SendMessage"
                Resource: !GetAtt PartsQueue.Arn
              - Sid: WriteLogs
                Effect: Allow
                Action:
                  - "logs:CreateLogStream"
                  - "logs:PutLogEvents"
                Resource: !GetAtt TaggerLogs.Arn
              # End of the generated part.

  # Queues.

  Queue:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      DelaySeconds: !Ref DelaySeconds
      VisibilityTimeout: 750 # six times the tagger's timeout, and the batch window
      MessageRetentionPeriod: 345600
      SqsManagedSseEnabled: true
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetters.Arn
        maxReceiveCount: 20 # each back-off uses one; these last for over an hour

  # The sweeps' queue. Another id would replace it.
  PartsQueue:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      VisibilityTimeout: 5400 # six times the worker's timeout
      MessageRetentionPeriod: 345600
      SqsManagedSseEnabled: true
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetters.Arn
        maxReceiveCount: 20 # each back-off uses one; these last for over an hour

  DeadLetters:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  RuleDeadLetters:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: AcceptFromRules
            Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
            Condition:
              ArnEquals:
                aws:SourceArn:
                  # Generated by "make generate": ruleArns
                  - !GetAtt LaunchRule.Arn
                  - !GetAtt GroupRule.Arn
                  - !If [FollowsTags, !GetAtt GroupTagsRule.Arn, !Ref AWS::NoValue]
                  - !If [FollowsEKSTags, !GetAtt NodegroupTagsRule.Arn, !Ref AWS::NoValue]
                  - !If [FollowsEC2Resources, !GetAtt ResourceRule.Arn, !Ref AWS::NoValue]
                  - !If [LabelsBalancers, !GetAtt BalancerRule.Arn, !Ref AWS::NoValue]
                  - !If [FollowsState, !GetAtt StateChangeRule.Arn, !Ref AWS::NoValue]
                  # End of the generated part.

  RuleDeadLettersPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref RuleDeadLetters]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: AcceptFromRules
            Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt RuleDeadLetters.Arn
            Condition:
              ArnEquals:
                aws:SourceArn:
                  # Generated by "make generate": ruleArns
                  - !GetAtt LaunchRule.Arn
                  - !GetAtt GroupRule.Arn
                  - !If [FollowsTags, !GetAtt GroupTagsRule.Arn, !Ref AWS::NoValue]
                  - !If [FollowsEKSTags, !GetAtt NodegroupTagsRule.Arn, !Ref AWS::NoValue]
                  - !If [FollowsEC2Resources, !GetAtt ResourceRule.Arn, !Ref AWS::NoValue]
                  - !If [LabelsBalancers, !GetAtt BalancerRule.Arn, !Ref AWS::NoValue]
                  - !If [FollowsState, !GetAtt StateChangeRule.Arn, !Ref AWS::NoValue]
                  # End of the generated part.

  # Events. infra/member.yaml forwards what these rules match.

  Bus:
    Type: AWS::Events::EventBus
    Condition: IsHub
    Properties:
      Name: !Ref AWS::StackName

  BusPolicy:
    Type: AWS::Events::EventBusPolicy
    Condition: IsHub
    Properties:
      EventBusName: !Ref Bus
      StatementId: AcceptFromOrganization
      Statement:
        Effect: Allow
        Principal: "*"
        Action: events:PutEvents
        Resource: !GetAtt Bus.Arn
        Condition:
          StringEquals:
            aws:PrincipalOrgID: !Ref OrganizationId

  # Generated by "make generate": rules hub
  LaunchRule:
    Type: AWS::Events::Rule
    Properties:
      Description: clustertag - instances and fleets are launched
      EventBusName: !If [IsHub, !Ref Bus, default]
      EventPattern:
        source: [aws.ec2]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [ec2.amazonaws.com]
          eventName:
            - "RunInstances"
            - "CreateFleet"
          errorCode: [{exists: false}]
      Targets:
        - Id: queue
          Arn: !GetAtt Queue.Arn
          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}

  GroupRule:
    Type: AWS::Events::Rule
    Properties:
      Description: clustertag - a group is created
      EventBusName: !If [IsHub, !Ref Bus, default]
      EventPattern:
        source: [aws.autoscaling]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [autoscaling.amazonaws.com]
          eventName:
            - "CreateAutoScalingGroup"
          errorCode: [{exists: false}]
      Targets:
        - Id: queue
          Arn: !GetAtt Queue.Arn
          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}

  GroupTagsRule:
    Type: AWS::Events::Rule
    Condition: FollowsTags
    Properties:
      Description: clustertag - the tags of a group change
      EventBusName: !If [IsHub, !Ref Bus, default]
      EventPattern:
        source: [aws.autoscaling]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [autoscaling.amazonaws.com]
          eventName:
            - "CreateOrUpdateTags"
          errorCode: [{exists: false}]
      Targets:
        - Id: queue
          Arn: !GetAtt Queue.Arn
          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}

  NodegroupTagsRule:
    Type: AWS::Events::Rule
    Condition: FollowsEKSTags
    Properties:
      Description: clustertag - the tags of an EKS resource change
      EventBusName: !If [IsHub, !Ref Bus, default]
      EventPattern:
        source: [aws.eks]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [eks.amazonaws.com]
          eventName:
            - "TagResource"
          errorCode: [{exists: false}]
      Targets:
        - Id: queue
          Arn: !GetAtt Queue.Arn
          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}

  ResourceRule:
    Type: AWS::Events::Rule
    Condition: FollowsEC2Resources
    Properties:
      Description: clustertag - a further resource of EC2 is created or attached
      EventBusName: !If [IsHub, !Ref Bus, default]
      EventPattern:
        source: [aws.ec2]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [ec2.amazonaws.com]
          eventName:
            - !If [LabelsAddresses, "AssociateAddress", !Ref AWS::NoValue]
            - !If [LabelsSecurityGroups, "CreateSecurityGroup", !Ref AWS::NoValue]
            - !If [LabelsSnapshots, "CreateSnapshot", !Ref AWS::NoValue]
            - !If [LabelsSnapshots, "CreateSnapshots", !Ref AWS::NoValue]
            - !If [LabelsSnapshots, "CopySnapshot", !Ref AWS::NoValue]
            - !If [LabelsVolumes, "CreateVolume", !Ref AWS::NoValue]
            - !If [LabelsVolumes, "AttachVolume", !Ref AWS::NoValue]
          errorCode: [{exists: false}]
      Targets:
        - Id: queue
          Arn: !GetAtt Queue.Arn
          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}

  BalancerRule:
    Type: AWS::Events::Rule
    Condition: LabelsBalancers
    Properties:
      Description: clustertag - a load balancer or target group is created
      EventBusName: !If [IsHub, !Ref Bus, default]
      EventPattern:
        source: [aws.elasticloadbalancing]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [elasticloadbalancing.amazonaws.com]
          eventName:
            - "CreateLoadBalancer"
            - "CreateTargetGroup"
          errorCode: [{exists: false}]
      Targets:
        - Id: queue
          Arn: !GetAtt Queue.Arn
          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}

  StateChangeRule:
    Type: AWS::Events::Rule
    Condition: FollowsState
    Properties:
      Description: clustertag - an instance starts running
      EventBusName: !If [IsHub, !Ref Bus, default]
      EventPattern:
        source: [aws.ec2]
        detail-type: [EC2 Instance State-change Notification]
        detail:
          state: [running]
      Targets:
        - Id: queue
          Arn: !GetAtt Queue.Arn
          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}
  # End of the generated part.

  # The sweeper.

  SweeperFunction:
    Type: AWS::Serverless::Function
    Condition: Sweeps
    Metadata:
      BuildMethod: makefile
    Properties:
      FunctionName: !Sub ${AWS::StackName}-sweeper
      CodeUri: .
      MemorySize: 128
      Role: !GetAtt SweeperRole.Arn
      LoggingConfig:
        LogGroup: !Ref SweeperLogs
        LogFormat: JSON
      Environment:
        Variables:
          CLUSTERTAG_QUEUE_URL: !Ref Queue
          CLUSTERTAG_ORGANIZATION_ID: !Ref OrganizationId
          CLUSTERTAG_SWEEP_ACCOUNTS: !Ref SweepAccounts
          CLUSTERTAG_SWEEP_REGIONS: !Ref SweepRegions
      Events:
        Schedule:
          Type: Schedule
          Properties:
            Schedule: !Ref SweepSchedule

  SweeperLogs:
    Type: AWS::Logs::LogGroup
    Condition: Sweeps
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-sweeper
      RetentionInDays: !Ref LogRetentionDays

  SweeperRole:
    Type: AWS::IAM::Role
    Condition: Sweeps
    Properties:
      Path: /clustertag/sweeper/
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: sweeper
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              # Generated by "make generate": statements sweeper
              - Sid: QueueSweeps
                Effect: Allow
                Action: "sqs:SendMessage"
                Resource: !GetAtt Queue.Arn
              - !If
                - ListsAccounts
                - Sid: ListAccounts
                  Effect: Allow
                  Action: "organizations:ListAccounts"
                  Resource: "*"
                - !Ref AWS::NoValue
              - Sid: WriteLogs
                Effect: Allow
                Action:
                  - "logs:CreateLogStream"
                  - "logs:PutLogEvents"
                Resource: !GetAtt SweeperLogs.Arn
              # End of the generated part.

  # Alarms. docs/operations.md says what to do about each.

  # Generated by "make generate": alarms
  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: clustertag gave up on an event. Read its log, then redrive the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  RuleDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: EventBridge could not queue an event for clustertag. Check the queue's policy, then sweep.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt RuleDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  QueueAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An event has waited over 40 minutes for clustertag. Look for throttling in its log.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt Queue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 2400
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  SweepQueueAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A sweep has waited over a day for clustertag. Raise SweepConcurrency, or sweep less often.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt PartsQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 86400
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  ErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The tagger crashed, timed out or could not start. Read its log.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref TaggerFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  WorkerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The worker that sweeps crashed, ran out of memory or could not start. Read the tagger's log.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref WorkerFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  SweeperErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: Sweeps
    Properties:
      AlarmDescription: The sweeper could not list accounts or queue sweeps. Read its log.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref SweeperFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  DeniedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: clustertag lacks a permission. Its WARN lines name the action. Grant it, then sweep.
      Namespace: clustertag
      MetricName: Denied
      Dimensions: [{Name: FunctionName, Value: !Ref TaggerFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  WorkerDeniedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A sweep of clustertag lacks a permission. The WARN lines of the tagger's log name the action.
      Namespace: clustertag
      MetricName: Denied
      Dimensions: [{Name: FunctionName, Value: !Ref WorkerFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  TooLargeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A region is too large for clustertag's worker. A WARN line of the tagger's log names it. Sweep it with the command.
      Namespace: clustertag
      MetricName: TooLarge
      Dimensions: [{Name: FunctionName, Value: !Ref WorkerFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]
  # End of the generated part.

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      # Generated by "make generate": dashboard
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 12, "height": 6, "properties": {"title": "Resources", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["clustertag", "Written", "FunctionName", "${TaggerFunction}"],
            ["clustertag", "Denied", "FunctionName", "${TaggerFunction}"],
            ["clustertag", "Failed", "FunctionName", "${TaggerFunction}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {"title": "Seconds from launch to tag", "region": "${AWS::Region}", "metrics": [
            ["clustertag", "LaunchToTag", "FunctionName", "${TaggerFunction}", {"stat": "p50"}],
            ["clustertag", "LaunchToTag", "FunctionName", "${TaggerFunction}", {"stat": "Maximum"}]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {"title": "Queues", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${Queue.QueueName}", {"yAxis": "right"}],
            ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${DeadLetters.QueueName}"],
            ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${RuleDeadLetters.QueueName}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {"title": "Invocations", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["AWS/Lambda", "Invocations", "FunctionName", "${TaggerFunction}"],
            ["AWS/Lambda", "Errors", "FunctionName", "${TaggerFunction}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {"title": "Resources in sweeps", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["clustertag", "Written", "FunctionName", "${WorkerFunction}"],
            ["clustertag", "Denied", "FunctionName", "${WorkerFunction}"],
            ["clustertag", "Failed", "FunctionName", "${WorkerFunction}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {"title": "Sweeps", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["AWS/Lambda", "Invocations", "FunctionName", "${WorkerFunction}"],
            ["AWS/Lambda", "Errors", "FunctionName", "${WorkerFunction}"],
            ["clustertag", "TooLarge", "FunctionName", "${WorkerFunction}"],
            ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${PartsQueue.QueueName}", {"stat": "Maximum"}],
            ["AWS/Lambda", "Duration", "FunctionName", "${WorkerFunction}", {"stat": "Maximum", "yAxis": "right"}]]}}
        ]}
      # End of the generated part.

Outputs:
  HubRoleArn:
    Description: The role that member roles trust.
    Value: !GetAtt TaggerRole.Arn
    Export: {Name: !Sub "${AWS::StackName}-HubRoleArn"}
  HubBusArn:
    Condition: IsHub
    Description: The bus that member accounts forward to.
    Value: !GetAtt Bus.Arn
    Export: {Name: !Sub "${AWS::StackName}-HubBusArn"}
  LogGroup:
    Description: Where the lines that "clustertag undo" reads are.
    Value: !Ref TaggerLogs
  DeadLettersArn:
    Description: Events that the tagger gave up on.
    Value: !GetAtt DeadLetters.Arn
  RuleDeadLettersUrl:
    Description: Events that EventBridge could not queue.
    Value: !Ref RuleDeadLetters
