# What a team's own Terraform manages. The test replaces each comment that names a type with
# the block that "clustertag keys" prints for that type.

variable "ami" {
  type = string
}

variable "team" {
  default = "first"
}

variable "ownership" {
  default = "shared"
}

resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "this" {
  vpc_id            = aws_vpc.this.id
  cidr_block        = "10.0.0.0/24"
  availability_zone = "us-east-1a"
  tags              = { "kubernetes.io/cluster/prod" = var.ownership, Team = var.team }
}

resource "aws_sqs_queue" "unrelated" {
  name = "unrelated"
  tags = { Team = var.team }
}

resource "aws_instance" "this" {
  ami           = var.ami
  instance_type = "t3.small"
  subnet_id     = aws_subnet.this.id
  tags          = { "kubernetes.io/cluster/prod" = "owned", Owner = var.team }

  # aws_instance
}

resource "aws_launch_template" "this" {
  image_id      = var.ami
  instance_type = "t3.small"
}

resource "aws_autoscaling_group" "this" {
  name                      = "nodes"
  min_size                  = 1
  max_size                  = 1
  vpc_zone_identifier       = [aws_subnet.this.id]
  wait_for_capacity_timeout = "0"

  launch_template {
    id      = aws_launch_template.this.id
    version = "1"
  }

  tag {
    key                 = "kubernetes.io/cluster/prod"
    value               = "owned"
    propagate_at_launch = false
  }

  # aws_autoscaling_group
}

output "instance" {
  value = aws_instance.this.id
}

output "subnet" {
  value = aws_subnet.this.id
}

output "queue" {
  value = aws_sqs_queue.unrelated.url
}
