output "parameters" {
  description = "The parameters of infra/member.yaml, for the management account's own stack."
  value       = aws_cloudformation_stack_set.members.parameters
}
