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
    string_equals = try(s.stringEquals, {})
  } if local.holds[try(s.when, "always")]]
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

  name = each.key
  role = aws_iam_role.function[each.key].name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [for s in local.statements : merge(
      { Sid = s.sid, Effect = "Allow", Action = s.lists.actions, Resource = s.lists.resources },
      s.limits_keys ? { Condition = { "ForAllValues:StringLike" = { "aws:TagKeys" = s.lists.keys }, "Null" = { "aws:TagKeys" = "false" } } } : null,
      length(s.string_equals) > 0 ? { Condition = { StringEquals = s.string_equals } } : null,
    ) if contains(s.roles, each.key)]
  })
}
