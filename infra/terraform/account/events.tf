locals {
  rules    = { for rule in yamldecode(file("${local.definitions}/rules.yaml")) : rule.name => rule if local.holds[try(rule.when, "always")] }
  bus_name = coalesce(one(aws_cloudwatch_event_bus.hub[*].name), "default")
}

resource "aws_cloudwatch_event_bus" "hub" {
  count = local.holds.IsHub ? 1 : 0

  name = var.name
}

resource "aws_cloudwatch_event_bus_policy" "hub" {
  count = local.holds.IsHub ? 1 : 0

  event_bus_name = local.bus_name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "AcceptFromOrganization"
      Effect    = "Allow"
      Principal = "*"
      Action    = "events:PutEvents"
      Resource  = aws_cloudwatch_event_bus.hub[0].arn
      Condition = { StringEquals = { "aws:PrincipalOrgID" = var.organization_id } }
    }]
  })
}

resource "aws_cloudwatch_event_rule" "this" {
  for_each = local.rules

  name           = "${var.name}-${each.key}"
  description    = each.value.description
  event_bus_name = local.bus_name
  event_pattern = can(each.value.calls) ? jsonencode({
    source      = ["aws.${each.value.service}"]
    detail-type = ["AWS API Call via CloudTrail"]
    detail = {
      eventSource = ["${each.value.service}.amazonaws.com"]
      eventName   = flatten([for when, calls in each.value.calls : calls if local.holds[when]])
      errorCode   = [{ exists = false }]
    }
    }) : jsonencode({
    source      = ["aws.${each.value.service}"]
    detail-type = ["EC2 Instance State-change Notification"]
    detail      = { state = each.value.states }
  })
}

resource "aws_cloudwatch_event_target" "queue" {
  for_each = local.rules

  target_id      = "queue"
  rule           = aws_cloudwatch_event_rule.this[each.key].name
  event_bus_name = local.bus_name
  arn            = aws_sqs_queue.work["Queue"].arn

  dead_letter_config {
    arn = aws_sqs_queue.dead_letters["RuleDeadLetters"].arn
  }

  # An event that both queues refuse is lost.
  depends_on = [aws_sqs_queue_policy.rules]
}

resource "aws_cloudwatch_event_rule" "schedule" {
  count = local.holds.Sweeps ? 1 : 0

  name                = "${var.name}-schedule"
  schedule_expression = coalesce(var.sweep_schedule, "rate(1 day)")
}

resource "aws_lambda_permission" "schedule" {
  count = local.holds.Sweeps ? 1 : 0

  statement_id  = "schedule"
  action        = "lambda:InvokeFunction"
  function_name = aws_lambda_function.this["sweeper"].function_name
  principal     = "events.amazonaws.com"
  source_arn    = aws_cloudwatch_event_rule.schedule[0].arn
}

resource "aws_cloudwatch_event_target" "sweeper" {
  count = local.holds.Sweeps ? 1 : 0

  target_id = "sweeper"
  rule      = aws_cloudwatch_event_rule.schedule[0].name
  arn       = aws_lambda_function.this["sweeper"].arn

  depends_on = [aws_lambda_permission.schedule]
}
