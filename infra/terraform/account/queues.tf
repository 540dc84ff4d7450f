# Queue is for the tagger, and PartsQueue has the worker's sweeps.
resource "aws_sqs_queue" "work" {
  for_each = {
    Queue      = { delay = var.delay_seconds, visibility = 750 }
    PartsQueue = { delay = 0, visibility = 5400 }
  }

  name                       = local.queue_names[each.key]
  delay_seconds              = each.value.delay
  visibility_timeout_seconds = each.value.visibility # six times the function's timeout, and the batch window
  message_retention_seconds  = 345600
  sqs_managed_sse_enabled    = true
  redrive_policy = jsonencode({
    deadLetterTargetArn = aws_sqs_queue.dead_letters["DeadLetters"].arn
    maxReceiveCount     = 20 # each back-off uses one; these last for over an hour
  })
}

resource "aws_sqs_queue" "dead_letters" {
  for_each = toset(["DeadLetters", "RuleDeadLetters"])

  name                      = local.queue_names[each.key]
  message_retention_seconds = 1209600
  sqs_managed_sse_enabled   = true
}

resource "aws_sqs_queue_policy" "rules" {
  for_each = { Queue = aws_sqs_queue.work["Queue"], RuleDeadLetters = aws_sqs_queue.dead_letters["RuleDeadLetters"] }

  queue_url = each.value.url
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "AcceptFromRules"
      Effect    = "Allow"
      Principal = { Service = "events.amazonaws.com" }
      Action    = "sqs:SendMessage"
      Resource  = each.value.arn
      Condition = { ArnEquals = { "aws:SourceArn" = [for rule in aws_cloudwatch_event_rule.this : rule.arn] } }
    }]
  })
}
