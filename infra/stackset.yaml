AWSTemplateFormatVersion: "2010-09-09"
Description: clustertag - rolls infra/member.yaml out to an organization's accounts, new ones included

Parameters:
  OrganizationalUnitIds:
    Type: CommaDelimitedList
    Description: The organization's root (r-...), or some of its units (ou-...).
  Regions:
    Type: CommaDelimitedList
    Description: The regions to forward events from. The first makes the role, so keep it first.
  CallAs:
    Type: String
    Default: SELF
    AllowedValues: [SELF, DELEGATED_ADMIN]
    Description: SELF in the management account, or else DELEGATED_ADMIN.
  FailureTolerancePercentage:
    Type: Number
    Default: 0
    MinValue: 0
    MaxValue: 100
    Description: The share of a region's accounts that may fail while this deployment still succeeds.
  HubStackName:
    Type: String
    Default: clustertag
    Description: The hub's stack, if it is in this account and region. Its outputs are then imported.
  HubBusArn:
    Type: String
    Default: ""
    AllowedPattern: "(arn:[a-z-]+:events:[a-z0-9-]+:[0-9]{12}:event-bus/.+)?"
    Description: The hub's output of this name, if the hub is elsewhere.
  HubRoleArn:
    Type: String
    Default: ""
    AllowedPattern: "(arn:[a-z-]+:iam::[0-9]{12}:role/[^*?]+)?"
    Description: The hub's output of this name, if the hub is elsewhere.
  RoleName:
    Type: String
    Default: clustertag-member
    AllowedPattern: '[\w+=,.@-]{1,64}'
    Description: As in the hub's stack.
  PermissionsBoundaryName:
    Type: String
    Default: ""
    Description: The name, with its path, of a policy in each account that bounds the roles.
  AlarmTopicArn:
    Type: String
    Default: ""
    AllowedPattern: "(arn:[a-z-]+:sns:[a-z0-9-]+:[0-9]{12}:.+)?"
    Description: An SNS topic. Dead letters in a region alarm the topic with this account and name in that region.

  # These decide what the role may do and which events are forwarded.
  ExtraTagKeys:
    Type: CommaDelimitedList
    Default: ""
    Description: As in the hub's stack.
  LegacyTag:
    Type: String
    Default: ""
    AllowedValues: ["", inherit, always, never]
    Description: As in the hub's stack.
  DefaultName:
    Type: String
    Default: ""
    AllowedValues: ["", "true", "false"]
    Description: As in the hub's stack.
  TagGroups:
    Type: String
    Default: ""
    AllowedValues: ["", "true", "false"]
    Description: As in the hub's stack.
  TagFleets:
    Type: String
    Default: ""
    AllowedValues: ["", "true", "false"]
    Description: As in the hub's stack.
  Inherit:
    Type: String
    Default: ""
    Description: As in the hub's stack.
  Overwrite:
    Type: String
    Default: ""
    Description: As in the hub's stack.
  Propagate:
    Type: String
    Default: ""
    Description: As in the hub's stack.
  Resources:
    Type: String
    Default: ""
    Description: As in the hub's stack.
  InheritFrom:
    Type: String
    Default: ""
    Description: As in the hub's stack.
  StateChangeTrigger:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: As in the hub's stack.

Conditions:
  HasBusArn: !Not [!Equals [!Ref HubBusArn, ""]]
  HasRoleArn: !Not [!Equals [!Ref HubRoleArn, ""]]

Resources:
  # A service-managed StackSet skips the management account. To cover that one,
  # deploy infra/member.yaml there as an ordinary stack.
  Members:
    Type: AWS::CloudFormation::StackSet
    Metadata:
      # cfn-lint does not see that the variables in TemplateBody are that template's own.
      cfn-lint: {config: {ignore_checks: [E1029]}}
    Properties:
      StackSetName: !Ref AWS::StackName
      PermissionModel: SERVICE_MANAGED
      CallAs: !Ref CallAs
      Capabilities: [CAPABILITY_NAMED_IAM]
      AutoDeployment:
        Enabled: true
        RetainStacksOnAccountRemoval: false
      ManagedExecution: {Active: true}
      OperationPreferences:
        RegionConcurrencyType: PARALLEL
        MaxConcurrentPercentage: 25
        ConcurrencyMode: SOFT_FAILURE_TOLERANCE # or a tolerance of 0 would mean one account at a time
        FailureTolerancePercentage: !Ref FailureTolerancePercentage
      StackInstancesGroup:
        - Regions: !Ref Regions
          DeploymentTargets:
            OrganizationalUnitIds: !Ref OrganizationalUnitIds
      Parameters:
        - {ParameterKey: HomeRegion, ParameterValue: !Select [0, !Ref Regions]}
        - {ParameterKey: ExtraTagKeys, ParameterValue: !Join [",", !Ref ExtraTagKeys]}
        - ParameterKey: HubBusArn
          ParameterValue: !If [HasBusArn, !Ref HubBusArn, {"Fn::ImportValue": !Sub "${HubStackName}-HubBusArn"}]
        - ParameterKey: HubRoleArn
          ParameterValue: !If [HasRoleArn, !Ref HubRoleArn, {"Fn::ImportValue": !Sub "${HubStackName}-HubRoleArn"}]
        - {ParameterKey: RoleName, ParameterValue: !Ref RoleName}
        - {ParameterKey: PermissionsBoundaryName, ParameterValue: !Ref PermissionsBoundaryName}
        - {ParameterKey: LegacyTag, ParameterValue: !Ref LegacyTag}
        - {ParameterKey: DefaultName, ParameterValue: !Ref DefaultName}
        - {ParameterKey: TagGroups, ParameterValue: !Ref TagGroups}
        - {ParameterKey: TagFleets, ParameterValue: !Ref TagFleets}
        - {ParameterKey: Inherit, ParameterValue: !Ref Inherit}
        - {ParameterKey: Overwrite, ParameterValue: !Ref Overwrite}
        - {ParameterKey: Propagate, ParameterValue: !Ref Propagate}
        - {ParameterKey: StateChangeTrigger, ParameterValue: !Ref StateChangeTrigger}
        - {ParameterKey: AlarmTopicArn, ParameterValue: !Ref AlarmTopicArn}
        - {ParameterKey: Resources, ParameterValue: !Ref Resources}
        - {ParameterKey: InheritFrom, ParameterValue: !Ref InheritFrom}
      # member.yaml as one string, so that it needs no bucket and every change to it is rolled out.
      TemplateBody:
        # Generated by "make generate": copy infra/member.yaml
        "# The generated parts come from infra/definitions.\n# No transform may be used here: service-managed StackSets refuse them.\nAWSTemplateFormatVersion: \"2010-09-09\"\nDescription: clustertag - forwards one region's launch events to the hub, and lets the hub tag this account\n\nParameters:\n  HomeRegion:\n    Type: String\n    AllowedPattern: \"[a-z]+(-[a-z]+)+-[0-9]+\"\n    Description: The one region whose stack makes the role, as a role's name is global.\n  HubBusArn:\n    Type: String\n    AllowedPattern: \"arn:[a-z-]+:events:[a-z0-9-]+:[0-9]{12}:event-bus/.+\"\n    Description: The hub's output of this name.\n  HubRoleArn:\n    Type: String\n    AllowedPattern: \"arn:[a-z-]+:iam::[0-9]{12}:role/[^*?]+\"\n    Description: The hub's output of this name.\n  RoleName:\n    Type: String\n    Default: clustertag-member\n    AllowedPattern: '[\\w+=,.@-]{1,64}'\n    Description: As in the hub's stack.\n  PermissionsBoundaryName:\n    Type: String\n    Default: \"\"\n    Description: The name, with its path, of a policy in each account that bounds the roles.\n  AlarmTopicArn:\n    Type: String\n    Default: \"\"\n    AllowedPattern: \"(arn:[a-z-]+:sns:[a-z0-9-]+:[0-9]{12}:.+)?\"\n    Description: An SNS topic. Dead letters in a region alarm the topic with this account and name in that region.\n\n  # These decide what the role may do and which events are forwarded.\n  ExtraTagKeys:\n    Type: CommaDelimitedList\n    Default: \"\"\n    Description: As in the hub's stack.\n  LegacyTag:\n    Type: String\n    Default: \"\"\n    AllowedValues: [\"\", inherit, always, never]\n    Description: As in the hub's stack.\n  DefaultName:\n    Type: String\n    Default: \"\"\n    AllowedValues: [\"\", \"true\", \"false\"]\n    Description: As in the hub's stack.\n  TagGroups:\n    Type: String\n    Default: \"\"\n    AllowedValues: [\"\", \"true\", \"false\"]\n    Description: As in the hub's stack.\n  TagFleets:\n    Type: String\n    Default: \"\"\n    AllowedValues: [\"\", \"true\", \"false\"]\n    Description: As in the hub's stack.\n  Inherit:\n    Type: String\n    Default: \"\"\n    Description: As in the hub's stack.\n  Overwrite:\n    Type: String\n    Default: \"\"\n    Description: As in the hub's stack.\n  Propagate:\n    Type: String\n    Default: \"\"\n    Description: As in the hub's stack.\n  Resources:\n    Type: String\n    Default: \"\"\n    Description: As in the hub's stack.\n  InheritFrom:\n    Type: String\n    Default: \"\"\n    Description: As in the hub's stack.\n  StateChangeTrigger:\n    Type: String\n    Default: \"false\"\n    AllowedValues: [\"true\", \"false\"]\n    Description: As in the hub's stack.\n\nConditions:\n  IsHomeRegion: !Equals [!Ref HomeRegion, !Ref AWS::Region]\n  HasBoundary: !Not [!Equals [!Ref PermissionsBoundaryName, \"\"]]\n  HasAlarmTopic: !Not [!Equals [!Ref AlarmTopicArn, \"\"]]\n  # Generated by \"make generate\": conditions member\n  WritesLegacyKey: !Not [!Equals [!Ref LegacyTag, \"never\"]]\n  WritesName: !Equals [!Ref DefaultName, \"true\"]\n  HasExtraTagKeys: !Not [!Equals [!Join [\",\", !Ref ExtraTagKeys], \"\"]]\n  TagsGroups: !Equals [!Ref TagGroups, \"true\"]\n  TagsFleets: !Equals [!Ref TagFleets, \"true\"]\n  Propagates: !Not [!Equals [!Ref Propagate, \"\"]]\n  Inherits: !Not [!Equals [!Ref Inherit, \"\"]]\n  Overwrites: !Not [!Equals [!Ref Overwrite, \"\"]]\n  FollowsState: !Equals [!Ref StateChangeTrigger, \"true\"]\n  LabelsVolumes: !Not [!Equals [!Join [\"\", !Split [persistent-volumes, !Ref Resources]], !Ref Resources]]\n  LabelsSnapshots: !Not [!Equals [!Join [\"\", !Split [snapshots, !Ref Resources]], !Ref Resources]]\n  LabelsBalancers: !Not [!Equals [!Join [\"\", !Split [load-balancers, !Ref Resources]], !Ref Resources]]\n  LabelsInterfaces: !Not [!Equals [!Join [\"\", !Split [network-interfaces, !Ref Resources]], !Ref Resources]]\n  LabelsAddresses: !Not [!Equals [!Join [\"\", !Split [addresses, !Ref Resources]], !Ref Resources]]\n  LabelsSecurityGroups: !Not [!Equals [!Join [\"\", !Split [security-groups, !Ref Resources]], !Ref Resources]]\n  InheritsFromCluster: !Not [!Equals [!Join [\"\", !Split [cluster, !Ref InheritFrom]], !Ref InheritFrom]]\n  FollowsTags: !Or [!Condition Inherits, !Condition Overwrites]\n  FollowsEKSTags: !Or [!Condition Inherits, !Condition InheritsFromCluster]\n  FollowsEC2Resources: !Or [!Condition LabelsVolumes, !Condition LabelsSnapshots, !Condition LabelsAddresses, !Condition LabelsSecurityGroups]\n  LabelsEC2Resources: !Or [!Condition LabelsSnapshots, !Condition LabelsInterfaces, !Condition LabelsAddresses, !Condition LabelsSecurityGroups]\n  LabelsOtherKinds: !Or [!Condition TagsFleets, !Condition LabelsSnapshots, !Condition LabelsInterfaces, !Condition LabelsAddresses, !Condition LabelsSecurityGroups, !Condition LabelsBalancers]\n  # End of the generated part.\n\nResources:\n  # docs/permissions.md gives the reason for each statement.\n  MemberRole:\n    Type: AWS::IAM::Role\n    Condition: IsHomeRegion\n    Properties:\n      RoleName: !Ref RoleName\n      PermissionsBoundary: !If [HasBoundary, !Sub \"arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}\", !Ref AWS::NoValue]\n      AssumeRolePolicyDocument:\n        Version: \"2012-10-17\"\n        Statement:\n          - Sid: TrustHub\n            Effect: Allow\n            Principal: {AWS: !Ref HubRoleArn}\n            Action: sts:AssumeRole\n      Policies:\n        - PolicyName: tagger\n          PolicyDocument:\n            Version: \"2012-10-17\"\n            Statement:\n              # Generated by \"make generate\": statements member\n              - Sid: ReadNodes\n                Effect: Allow\n                Action:\n                  - \"autoscaling:DescribeAutoScalingGroups\"\n                  - \"ec2:DescribeFleets\"\n                  - \"ec2:DescribeInstances\"\n                  - \"ec2:DescribeTags\"\n                  - \"ec2:DescribeVolumes\"\n                Resource: \"*\"\n              - Sid: WriteTags\n                Effect: Allow\n                Action:\n                  - \"ec2:CreateTags\"\n                  - !If [LabelsBalancers, \"elasticloadbalancing:AddTags\", !Ref AWS::NoValue]\n                  - !If [TagsGroups, \"autoscaling:CreateOrUpdateTags\", !Ref AWS::NoValue]\n                Resource:\n                  - !Sub \"arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:instance/*\"\n                  - !Sub \"arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:volume/*\"\n                  - !If [LabelsAddresses, !Sub \"arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:elastic-ip/*\", !Ref AWS::NoValue]\n                  - !If [LabelsBalancers, !Sub \"arn:${AWS::Partition}:elasticloadbalancing:*:${AWS::AccountId}:loadbalancer/*\", !Ref AWS::NoValue]\n                  - !If [LabelsBalancers, !Sub \"arn:${AWS::Partition}:elasticloadbalancing:*:${AWS::AccountId}:targetgroup/*\", !Ref AWS::NoValue]\n                  - !If [LabelsInterfaces, !Sub \"arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:network-interface/*\", !Ref AWS::NoValue]\n                  - !If [LabelsSecurityGroups, !Sub \"arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:security-group/*\", !Ref AWS::NoValue]\n                  - !If [LabelsSnapshots, !Sub \"arn:${AWS::Partition}:ec2:*:*:snapshot/*\", !Ref AWS::NoValue]\n                  - !If [TagsFleets, !Sub \"arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:fleet/*\", !Ref AWS::NoValue]\n                  - !If [TagsGroups, !Sub \"arn:${AWS::Partition}:autoscaling:*:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*\", !Ref AWS::NoValue]\n                Condition:\n                  ForAllValues:StringLike:\n                    aws:TagKeys: !Split\n                      - \",\"\n                      - !Join\n                        - \",\"\n                        - - \"kubernetes.io/cluster/*\"\n                          - !If [HasExtraTagKeys, !Join [\",\", !Ref ExtraTagKeys], !Ref AWS::NoValue]\n                          - !If [WritesLegacyKey, \"KubernetesCluster\", !Ref AWS::NoValue]\n                          - !If [WritesName, \"Name\", !Ref AWS::NoValue]\n                  \"Null\":\n                    aws:TagKeys: \"false\"\n              - !If\n                - TagsGroups\n                - Sid: DenyLegacyKey\n                  Effect: Deny\n                  Action: \"autoscaling:CreateOrUpdateTags\"\n                  Resource: \"*\"\n                  Condition:\n                    ForAnyValue:StringLike:\n                      aws:TagKeys: [KubernetesCluster]\n                - !Ref AWS::NoValue\n              - !If\n                - LabelsOtherKinds\n                - Sid: DenyClusterTags\n                  Effect: Deny\n                  Action:\n                    - \"ec2:CreateTags\"\n                    - !If [LabelsBalancers, \"elasticloadbalancing:AddTags\", !Ref AWS::NoValue]\n                  Resource:\n                    - !If [LabelsAddresses, !Sub \"arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:elastic-ip/*\", !Ref AWS::NoValue]\n                    - !If [LabelsBalancers, !Sub \"arn:${AWS::Partition}:elasticloadbalancing:*:${AWS::AccountId}:loadbalancer/*\", !Ref AWS::NoValue]\n                    - !If [LabelsBalancers, !Sub \"arn:${AWS::Partition}:elasticloadbalancing:*:${AWS::AccountId}:targetgroup/*\", !Ref AWS::NoValue]\n                    - !If [LabelsInterfaces, !Sub \"arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:network-interface/*\", !Ref AWS::NoValue]\n                    - !If [LabelsSecurityGroups, !Sub \"arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:security-group/*\", !Ref AWS::NoValue]\n                    - !If [LabelsSnapshots, !Sub \"arn:${AWS::Partition}:ec2:*:*:snapshot/*\", !Ref AWS::NoValue]\n                    - !If [TagsFleets, !Sub \"arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:fleet/*\", !Ref AWS::NoValue]\n                  Condition:\n                    ForAnyValue:StringLike:\n                      aws:TagKeys: [kubernetes.io/cluster/*, KubernetesCluster]\n                - !Ref AWS::NoValue\n              - !If\n                - Propagates\n                - Sid: ReadMetadataOptions\n                  Effect: Allow\n                  Action:\n                    - \"ec2:DescribeLaunchTemplateVersions\"\n                    - \"ec2:GetInstanceMetadataDefaults\"\n                  Resource: \"*\"\n                - !Ref AWS::NoValue\n              - !If\n                - Inherits\n                - Sid: ReadNodegroups\n                  Effect: Allow\n                  Action: \"eks:DescribeNodegroup\"\n                  Resource: !Sub \"arn:${AWS::Partition}:eks:*:${AWS::AccountId}:nodegroup/*\"\n                - !Ref AWS::NoValue\n              - !If\n                - LabelsEC2Resources\n                - Sid: ReadResources\n                  Effect: Allow\n                  Action:\n                    - !If [LabelsAddresses, \"ec2:DescribeAddresses\", !Ref AWS::NoValue]\n                    - !If [LabelsInterfaces, \"ec2:DescribeNetworkInterfaces\", !Ref AWS::NoValue]\n                    - !If [LabelsSecurityGroups, \"ec2:DescribeSecurityGroups\", !Ref AWS::NoValue]\n                    - !If [LabelsSnapshots, \"ec2:DescribeSnapshots\", !Ref AWS::NoValue]\n                  Resource: \"*\"\n                - !Ref AWS::NoValue\n              - !If\n                - LabelsBalancers\n                - Sid: ReadBalancers\n                  Effect: Allow\n                  Action:\n                    - \"elasticloadbalancing:DescribeLoadBalancers\"\n                    - \"elasticloadbalancing:DescribeTags\"\n                    - \"elasticloadbalancing:DescribeTargetGroups\"\n                  Resource: \"*\"\n                - !Ref AWS::NoValue\n              - !If\n                - InheritsFromCluster\n                - Sid: ReadClusters\n                  Effect: Allow\n                  Action: \"eks:DescribeCluster\"\n                  Resource: !Sub \"arn:${AWS::Partition}:eks:*:${AWS::AccountId}:cluster/*\"\n                - !Ref AWS::NoValue\n              # End of the generated part.\n\n  # Unnamed and one to a region, so that no region's stack waits for another's.\n  ForwarderRole:\n    Type: AWS::IAM::Role\n    Properties:\n      Path: /clustertag/forwarder/\n      PermissionsBoundary: !If [HasBoundary, !Sub \"arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}\", !Ref AWS::NoValue]\n      AssumeRolePolicyDocument:\n        Version: \"2012-10-17\"\n        Statement:\n          - Effect: Allow\n            Principal: {Service: events.amazonaws.com}\n            Action: sts:AssumeRole\n      Policies:\n        - PolicyName: forwarder\n          PolicyDocument:\n            Version: \"2012-10-17\"\n            Statement:\n              - Sid: ForwardEvents\n                Effect: Allow\n                Action: events:PutEvents\n                Resource: !Ref HubBusArn\n\n  # Generated by \"make generate\": rules member\n  LaunchRule:\n    Type: AWS::Events::Rule\n    Properties:\n      Description: clustertag - instances and fleets are launched\n      EventPattern:\n        source: [aws.ec2]\n        detail-type: [AWS API Call via CloudTrail]\n        detail:\n          eventSource: [ec2.amazonaws.com]\n          eventName:\n            - \"RunInstances\"\n            - \"CreateFleet\"\n          errorCode: [{exists: false}]\n      Targets:\n        - Id: hub\n          Arn: !Ref HubBusArn\n          RoleArn: !GetAtt ForwarderRole.Arn\n          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}\n\n  GroupRule:\n    Type: AWS::Events::Rule\n    Properties:\n      Description: clustertag - a group is created\n      EventPattern:\n        source: [aws.autoscaling]\n        detail-type: [AWS API Call via CloudTrail]\n        detail:\n          eventSource: [autoscaling.amazonaws.com]\n          eventName:\n            - \"CreateAutoScalingGroup\"\n          errorCode: [{exists: false}]\n      Targets:\n        - Id: hub\n          Arn: !Ref HubBusArn\n          RoleArn: !GetAtt ForwarderRole.Arn\n          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}\n\n  GroupTagsRule:\n    Type: AWS::Events::Rule\n    Condition: FollowsTags\n    Properties:\n      Description: clustertag - the tags of a group change\n      EventPattern:\n        source: [aws.autoscaling]\n        detail-type: [AWS API Call via CloudTrail]\n        detail:\n          eventSource: [autoscaling.amazonaws.com]\n          eventName:\n            - \"CreateOrUpdateTags\"\n          errorCode: [{exists: false}]\n      Targets:\n        - Id: hub\n          Arn: !Ref HubBusArn\n          RoleArn: !GetAtt ForwarderRole.Arn\n          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}\n\n  NodegroupTagsRule:\n    Type: AWS::Events::Rule\n    Condition: FollowsEKSTags\n    Properties:\n      Description: clustertag - the tags of an EKS resource change\n      EventPattern:\n        source: [aws.eks]\n        detail-type: [AWS API Call via CloudTrail]\n        detail:\n          eventSource: [eks.amazonaws.com]\n          eventName:\n            - \"TagResource\"\n          errorCode: [{exists: false}]\n      Targets:\n        - Id: hub\n          Arn: !Ref HubBusArn\n          RoleArn: !GetAtt ForwarderRole.Arn\n          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}\n\n  ResourceRule:\n    Type: AWS::Events::Rule\n    Condition: FollowsEC2Resources\n    Properties:\n      Description: clustertag - a further resource of EC2 is created or attached\n      EventPattern:\n        source: [aws.ec2]\n        detail-type: [AWS API Call via CloudTrail]\n        detail:\n          eventSource: [ec2.amazonaws.com]\n          eventName:\n            - !If [LabelsAddresses, \"AssociateAddress\", !Ref AWS::NoValue]\n            - !If [LabelsSecurityGroups, \"CreateSecurityGroup\", !Ref AWS::NoValue]\n            - !If [LabelsSnapshots, \"CreateSnapshot\", !Ref AWS::NoValue]\n            - !If [LabelsSnapshots, \"CreateSnapshots\", !Ref AWS::NoValue]\n            - !If [LabelsSnapshots, \"CopySnapshot\", !Ref AWS::NoValue]\n            - !If [LabelsVolumes, \"CreateVolume\", !Ref AWS::NoValue]\n            - !If [LabelsVolumes, \"AttachVolume\", !Ref AWS::NoValue]\n          errorCode: [{exists: false}]\n      Targets:\n        - Id: hub\n          Arn: !Ref HubBusArn\n          RoleArn: !GetAtt ForwarderRole.Arn\n          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}\n\n  BalancerRule:\n    Type: AWS::Events::Rule\n    Condition: LabelsBalancers\n    Properties:\n      Description: clustertag - a load balancer or target group is created\n      EventPattern:\n        source: [aws.elasticloadbalancing]\n        detail-type: [AWS API Call via CloudTrail]\n        detail:\n          eventSource: [elasticloadbalancing.amazonaws.com]\n          eventName:\n            - \"CreateLoadBalancer\"\n            - \"CreateTargetGroup\"\n          errorCode: [{exists: false}]\n      Targets:\n        - Id: hub\n          Arn: !Ref HubBusArn\n          RoleArn: !GetAtt ForwarderRole.Arn\n          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}\n\n  StateChangeRule:\n    Type: AWS::Events::Rule\n    Condition: FollowsState\n    Properties:\n      Description: clustertag - an instance starts running\n      EventPattern:\n        source: [aws.ec2]\n        detail-type: [EC2 Instance State-change Notification]\n        detail:\n          state: [running]\n      Targets:\n        - Id: hub\n          Arn: !Ref HubBusArn\n          RoleArn: !GetAtt ForwarderRole.Arn\n          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}\n  # End of the generated part.\n\n  RuleDeadLetters:\n    Type: AWS::SQS::Queue\n    DeletionPolicy: Delete\n    UpdateReplacePolicy: Delete\n    Properties:\n      MessageRetentionPeriod: 1209600\n      SqsManagedSseEnabled: true\n\n  RuleDeadLettersPolicy:\n    Type: AWS::SQS::QueuePolicy\n    Properties:\n      Queues: [!Ref RuleDeadLetters]\n      PolicyDocument:\n        Version: \"2012-10-17\"\n        Statement:\n          - Sid: AcceptFromRules\n            Effect: Allow\n            Principal: {Service: events.amazonaws.com}\n            Action: sqs:SendMessage\n            Resource: !GetAtt RuleDeadLetters.Arn\n            Condition:\n              ArnEquals:\n                aws:SourceArn:\n                  # Generated by \"make generate\": ruleArns\n                  - !GetAtt LaunchRule.Arn\n                  - !GetAtt GroupRule.Arn\n                  - !If [FollowsTags, !GetAtt GroupTagsRule.Arn, !Ref AWS::NoValue]\n                  - !If [FollowsEKSTags, !GetAtt NodegroupTagsRule.Arn, !Ref AWS::NoValue]\n                  - !If [FollowsEC2Resources, !GetAtt ResourceRule.Arn, !Ref AWS::NoValue]\n                  - !If [LabelsBalancers, !GetAtt BalancerRule.Arn, !Ref AWS::NoValue]\n                  - !If [FollowsState, !GetAtt StateChangeRule.Arn, !Ref AWS::NoValue]\n                  # End of the generated part.\n\n  # This does not go through the hub's bus, as dead letters mean that the bus cannot be reached.\n  RuleDeadLettersAlarm:\n    Type: AWS::CloudWatch::Alarm\n    Condition: HasAlarmTopic\n    Properties:\n      AlarmDescription: EventBridge could not forward an event to clustertag's hub. The queued message says why. Mend that, then sweep.\n      Namespace: AWS/SQS\n      MetricName: ApproximateNumberOfMessagesVisible\n      Dimensions: [{Name: QueueName, Value: !GetAtt RuleDeadLetters.QueueName}]\n      Statistic: Maximum\n      Period: 300\n      EvaluationPeriods: 1\n      ComparisonOperator: GreaterThanThreshold\n      Threshold: 0\n      TreatMissingData: notBreaching\n      AlarmActions: # an alarm can notify a topic only in its own region\n        - !Join\n          - \":\"\n          - - !Sub arn:${AWS::Partition}:sns:${AWS::Region}\n            - !Select [4, !Split [\":\", !Ref AlarmTopicArn]]\n            - !Select [5, !Split [\":\", !Ref AlarmTopicArn]]\n\nOutputs:\n  RuleDeadLettersUrl:\n    Description: Events that could not be forwarded.\n    Value: !Ref RuleDeadLetters\n"
        # End of the generated part.
