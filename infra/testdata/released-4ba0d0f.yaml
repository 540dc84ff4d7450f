# The templates of the release 4ba0d0f. A later one may add parameters that have a default, allowed values and outputs.
../template.yaml:
  Parameters:
    ConfigDigest: {Type: "String", Default: "", AllowedPattern: "([0-9a-f]{64})?"}
    ConfigData: {Type: "String", Default: "", AllowedPattern: "[A-Za-z0-9+/=]*"}
    BundledConfig: {Type: "String", Default: "", AllowedValues: ["", "true", "false"]}
    DryRun: {Type: "String", Default: "false", AllowedValues: ["true", "false"]}
    Volumes: {Type: "String", Default: "", AllowedValues: ["", "root", "launched"]}
    LegacyTag: {Type: "String", Default: "", AllowedValues: ["", "inherit", "always", "never"]}
    Clusters: {Type: "String", Default: ""}
    ExcludeAccounts: {Type: "String", Default: ""}
    DefaultName: {Type: "String", Default: "", AllowedValues: ["", "true", "false"]}
    CloudLabels: {Type: "String", Default: ""}
    MasterCloudLabels: {Type: "String", Default: ""}
    NodeCloudLabels: {Type: "String", Default: ""}
    BastionCloudLabels: {Type: "String", Default: ""}
    Inherit: {Type: "String", Default: ""}
    Overwrite: {Type: "String", Default: ""}
    TagGroups: {Type: "String", Default: "", AllowedValues: ["", "true", "false"]}
    TagFleets: {Type: "String", Default: "", AllowedValues: ["", "true", "false"]}
    GroupTags: {Type: "String", Default: ""}
    Propagate: {Type: "String", Default: ""}
    Resources: {Type: "String", Default: ""}
    ExternalManagedTags: {Type: "String", Default: ""}
    InheritFrom: {Type: "String", Default: ""}
    ExtraTagKeys: {Type: "CommaDelimitedList", Default: ""}
    PermissionsBoundary: {Type: "String", Default: ""}
    OrganizationId: {Type: "String", Default: "", AllowedPattern: "(o-[a-z0-9]{10,32})?"}
    RoleName: {Type: "String", Default: "clustertag-member", AllowedPattern: "[\\w+=,.@-]{1,64}"}
    StateChangeTrigger: {Type: "String", Default: "false", AllowedValues: ["true", "false"]}
    DelaySeconds: {Type: "Number", Default: 90, MinValue: 0, MaxValue: 900}
    MaxConcurrency: {Type: "Number", Default: 2, MinValue: 2, MaxValue: 1000}
    SweepConcurrency: {Type: "Number", Default: 4, MinValue: 2, MaxValue: 1000}
    SweepSchedule: {Type: "String", Default: "", AllowedPattern: "((rate|cron)\\(.+\\))?"}
    SweepRegions: {Type: "String", Default: ""}
    SweepAccounts: {Type: "String", Default: ""}
    LogRetentionDays: {Type: "Number", Default: 90, AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]}
    AlarmTopicArn: {Type: "String", Default: ""}
  Outputs: [HubRoleArn, HubBusArn, LogGroup, DeadLettersArn, RuleDeadLettersUrl]
member.yaml:
  Parameters:
    HomeRegion: {Type: "String", AllowedPattern: "[a-z]+(-[a-z]+)+-[0-9]+"}
    HubBusArn: {Type: "String", AllowedPattern: "arn:[a-z-]+:events:[a-z0-9-]+:[0-9]{12}:event-bus/.+"}
    HubRoleArn: {Type: "String", AllowedPattern: "arn:[a-z-]+:iam::[0-9]{12}:role/[^*?]+"}
    RoleName: {Type: "String", Default: "clustertag-member", AllowedPattern: "[\\w+=,.@-]{1,64}"}
    PermissionsBoundaryName: {Type: "String", Default: ""}
    AlarmTopicArn: {Type: "String", Default: "", AllowedPattern: "(arn:[a-z-]+:sns:[a-z0-9-]+:[0-9]{12}:.+)?"}
    ExtraTagKeys: {Type: "CommaDelimitedList", Default: ""}
    LegacyTag: {Type: "String", Default: "", AllowedValues: ["", "inherit", "always", "never"]}
    DefaultName: {Type: "String", Default: "", AllowedValues: ["", "true", "false"]}
    TagGroups: {Type: "String", Default: "", AllowedValues: ["", "true", "false"]}
    TagFleets: {Type: "String", Default: "", AllowedValues: ["", "true", "false"]}
    Inherit: {Type: "String", Default: ""}
    Overwrite: {Type: "String", Default: ""}
    Propagate: {Type: "String", Default: ""}
    Resources: {Type: "String", Default: ""}
    InheritFrom: {Type: "String", Default: ""}
    StateChangeTrigger: {Type: "String", Default: "false", AllowedValues: ["true", "false"]}
  Outputs: [RuleDeadLettersUrl]
stackset.yaml:
  Parameters:
    OrganizationalUnitIds: {Type: "CommaDelimitedList"}
    Regions: {Type: "CommaDelimitedList"}
    CallAs: {Type: "String", Default: "SELF", AllowedValues: ["SELF", "DELEGATED_ADMIN"]}
    FailureTolerancePercentage: {Type: "Number", Default: 0, MinValue: 0, MaxValue: 100}
    MemberTemplateUrl: {Type: "String", Default: "", AllowedPattern: "(https://.+)?"}
    HubStackName: {Type: "String", Default: "clustertag"}
    HubBusArn: {Type: "String", Default: "", AllowedPattern: "(arn:[a-z-]+:events:[a-z0-9-]+:[0-9]{12}:event-bus/.+)?"}
    HubRoleArn: {Type: "String", Default: "", AllowedPattern: "(arn:[a-z-]+:iam::[0-9]{12}:role/[^*?]+)?"}
    RoleName: {Type: "String", Default: "clustertag-member", AllowedPattern: "[\\w+=,.@-]{1,64}"}
    PermissionsBoundaryName: {Type: "String", Default: ""}
    AlarmTopicArn: {Type: "String", Default: "", AllowedPattern: "(arn:[a-z-]+:sns:[a-z0-9-]+:[0-9]{12}:.+)?"}
    ExtraTagKeys: {Type: "CommaDelimitedList", Default: ""}
    LegacyTag: {Type: "String", Default: "", AllowedValues: ["", "inherit", "always", "never"]}
    DefaultName: {Type: "String", Default: "", AllowedValues: ["", "true", "false"]}
    TagGroups: {Type: "String", Default: "", AllowedValues: ["", "true", "false"]}
    TagFleets: {Type: "String", Default: "", AllowedValues: ["", "true", "false"]}
    Inherit: {Type: "String", Default: ""}
    Overwrite: {Type: "String", Default: ""}
    Propagate: {Type: "String", Default: ""}
    Resources: {Type: "String", Default: ""}
    InheritFrom: {Type: "String", Default: ""}
    StateChangeTrigger: {Type: "String", Default: "false", AllowedValues: ["true", "false"]}
trail.yaml:
  Parameters:
    RetentionDays: {Type: "Number", Default: 30, MinValue: 1}
