# Fleet's mailbox: what `tofu output -json | fleet cloud connect` reads, and the next command.

output "mailbox_url" {
  value = local.mailbox_url
}

output "mailbox_listen" {
  value     = azurerm_servicebus_queue_authorization_rule.relay_listen.primary_connection_string
  sensitive = true
}

output "mailbox_send" {
  value     = azurerm_servicebus_queue_authorization_rule.relay_send.primary_connection_string
  sensitive = true
}

output "peer_listen" {
  value     = azurerm_servicebus_queue_authorization_rule.peer_listen.primary_connection_string
  sensitive = true
}

output "peer_send" {
  value     = azurerm_servicebus_queue_authorization_rule.peer_send.primary_connection_string
  sensitive = true
}

output "teams_app_id" {
  value = azuread_application.bot.client_id
}

output "teams_app_secret" {
  value     = azuread_application_password.bot.value
  sensitive = true
}

output "teams_tenant_id" {
  value = local.tenant_id
}

output "teams_owner_id" {
  value = local.owner_id
}

output "speech_key" {
  value     = azurerm_cognitive_account.speech.secondary_access_key
  sensitive = true
}

output "speech_region" {
  value = var.location
}

output "teams_app_secret_expires" {
  value = azuread_application_password.bot.end_date
}

output "deploy_command" {
  value = "az functionapp deployment source config-zip --build-remote true --src fleet-function.zip ${local.function_arguments}"
}
