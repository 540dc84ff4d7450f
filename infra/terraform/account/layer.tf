# The configuration reaches the functions in a layer, as one file that is named after its digest.

locals {
  has_layer  = var.config_file != null
  layer_name = local.has_layer ? "${sha256(module.parameters.layer_file)}.pack" : ""
}

data "archive_file" "config" {
  count = local.has_layer ? 1 : 0

  type             = "zip"
  output_path      = "${path.root}/.terraform/clustertag/${local.layer_name}.zip"
  output_file_mode = "0644" # Lambda reads it as another user

  source {
    filename = local.layer_name
    content  = module.parameters.layer_file
  }
}

resource "aws_lambda_layer_version" "config" {
  count = local.has_layer ? 1 : 0

  layer_name  = "${var.name}-config"
  description = "The configuration of clustertag"
  filename    = data.archive_file.config[0].output_path # it has the digest, so a changed file makes a new version

  lifecycle {
    create_before_destroy = true

    precondition {
      condition     = !var.bundled_config
      error_message = "config_file needs no file in the zips. Leave bundled_config out."
    }
  }
}
