# Derives from a configuration file what "clustertag keys --format sam" does. It is for the two
# modules beside it, and makes no resource.

terraform {
  required_version = ">= 1.5"
}

variable "config_file" {
  description = "The path of the configuration file."
  type        = string
  nullable    = false
}

locals {
  text = trimprefix(file(var.config_file), "\ufeff")
  # yamldecode refuses a file that has only comments.
  is_empty = length(regexall("(?m)^[ \\t]*[^#\\s]", replace(local.text, "/(?m)^---/", ""))) == 0
  file     = yamldecode(local.is_empty ? "{}" : local.text)

  settings = yamldecode(file("${path.module}/../../definitions/settings.yaml"))

  # A list may be given as one item, and any setting may be blank.
  given_lists = { for name in concat(["clusters"], [for s in local.settings : s.name if length(s.values) == 0]) :
    name => compact([for item in flatten([try(local.file[name], [])]) : tostring(item)])
  }
  # A cost tag counts as a key under inherit.
  cost_keys = sort(distinct(compact([for key in try(keys(local.file.costTags), flatten([local.file.costTags]), []) : tostring(key)])))
  lists = merge(local.given_lists, {
    inherit = concat(local.given_lists.inherit, [for key in local.cost_keys : key if !contains(local.given_lists.inherit, key)])
  })
  choices       = { for s in local.settings : s.name => try(lower(tostring(local.file[s.name])), s.default) if length(s.values) > 0 }
  wrong_choices = [for s in local.settings : s.name if length(s.values) > 0 && !contains(s.values, lookup(local.choices, s.name, ""))]

  # A table's path starts from the configuration's folder.
  tables = try([for table in local.file.tables : table], [])
  table_paths = { for name in distinct([for table in local.tables : try(tostring(table.file), "")]) :
    name => can(regex("^(/|[A-Za-z]:)", name)) ? name : "${dirname(var.config_file)}/${name}"
  }
  missing_tables = [for path in local.table_paths : path if !try(fileexists(path), false)]

  # The file's own labels, and those of each table, count as a rule for every role.
  rules = [for rule in flatten([local.file, try([for rule in local.file.rules : rule], []), local.tables]) : {
    keys  = concat(try(keys(rule.cloudLabels), []), try(keys(rule.groupTags), []), try(keys(rule.labels), []))
    roles = [for pattern in flatten([try(rule.when.role, "*")]) : pattern == "master" ? "control-plane" : pattern]
  }]
  label_keys = flatten([for rule in local.rules : [
    for role in ["control-plane", "bastion", "node"] : [
      for pair in setproduct(rule.keys, coalescelist(local.lists.clusters, ["*"])) :
      replace(replace(replace(pair[0], "/\\{(account|region|nodegroup|namespace)\\}/", "*"), "{role}", role), "{cluster}", pair[1])
    ] if anytrue([for pattern in rule.roles : can(regex("^${replace(pattern, "*", ".*")}$", role))])
  ]])
  keys = sort(distinct([for key in concat(local.lists.inherit, local.label_keys, local.choices.defaultName == "true" ? ["Name"] : []) :
    key if key != "KubernetesCluster" && !startswith(key, "kubernetes.io/cluster/")
  ]))

  # In a policy "?" and "$" have a meaning, so they are escaped. What IAM does not allow, and what
  # CloudFormation or SAM would alter, becomes "?", which stands for any one character.
  policy_keys = [for key in local.keys :
    replace(replace(key, "/[?$]/", join("", ["$$", "{$0}"])), "/[,\"'\\\\]|[^ -~\\x{A0}-\\x{AC}\\x{AE}-\\x{FF}]|^\\p{Zs}|\\p{Zs}$/", "?")
  ]
  csv = { for name, items in local.lists :
    name => join(",", [for item in items : can(regex("[,\"\\r\\n]|^[\\s\\p{Zs}]", item)) ? "\"${replace(item, "\"", "\"\"")}\"" : item])
  }

  # yamldecode turns 0012 into 12, and "on" into true. clustertag keeps the spelling.
  respelled = [for key in distinct(flatten([[for rule in local.rules : rule.keys], values(local.lists)])) :
    key if can(regex("^(true|false|[-+]?[0-9.]+|[-+]?Inf|[0-9]{4}-[0-9-]+T[0-9:]+Z)$", key)) && !strcontains(local.text, "\"${key}\"") && !strcontains(local.text, "'${key}'")
  ]
  unknown_fields = setsubtract(keys(local.file), keys(jsondecode(file("${path.module}/../../../schema/config.json")).properties))
}

output "layer_file" {
  description = "The file that brings the configuration to the functions, as \"clustertag init\" makes it."
  value = jsonencode({
    config = filebase64(var.config_file)
    files  = { for name, path in local.table_paths : name => filebase64(path) if !contains(local.missing_tables, path) }
  })
}

output "values" {
  description = "The template parameters that decide what the roles may do."
  value = merge(
    { ExtraTagKeys = join(",", local.policy_keys) },
    { for s in local.settings : s.parameter => merge(local.choices, local.csv)[s.name] },
  )

  precondition {
    condition     = length(local.missing_tables) == 0
    error_message = "config_file names tables that do not exist: ${join(", ", local.missing_tables)}."
  }
  precondition {
    condition     = length(local.unknown_fields) == 0
    error_message = "config_file has unknown fields: ${join(", ", local.unknown_fields)}. \"clustertag keys --config FILE\" names the line and the right spelling."
  }
  precondition {
    condition     = length(local.respelled) == 0
    error_message = "config_file has a key or pattern that Terraform reads as a number, a date or a switch (${join(", ", local.respelled)}). Put quotes around it."
  }
  precondition {
    condition     = length(local.wrong_choices) == 0
    error_message = "config_file has a wrong value for ${join(", ", local.wrong_choices)}. \"clustertag keys --config FILE\" names the line."
  }
}
