# clustertag for one account and region, or as an organization's hub: what template.yaml makes,
# from the same infra/definitions.

data "aws_caller_identity" "this" {}
data "aws_partition" "this" {}
data "aws_region" "this" {}

module "parameters" {
  source      = "../parameters"
  config_file = var.config_file
}

locals {
  account     = data.aws_caller_identity.this.account_id
  partition   = data.aws_partition.this.partition
  region      = data.aws_region.this.region
  definitions = "${path.module}/../../definitions"

  parameters = merge(module.parameters.values, {
    OrganizationId     = var.organization_id
    StateChangeTrigger = tostring(var.state_change_trigger)
    SweepSchedule      = var.sweep_schedule
    SweepAccounts      = join(",", var.sweep_accounts)
  })

  # Whether each condition holds, by its name.
  conditions = yamldecode(file("${local.definitions}/conditions.yaml"))
  tests = { for c in local.conditions : c.name => try(
    local.parameters[c.parameter] == c.is,
    local.parameters[c.parameter] != c.isNot,
    strcontains(local.parameters[c.parameter], c.has),
  ) if can(c.parameter) }
  holds = merge(
    { always = true },
    local.tests,
    { for c in local.conditions : c.name => anytrue([for name in c.anyOf : local.tests[name]]) if can(c.anyOf) },
    { for c in local.conditions : c.name => alltrue([for name in c.allOf : local.tests[name]]) if can(c.allOf) },
  )

  queue_names = {
    Queue           = "${var.name}-events"
    PartsQueue      = "${var.name}-parts"
    DeadLetters     = "${var.name}-dead-letters"
    RuleDeadLetters = "${var.name}-rule-dead-letters"
  }
  function_names = { TaggerFunction = "${var.name}-tagger", WorkerFunction = "${var.name}-worker", SweeperFunction = "${var.name}-sweeper" }

  # What the definitions refer to. The ARNs are spelled out, so that the first plan shows the policies.
  references = merge(
    local.function_names,
    { for id, name in local.queue_names : id => { QueueName = name, Arn = "arn:${local.partition}:sqs:${local.region}:${local.account}:${name}" } },
    { for id, name in local.function_names : replace(id, "Function", "Logs") => { Arn = "arn:${local.partition}:logs:${local.region}:${local.account}:log-group:/aws/lambda/${name}:*" } },
    { Partition = local.partition, Region = local.region, AccountId = local.account, RoleName = var.role_name, OrganizationId = var.organization_id },
  )
}
