# docs/permissions.md gives the reason for each statement.

locals {
  statements = [for s in yamldecode(templatefile("${local.definitions}/statements.yaml", local.references)) : {
    roles = s.roles
    sid   = s.sid
    lists = { for field in ["actions", "resources", "keys"] : field => flatten([
      for when, items in try(s[field], {}) : [
        for item in items : item == "ExtraTagKeys" ? split(",", local.parameters.ExtraTagKeys) : [item]
      ] if local.holds[when]
    ]) }
    limits_keys   = can(s.keys)
    denied_keys   = try(s.deniedKeys, [])
    string_equals = try(s.stringEquals, {})
  } if local.holds[try(s.when, "always")]]

  policies = { for role in local.programs : role => jsonencode({
    Version = "2012-10-17"
    Statement = [for s in local.statements : merge(
      { Sid = s.sid, Effect = length(s.denied_keys) > 0 ? "Deny" : "Allow", Action = s.lists.actions, Resource = s.lists.resources },
      s.limits_keys ? { Condition = { "ForAllValues:StringLike" = { "aws:TagKeys" = s.lists.keys }, "Null" = { "aws:TagKeys" = "false" } } } : null,
      length(s.denied_keys) > 0 ? { Condition = { "ForAnyValue:StringLike" = { "aws:TagKeys" = s.denied_keys } } } : null,
      length(s.string_equals) > 0 ? { Condition = { StringEquals = s.string_equals } } : null,
    ) if contains(s.roles, role)]
  }) }
  policy_sizes = { for role, policy in local.policies : role => length(replace(policy, "/\\s/", "")) } # IAM does not count white space
}

resource "aws_iam_role" "function" {
  for_each = local.programs

  name                 = "${var.name}-${each.key}-${local.region}"
  path                 = "/clustertag/${each.key}/" # doctor looks here
  permissions_boundary = var.permissions_boundary
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "lambda.amazonaws.com" }, Action = "sts:AssumeRole" }]
  })
}

resource "aws_iam_role_policy" "function" {
  for_each = local.programs

  name   = each.key
  role   = aws_iam_role.function[each.key].name
  policy = local.policies[each.key]

  lifecycle {
    precondition {
      condition     = local.policy_sizes[each.key] <= 10240
      error_message = "The role's policy must list ${length(split(",", local.parameters.ExtraTagKeys))} tag keys. That makes it ${local.policy_sizes[each.key]} characters, and IAM takes 10,240. Use fewer or shorter keys, or a pattern under inherit that covers several."
    }
  }
}
