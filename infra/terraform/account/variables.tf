variable "config_file" {
  description = "The path of the configuration file."
  type        = string
  nullable    = false
}

variable "dry_run" {
  description = "Log what would be written, and write nothing. False does not override dryRun in the file."
  type        = bool
  default     = true
  nullable    = false
}

variable "name" {
  description = "The start of every resource's name."
  type        = string
  default     = "clustertag"

  validation {
    condition     = can(regex("^[A-Za-z][A-Za-z0-9-]{0,35}$", var.name))
    error_message = "Want up to 36 letters, digits and dashes, with a letter first."
  }
}

variable "bundle" {
  description = "The folder of the release's bundle, which has the functions' zips. By default the one that this module is in."
  type        = string
  default     = null
}

variable "permissions_boundary" {
  description = "The ARN of a permissions boundary for the roles."
  type        = string
  default     = null
}

variable "organization_id" {
  description = "Serve this organization through a central bus. Every account, this one too, then needs the members module's stack."
  type        = string
  default     = ""

  validation {
    condition     = can(regex("^(o-[a-z0-9]{10,32})?$", var.organization_id))
    error_message = "Want an organization's id, such as o-a1b2c3d4e5."
  }
}

variable "role_name" {
  description = "The role to assume in the organization's other accounts."
  type        = string
  default     = "clustertag-member"

  validation {
    condition     = can(regex("^[\\w+=,.@-]{1,64}$", var.role_name))
    error_message = "Want the name of an IAM role, not its ARN."
  }
}

variable "state_change_trigger" {
  description = "Also act when an instance starts running. This needs no trail."
  type        = bool
  default     = false
}

variable "delay_seconds" {
  description = "How long an event waits. A group's tags can reach an instance a minute late."
  type        = number
  default     = 90
}

variable "max_concurrency" {
  description = "How many batches of events are worked on at once. At least 2."
  type        = number
  default     = 2
}

variable "sweep_concurrency" {
  description = "How many regions are swept at once. At least 2."
  type        = number
  default     = 4
}

variable "sweep_schedule" {
  description = "When to sweep, such as rate(6 hours), or off. Empty means every day."
  type        = string
  default     = ""

  validation {
    condition     = can(regex("^((rate|cron)\\(.+\\)|off)?$", var.sweep_schedule))
    error_message = "Want rate(...), cron(...) or off."
  }
}

variable "sweep_regions" {
  description = "The regions to sweep. By default this one. In a hub, give the members' regions."
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for region in var.sweep_regions : can(regex("^[a-z]+(-[a-z]+)+-[0-9]+$", region))])
    error_message = "Want regions, such as us-east-1."
  }
}

variable "sweep_accounts" {
  description = "The accounts to sweep. By default the organization's, or else this one."
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for id in var.sweep_accounts : can(regex("^[0-9]{12}$", id))])
    error_message = "Want account ids of 12 digits, in quotes."
  }
}

variable "log_retention_days" {
  description = "How long logs are kept, and so how far back \"clustertag undo\" reaches."
  type        = number
  default     = 90
}

variable "alarm_topic_arn" {
  description = "The ARN of an SNS topic for the alarms."
  type        = string
  default     = ""
}
