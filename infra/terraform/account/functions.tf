locals {
  bundle = coalesce(var.bundle, "${path.module}/../../..")

  # Each program has a zip, a role and a log group. The worker is the tagger's program again, for sweeps.
  programs = toset(local.holds.Sweeps ? ["tagger", "sweeper"] : ["tagger"])
  functions = { for name, function in {
    tagger  = { program = "tagger", memory = 256, timeout = 120 }
    worker  = { program = "tagger", memory = 1024, timeout = 900 }
    sweeper = { program = "sweeper", memory = 128, timeout = 120 }
  } : name => function if contains(local.programs, function.program) }

  shared_variables = {
    CLUSTERTAG_CONFIG    = "/opt/${local.layer_name}"
    CLUSTERTAG_DRY_RUN   = var.dry_run ? "true" : ""
    CLUSTERTAG_ROLE_NAME = local.holds.IsHub ? var.role_name : ""
  }
  sweep_variables = {
    CLUSTERTAG_ORGANIZATION_ID = var.organization_id
    CLUSTERTAG_SWEEP_ACCOUNTS  = join(",", var.sweep_accounts)
    CLUSTERTAG_SWEEP_REGIONS   = join(",", var.sweep_regions)
  }
  variables = { for name, all in { tagger = local.shared_variables, sweeper = merge(local.shared_variables, local.sweep_variables) } :
    name => { for key, value in all : key => value if value != "" }
  }
  queue_variables = {
    tagger  = { CLUSTERTAG_PARTS_QUEUE_URL = aws_sqs_queue.work["PartsQueue"].url }
    worker  = {}
    sweeper = { CLUSTERTAG_QUEUE_URL = aws_sqs_queue.work["Queue"].url }
  }
}

resource "aws_cloudwatch_log_group" "function" {
  for_each = local.programs

  name              = "/aws/lambda/${var.name}-${each.key}"
  retention_in_days = var.log_retention_days
}

resource "aws_lambda_function" "this" {
  for_each = local.functions

  function_name    = "${var.name}-${each.key}"
  filename         = "${local.bundle}/${each.value.program}.zip"
  source_code_hash = filebase64sha256("${local.bundle}/${each.value.program}.zip")
  architectures    = regex("Architectures: \\[(\\w+)\\]", file("${local.bundle}/template.yaml"))
  runtime          = "provided.al2023"
  handler          = "bootstrap"
  timeout          = each.value.timeout
  memory_size      = each.value.memory
  layers           = [aws_lambda_layer_version.config.arn]
  role             = aws_iam_role.function[each.value.program].arn

  environment {
    variables = merge(local.variables[each.value.program], local.queue_variables[each.key])
  }

  logging_config {
    log_group             = aws_cloudwatch_log_group.function[each.value.program].name
    log_format            = "JSON"
    application_log_level = "INFO" # a higher level drops the metrics, and the lines that undo reads
    system_log_level      = "WARN"
  }

  lifecycle {
    precondition {
      # Lambda allows 4,096 bytes, of which a queue's URL and its name take up to 180.
      condition     = length(jsonencode(local.variables[each.value.program])) <= 4096 - 180
      error_message = "The function's variables are over Lambda's 4,096 bytes. Shorten sweep_accounts."
    }
  }

  # A new configuration starts only once the role allows its keys.
  depends_on = [aws_iam_role_policy.function]
}

resource "aws_lambda_event_source_mapping" "tagger" {
  for_each = {
    Queue      = { function = "tagger", batch = 100, window = 10, concurrency = var.max_concurrency }
    PartsQueue = { function = "worker", batch = 1, window = 0, concurrency = var.sweep_concurrency }
  }

  function_name                      = aws_lambda_function.this[each.value.function].arn
  event_source_arn                   = aws_sqs_queue.work[each.key].arn
  batch_size                         = each.value.batch
  maximum_batching_window_in_seconds = each.value.window
  function_response_types            = ["ReportBatchItemFailures"]

  scaling_config {
    maximum_concurrency = each.value.concurrency
  }
}
