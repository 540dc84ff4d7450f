# docs/operations.md says what to do about each alarm.
resource "aws_cloudwatch_metric_alarm" "this" {
  for_each = { for alarm in yamldecode(file("${local.definitions}/alarms.yaml")) : alarm.name => alarm if local.holds[try(alarm.when, "always")] }

  alarm_name          = "${var.name}-${each.key}"
  alarm_description   = each.value.description
  namespace           = each.value.namespace
  metric_name         = each.value.metric
  dimensions          = try({ QueueName = local.queue_names[each.value.queue] }, { FunctionName = local.function_names[each.value.function] })
  statistic           = can(each.value.queue) ? "Maximum" : "Sum"
  period              = 300
  evaluation_periods  = 1
  comparison_operator = "GreaterThanThreshold"
  threshold           = each.value.threshold
  treat_missing_data  = "notBreaching"
  alarm_actions       = compact([var.alarm_topic_arn])
}

resource "aws_cloudwatch_dashboard" "this" {
  dashboard_name = "${var.name}-${local.region}"
  dashboard_body = templatefile("${local.definitions}/dashboard.json", local.references)
}
