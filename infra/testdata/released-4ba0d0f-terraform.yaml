# The Terraform modules of the release 4ba0d0f. A later one may add outputs, and variables that have a default.
account:
  variables:
    config_file: {type: "string", default: 'null'}
    config: {type: "string", default: 'null'}
    dry_run: {type: "bool", default: 'true'}
    name: {type: "string", default: '"clustertag"'}
    bundle: {type: "string", default: 'null'}
    bundled_config: {type: "bool", default: 'false'}
    permissions_boundary: {type: "string", default: 'null'}
    organization_id: {type: "string", default: '""'}
    role_name: {type: "string", default: '"clustertag-member"'}
    state_change_trigger: {type: "bool", default: 'false'}
    delay_seconds: {type: "number", default: '90'}
    max_concurrency: {type: "number", default: '2'}
    sweep_concurrency: {type: "number", default: '4'}
    sweep_schedule: {type: "string", default: '""'}
    sweep_regions: {type: "list(string)", default: '[]'}
    sweep_accounts: {type: "list(string)", default: '[]'}
    log_retention_days: {type: "number", default: '90'}
    alarm_topic_arn: {type: "string", default: '""'}
  outputs: [hub, log_group, dead_letters_arn, rule_dead_letters_url]
members:
  variables:
    config_file: {type: "string", default: 'null'}
    config: {type: "string", default: 'null'}
    hub: {type: "object"}
    organizational_unit_ids: {type: "set(string)"}
    regions: {type: "list(string)"}
    name: {type: "string", default: '"clustertag-members"'}
    call_as: {type: "string", default: '"SELF"'}
    failure_tolerance_percentage: {type: "number", default: '0'}
    permissions_boundary_name: {type: "string", default: '""'}
  outputs: [parameters]
parameters:
  variables:
    config_file: {type: "string", default: 'null'}
    config: {type: "string", default: 'null'}
  outputs: [layer_file, values]
