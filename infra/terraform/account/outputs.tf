output "hub" {
  description = "The input of this name of the members module. Null without organization_id."
  value = local.holds.IsHub ? {
    bus_arn              = aws_cloudwatch_event_bus.hub[0].arn
    role_arn             = aws_iam_role.function["tagger"].arn
    role_name            = var.role_name
    state_change_trigger = var.state_change_trigger
    alarm_topic_arn      = var.alarm_topic_arn
    default_sweep_region = local.holds.Sweeps && length(var.sweep_regions) == 0 ? local.region : ""
  } : null
}

output "log_group" {
  description = "Where the lines that \"clustertag undo\" reads are."
  value       = aws_cloudwatch_log_group.function["tagger"].name
}

output "dead_letters_arn" {
  description = "Events that the tagger gave up on."
  value       = aws_sqs_queue.dead_letters["DeadLetters"].arn
}

output "rule_dead_letters_url" {
  description = "Events that EventBridge could not queue."
  value       = aws_sqs_queue.dead_letters["RuleDeadLetters"].url
}
