variable "config_file" {
  description = "The path of the configuration file: the same as the hub's."
  type        = string
  nullable    = false
}

variable "hub" {
  description = "The account module's output of this name."
  type = object({
    bus_arn              = string
    role_arn             = string
    role_name            = optional(string, "clustertag-member")
    state_change_trigger = optional(bool, false)
    alarm_topic_arn      = optional(string, "")
    default_sweep_region = optional(string, "") # the hub's own region, if it sweeps that for lack of sweep_regions
  })
  nullable = false
}

variable "organizational_unit_ids" {
  description = "The organization's root (r-...), or some of its units (ou-...)."
  type        = set(string)

  validation {
    condition     = length(var.organizational_unit_ids) > 0
    error_message = "Want at least one id."
  }
}

variable "regions" {
  description = "The regions to forward events from. The first makes the role, so keep it first."
  type        = list(string)

  validation {
    condition     = length(var.regions) > 0
    error_message = "Want at least one region."
  }
}

variable "name" {
  description = "The StackSet's name."
  type        = string
  default     = "clustertag-members"
}

variable "call_as" {
  description = "SELF in the management account, or else DELEGATED_ADMIN."
  type        = string
  default     = "SELF"
}

variable "failure_tolerance_percentage" {
  description = "The share of a region's accounts that may fail while the apply still succeeds."
  type        = number
  default     = 0
}

variable "permissions_boundary_name" {
  description = "The name, with its path, of a policy in each account that bounds the roles."
  type        = string
  default     = ""
}
