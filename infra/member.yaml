# No transform may be used here: service-managed StackSets refuse them.
AWSTemplateFormatVersion: "2010-09-09"
Description: clustertag - forwards one region's launch events to the hub, and lets the hub tag this account

Parameters:
  HomeRegion:
    Type: String
    AllowedPattern: "[a-z]+(-[a-z]+)+-[0-9]+"
    Description: The one region whose stack makes the role, as a role's name is global.
  HubBusArn:
    Type: String
    AllowedPattern: "arn:[a-z-]+:events:[a-z0-9-]+:[0-9]{12}:event-bus/.+"
    Description: The hub's output of this name.
  HubRoleArn:
    Type: String
    AllowedPattern: "arn:[a-z-]+:iam::[0-9]{12}:role/[^*?]+"
    Description: The hub's output of this name.
  RoleName:
    Type: String
    Default: clustertag-member
    AllowedPattern: '[\w+=,.@-]{1,64}'
    Description: As in the hub's stack.
  PermissionsBoundaryName:
    Type: String
    Default: ""
    Description: The name, with its path, of a policy in each account that bounds the roles.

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
  WritesLegacyKey: !Not [!Equals [!Ref LegacyTag, never]]
  WritesName: !Equals [!Ref DefaultName, "true"]
  HasExtraTagKeys: !Not [!Equals [!Join [",", !Ref ExtraTagKeys], ""]]
  TagsGroups: !Equals [!Ref TagGroups, "true"]
  TagsFleets: !Equals [!Ref TagFleets, "true"]
  Propagates: !Not [!Equals [!Ref Propagate, ""]]
  Inherits: !Not [!Equals [!Ref Inherit, ""]]
  FollowsTags: !Or [!Condition Inherits, !Not [!Equals [!Ref Overwrite, ""]]]
  FollowsState: !Equals [!Ref StateChangeTrigger, "true"]
  IsHomeRegion: !Equals [!Ref HomeRegion, !Ref AWS::Region]
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundaryName, ""]]
  # A list has a name if cutting that name out changes the list.
  LabelsVolumes: !Not [!Equals [!Join ["", !Split [persistent-volumes, !Ref Resources]], !Ref Resources]]
  LabelsSnapshots: !Not [!Equals [!Join ["", !Split [snapshots, !Ref Resources]], !Ref Resources]]
  LabelsBalancers: !Not [!Equals [!Join ["", !Split [load-balancers, !Ref Resources]], !Ref Resources]]
  LabelsInterfaces: !Not [!Equals [!Join ["", !Split [network-interfaces, !Ref Resources]], !Ref Resources]]
  LabelsAddresses: !Not [!Equals [!Join ["", !Split [addresses, !Ref Resources]], !Ref Resources]]
  LabelsSecurityGroups: !Not [!Equals [!Join ["", !Split [security-groups, !Ref Resources]], !Ref Resources]]
  InheritsFromCluster: !Not [!Equals [!Join ["", !Split [cluster, !Ref InheritFrom]], !Ref InheritFrom]]
  LabelsEC2Resources: !Or [!Condition LabelsSnapshots, !Condition LabelsInterfaces, !Condition LabelsAddresses, !Condition LabelsSecurityGroups]
  FollowsEC2Resources: !Or [!Condition LabelsVolumes, !Condition LabelsSnapshots, !Condition LabelsAddresses, !Condition LabelsSecurityGroups]
  FollowsEKSTags: !Or [!Condition Inherits, !Condition InheritsFromCluster]

Resources:
  # docs/permissions.md gives the reason for each statement.
  MemberRole:
    Type: AWS::IAM::Role
    Condition: IsHomeRegion
    Properties:
      RoleName: !Ref RoleName
      PermissionsBoundary: !If [HasBoundary, !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}", !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TrustHub
            Effect: Allow
            Principal: {AWS: !Ref HubRoleArn}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: tagger
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: ReadNodes
                Effect: Allow
                Action:
                  - autoscaling:DescribeAutoScalingGroups
                  - ec2:DescribeFleets
                  - ec2:DescribeInstances
                  - ec2:DescribeTags
                  - ec2:DescribeVolumes
                Resource: "*"
              - Sid: TagNodes
                Effect: Allow
                Action: ec2:CreateTags
                Resource:
                  - !Sub arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:instance/*
                  - !Sub arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:volume/*
                  - !If [TagsFleets, !Sub "arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:fleet/*", !Ref AWS::NoValue]
                Condition:
                  ForAllValues:StringLike:
                    aws:TagKeys: !Split
                      - ","
                      - !Join
                        - ","
                        - - kubernetes.io/cluster/*
                          - !If [WritesLegacyKey, KubernetesCluster, !Ref AWS::NoValue]
                          - !If [WritesName, Name, !Ref AWS::NoValue]
                          - !If [HasExtraTagKeys, !Join [",", !Ref ExtraTagKeys], !Ref AWS::NoValue]
                  "Null":
                    aws:TagKeys: "false"
              - !If
                - TagsGroups
                - Sid: TagGroups
                  Effect: Allow
                  Action: autoscaling:CreateOrUpdateTags
                  Resource: !Sub arn:${AWS::Partition}:autoscaling:*:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/*
                  Condition:
                    ForAllValues:StringLike:
                      aws:TagKeys: !Split
                        - ","
                        - !Join
                          - ","
                          - - kubernetes.io/cluster/*
                            - !If [WritesLegacyKey, KubernetesCluster, !Ref AWS::NoValue]
                            - !If [WritesName, Name, !Ref AWS::NoValue]
                            - !If [HasExtraTagKeys, !Join [",", !Ref ExtraTagKeys], !Ref AWS::NoValue]
                    "Null":
                      aws:TagKeys: "false"
                - !Ref AWS::NoValue
              - !If
                - Propagates
                - Sid: ReadMetadataOptions
                  Effect: Allow
                  Action:
                    - ec2:DescribeLaunchTemplateVersions
                    - ec2:GetInstanceMetadataDefaults
                  Resource: "*"
                - !Ref AWS::NoValue
              - !If
                - Inherits
                - Sid: ReadNodegroups
                  Effect: Allow
                  Action: eks:DescribeNodegroup
                  Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:nodegroup/*
                - !Ref AWS::NoValue
              - !If
                - LabelsEC2Resources
                - Sid: ReadResources
                  Effect: Allow
                  Action:
                    - !If [LabelsSnapshots, "ec2:DescribeSnapshots", !Ref AWS::NoValue]
                    - !If [LabelsInterfaces, "ec2:DescribeNetworkInterfaces", !Ref AWS::NoValue]
                    - !If [LabelsAddresses, "ec2:DescribeAddresses", !Ref AWS::NoValue]
                    - !If [LabelsSecurityGroups, "ec2:DescribeSecurityGroups", !Ref AWS::NoValue]
                  Resource: "*"
                - !Ref AWS::NoValue
              - !If
                - LabelsEC2Resources
                - Sid: LabelResources
                  Effect: Allow
                  Action: ec2:CreateTags
                  Resource:
                    - !If [LabelsSnapshots, !Sub "arn:${AWS::Partition}:ec2:*:*:snapshot/*", !Ref AWS::NoValue] # its ARN has no account
                    - !If [LabelsInterfaces, !Sub "arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:network-interface/*", !Ref AWS::NoValue]
                    - !If [LabelsAddresses, !Sub "arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:elastic-ip/*", !Ref AWS::NoValue]
                    - !If [LabelsSecurityGroups, !Sub "arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:security-group/*", !Ref AWS::NoValue]
                  Condition:
                    ForAllValues:StringLike:
                      aws:TagKeys: !Ref ExtraTagKeys
                    "Null":
                      aws:TagKeys: "false"
                - !Ref AWS::NoValue
              - !If
                - LabelsBalancers
                - Sid: ReadBalancers
                  Effect: Allow
                  Action:
                    - elasticloadbalancing:DescribeLoadBalancers
                    - elasticloadbalancing:DescribeTags
                    - elasticloadbalancing:DescribeTargetGroups
                  Resource: "*"
                - !Ref AWS::NoValue
              - !If
                - LabelsBalancers
                - Sid: LabelBalancers
                  Effect: Allow
                  Action: elasticloadbalancing:AddTags
                  Resource:
                    - !Sub arn:${AWS::Partition}:elasticloadbalancing:*:${AWS::AccountId}:loadbalancer/*
                    - !Sub arn:${AWS::Partition}:elasticloadbalancing:*:${AWS::AccountId}:targetgroup/*
                  Condition:
                    ForAllValues:StringLike:
                      aws:TagKeys: !Ref ExtraTagKeys
                    "Null":
                      aws:TagKeys: "false"
                - !Ref AWS::NoValue
              - !If
                - InheritsFromCluster
                - Sid: ReadClusters
                  Effect: Allow
                  Action: eks:DescribeCluster
                  Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:cluster/*
                - !Ref AWS::NoValue

  # Unnamed and one to a region, so that no region's stack waits for another's.
  ForwarderRole:
    Type: AWS::IAM::Role
    Properties:
      Path: /clustertag/forwarder/
      PermissionsBoundary: !If [HasBoundary, !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}", !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: forwarder
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: ForwardEvents
                Effect: Allow
                Action: events:PutEvents
                Resource: !Ref HubBusArn

  LaunchRule:
    Type: AWS::Events::Rule
    Properties:
      Description: clustertag - instances and fleets are launched
      EventPattern:
        source: [aws.ec2]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [ec2.amazonaws.com]
          eventName: [RunInstances, CreateFleet]
          errorCode: [{exists: false}]
      Targets:
        - Id: hub
          Arn: !Ref HubBusArn
          RoleArn: !GetAtt ForwarderRole.Arn
          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}

  GroupRule:
    Type: AWS::Events::Rule
    Properties:
      Description: clustertag - a group is created
      EventPattern:
        source: [aws.autoscaling]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [autoscaling.amazonaws.com]
          eventName: [CreateAutoScalingGroup]
          errorCode: [{exists: false}]
      Targets:
        - Id: hub
          Arn: !Ref HubBusArn
          RoleArn: !GetAtt ForwarderRole.Arn
          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}

  GroupTagsRule:
    Type: AWS::Events::Rule
    Condition: FollowsTags
    Properties:
      Description: clustertag - the tags of a group change
      EventPattern:
        source: [aws.autoscaling]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [autoscaling.amazonaws.com]
          eventName: [CreateOrUpdateTags]
          errorCode: [{exists: false}]
      Targets:
        - Id: hub
          Arn: !Ref HubBusArn
          RoleArn: !GetAtt ForwarderRole.Arn
          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}

  NodegroupTagsRule:
    Type: AWS::Events::Rule
    Condition: FollowsEKSTags
    Properties:
      Description: clustertag - the tags of an EKS resource change
      EventPattern:
        source: [aws.eks]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [eks.amazonaws.com]
          eventName: [TagResource]
          errorCode: [{exists: false}]
      Targets:
        - Id: hub
          Arn: !Ref HubBusArn
          RoleArn: !GetAtt ForwarderRole.Arn
          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}

  ResourceRule:
    Type: AWS::Events::Rule
    Condition: FollowsEC2Resources
    Properties:
      Description: clustertag - a further resource of EC2 is created or attached
      EventPattern:
        source: [aws.ec2]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [ec2.amazonaws.com]
          eventName:
            - !If [LabelsVolumes, CreateVolume, !Ref AWS::NoValue]
            - !If [LabelsVolumes, AttachVolume, !Ref AWS::NoValue]
            - !If [LabelsSnapshots, CreateSnapshot, !Ref AWS::NoValue]
            - !If [LabelsSnapshots, CreateSnapshots, !Ref AWS::NoValue]
            - !If [LabelsSnapshots, CopySnapshot, !Ref AWS::NoValue]
            - !If [LabelsAddresses, AssociateAddress, !Ref AWS::NoValue]
            - !If [LabelsSecurityGroups, CreateSecurityGroup, !Ref AWS::NoValue]
          errorCode: [{exists: false}]
      Targets:
        - Id: hub
          Arn: !Ref HubBusArn
          RoleArn: !GetAtt ForwarderRole.Arn
          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}

  BalancerRule:
    Type: AWS::Events::Rule
    Condition: LabelsBalancers
    Properties:
      Description: clustertag - a load balancer or target group is created
      EventPattern:
        source: [aws.elasticloadbalancing]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventSource: [elasticloadbalancing.amazonaws.com]
          eventName: [CreateLoadBalancer, CreateTargetGroup]
          errorCode: [{exists: false}]
      Targets:
        - Id: hub
          Arn: !Ref HubBusArn
          RoleArn: !GetAtt ForwarderRole.Arn
          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}

  StateChangeRule:
    Type: AWS::Events::Rule
    Condition: FollowsState
    Properties:
      Description: clustertag - an instance starts running
      EventPattern:
        source: [aws.ec2]
        detail-type: [EC2 Instance State-change Notification]
        detail:
          state: [running]
      Targets:
        - Id: hub
          Arn: !Ref HubBusArn
          RoleArn: !GetAtt ForwarderRole.Arn
          DeadLetterConfig: {Arn: !GetAtt RuleDeadLetters.Arn}

  RuleDeadLetters:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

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
                  - !GetAtt LaunchRule.Arn
                  - !GetAtt GroupRule.Arn
                  - !If [FollowsTags, !GetAtt GroupTagsRule.Arn, !Ref AWS::NoValue]
                  - !If [FollowsEKSTags, !GetAtt NodegroupTagsRule.Arn, !Ref AWS::NoValue]
                  - !If [FollowsEC2Resources, !GetAtt ResourceRule.Arn, !Ref AWS::NoValue]
                  - !If [LabelsBalancers, !GetAtt BalancerRule.Arn, !Ref AWS::NoValue]
                  - !If [FollowsState, !GetAtt StateChangeRule.Arn, !Ref AWS::NoValue]

Outputs:
  RuleDeadLettersUrl:
    Description: Events that could not be forwarded.
    Value: !Ref RuleDeadLetters
