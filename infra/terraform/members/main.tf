# Rolls infra/member.yaml out to an organization's accounts, new ones included. A service-managed
# StackSet skips the management account.

module "parameters" {
  source      = "../parameters"
  config_file = var.config_file
}

resource "aws_cloudformation_stack_set" "members" {
  name             = var.name
  template_body    = file("${path.module}/../../member.yaml")
  permission_model = "SERVICE_MANAGED"
  call_as          = var.call_as
  capabilities     = ["CAPABILITY_NAMED_IAM"]

  parameters = merge(module.parameters.values, {
    HomeRegion              = var.regions[0]
    HubBusArn               = var.hub.bus_arn
    HubRoleArn              = var.hub.role_arn
    RoleName                = var.hub.role_name
    StateChangeTrigger      = tostring(var.hub.state_change_trigger)
    AlarmTopicArn           = var.hub.alarm_topic_arn
    PermissionsBoundaryName = var.permissions_boundary_name
  })

  auto_deployment {
    enabled                          = true
    retain_stacks_on_account_removal = false
  }

  managed_execution {
    active = true
  }

  operation_preferences {
    region_concurrency_type      = "PARALLEL"
    max_concurrent_percentage    = 25
    failure_tolerance_percentage = var.failure_tolerance_percentage
  }

  lifecycle {
    ignore_changes = [administration_role_arn] # AWS fills it in

    precondition {
      # The hub's module is applied first, so it cannot take the regions from this one.
      condition     = var.hub.default_sweep_region == "" || toset(var.regions) == toset([var.hub.default_sweep_region])
      error_message = "The hub would sweep only ${var.hub.default_sweep_region}. Give its module sweep_regions = ${jsonencode(var.regions)}, or sweep_schedule = \"off\"."
    }
    precondition {
      # In base64, three bytes take four characters.
      condition     = length(trimsuffix(trimsuffix(base64encode(module.parameters.values.ExtraTagKeys), "="), "=")) <= ceil(4096 * 4 / 3)
      error_message = "The members' policy must list ${length(split(",", module.parameters.values.ExtraTagKeys))} tag keys, which is over the 4,096 bytes that CloudFormation takes in a parameter. Use fewer or shorter keys, or a pattern under inherit that covers several."
    }
  }
}

# One for each unit and region, so that adding either replaces no account's stack.
resource "aws_cloudformation_stack_set_instance" "members" {
  for_each = { for pair in setproduct(var.organizational_unit_ids, toset(var.regions)) : join(" ", pair) => pair }

  stack_set_name            = aws_cloudformation_stack_set.members.name
  stack_set_instance_region = each.value[1]
  call_as                   = var.call_as

  deployment_targets {
    organizational_unit_ids = [each.value[0]]
  }

  operation_preferences {
    concurrency_mode             = "SOFT_FAILURE_TOLERANCE" # or a tolerance of 0 would mean one account at a time
    max_concurrent_percentage    = 25
    failure_tolerance_percentage = var.failure_tolerance_percentage
  }
}
