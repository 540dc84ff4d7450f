// Package infra holds the templates for member accounts, and the tests that keep
// them and template.yaml in step with the code.
package infra
