AWSTemplateFormatVersion: "2010-09-09"
Description: clustertag - rolls infra/member.yaml out to an organization's accounts, new ones included

Parameters:
  MemberTemplateUrl:
    Type: String
    AllowedPattern: "https://.+"
    Description: The S3 URL of a copy of infra/member.yaml.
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

Resources:
  # A service-managed StackSet skips the management account. To cover that one,
  # deploy infra/member.yaml there as an ordinary stack.
  Members:
    Type: AWS::CloudFormation::StackSet
    Properties:
      StackSetName: !Ref AWS::StackName
      TemplateURL: !Ref MemberTemplateUrl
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
        FailureTolerancePercentage: 25
      StackInstancesGroup:
        - Regions: !Ref Regions
          DeploymentTargets:
            OrganizationalUnitIds: !Ref OrganizationalUnitIds
      Parameters:
        - {ParameterKey: HomeRegion, ParameterValue: !Select [0, !Ref Regions]}
        - {ParameterKey: ExtraTagKeys, ParameterValue: !Join [",", !Ref ExtraTagKeys]}
        - {ParameterKey: HubBusArn, ParameterValue: !Ref HubBusArn}
        - {ParameterKey: HubRoleArn, ParameterValue: !Ref HubRoleArn}
        - {ParameterKey: RoleName, ParameterValue: !Ref RoleName}
        - {ParameterKey: PermissionsBoundaryName, ParameterValue: !Ref PermissionsBoundaryName}
        - {ParameterKey: LegacyTag, ParameterValue: !Ref LegacyTag}
        - {ParameterKey: DefaultName, ParameterValue: !Ref DefaultName}
        - {ParameterKey: TagGroups, ParameterValue: !Ref TagGroups}
        - {ParameterKey: TagFleets, ParameterValue: !Ref TagFleets}
        - {ParameterKey: Inherit, ParameterValue: !Ref Inherit}
        - {ParameterKey: Overwrite, ParameterValue: !Ref Overwrite}
        - {ParameterKey: Propagate, ParameterValue: !Ref Propagate}
        - {ParameterKey: Resources, ParameterValue: !Ref Resources}
        - {ParameterKey: InheritFrom, ParameterValue: !Ref InheritFrom}
        - {ParameterKey: StateChangeTrigger, ParameterValue: !Ref StateChangeTrigger}
