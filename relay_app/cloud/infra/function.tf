# Fleet's mailbox: the Function, its rights, its log, and Speech.

resource "azurerm_cognitive_account" "speech" {
  name                = "${local.unique_name}-speech"
  resource_group_name = azurerm_resource_group.mailbox.name
  location            = var.location
  kind                = "SpeechServices"
  sku_name            = "S0"
}

resource "azurerm_log_analytics_workspace" "mailbox" {
  name                = local.unique_name
  resource_group_name = azurerm_resource_group.mailbox.name
  location            = var.location
  retention_in_days   = 30
  daily_quota_gb      = 0.1
}

resource "azurerm_application_insights" "mailbox" {
  name                = local.unique_name
  resource_group_name = azurerm_resource_group.mailbox.name
  location            = var.location
  workspace_id        = azurerm_log_analytics_workspace.mailbox.id
  application_type    = "other"
}

resource "azurerm_service_plan" "mailbox" {
  name                = local.unique_name
  resource_group_name = azurerm_resource_group.mailbox.name
  location            = var.location
  os_type             = "Linux"
  sku_name            = "FC1"
}

resource "azurerm_function_app_flex_consumption" "mailbox" {
  name                = local.unique_name
  resource_group_name = azurerm_resource_group.mailbox.name
  location            = var.location
  service_plan_id     = azurerm_service_plan.mailbox.id

  runtime_name           = "python"
  runtime_version        = "3.12"
  instance_memory_in_mb  = 2048
  maximum_instance_count = 40

  storage_container_type      = "blobContainer"
  storage_container_endpoint  = "${azurerm_storage_account.mailbox.primary_blob_endpoint}${azurerm_storage_container.mailbox["code"].name}"
  storage_authentication_type = "SystemAssignedIdentity"

  https_only                                     = true
  webdeploy_publish_basic_authentication_enabled = false

  identity {
    type = "SystemAssigned"
  }

  site_config {
    minimum_tls_version                    = "1.2"
    application_insights_connection_string = azurerm_application_insights.mailbox.connection_string
  }

  app_settings = {
    AzureWebJobsStorage__accountName = azurerm_storage_account.mailbox.name
    AzureWebJobsStorage__credential  = "managedidentity"

    MAILBOX_QUEUES__queueServiceUri = azurerm_storage_account.mailbox.primary_queue_endpoint
    MAILBOX_QUEUES__credential      = "managedidentity"

    MAILBOX_BLOB_URL                     = azurerm_storage_account.mailbox.primary_blob_endpoint
    MAILBOX_BUS__fullyQualifiedNamespace = "${azurerm_servicebus_namespace.mailbox.name}.servicebus.windows.net"
    MAILBOX_SPEECH_KEY                   = azurerm_cognitive_account.speech.primary_access_key
    MAILBOX_SPEECH_REGION                = var.location
    MAILBOX_TEAMS_APP_ID                 = azuread_application.bot.client_id
    MAILBOX_TEAMS_TENANT_ID              = local.tenant_id
    MAILBOX_TEAMS_OWNER_ID               = local.owner_id
  }

  lifecycle {
    # Azure adds hidden tags that link the app to its log.
    ignore_changes = [tags]
  }
}

# Each time that the provider writes the app, it adds AzureWebJobsStorage: a connection string with
# no key, which the host prefers to the identity. An empty value in app_settings is no way out. It
# counts as set too, and the provider never reads it back, so every plan would show a change.
resource "terraform_data" "keyless_storage" {
  provisioner "local-exec" {
    command = "az functionapp config appsettings delete --setting-names AzureWebJobsStorage --output none ${local.function_arguments}"
  }

  lifecycle {
    replace_triggered_by = [azurerm_function_app_flex_consumption.mailbox]
  }
}

locals {
  function_arguments = join(" ", [
    "--subscription ${var.subscription_id}",
    "--resource-group ${azurerm_resource_group.mailbox.name}",
    "--name ${azurerm_function_app_flex_consumption.mailbox.name}",
  ])

  mailbox_url = "https://${azurerm_function_app_flex_consumption.mailbox.default_hostname}"

  storage_queues = "${azurerm_storage_account.mailbox.id}/queueServices/default/queues"

  function_rights = {
    # The Functions host makes containers of its own, so this cannot be narrower than the account.
    blobs   = ["Storage Blob Data Owner", azurerm_storage_account.mailbox.id]
    notes   = ["Storage Queue Data Contributor", "${local.storage_queues}/${azurerm_storage_queue.mailbox["notes"].name}"]
    poison  = ["Storage Queue Data Contributor", "${local.storage_queues}/${azurerm_storage_queue.mailbox["notes-poison"].name}"]
    owner   = ["Azure Service Bus Data Sender", azurerm_servicebus_queue.owner.id]
    control = ["Azure Service Bus Data Receiver", azurerm_servicebus_queue.control.id]
  }
}

resource "azurerm_role_assignment" "function" {
  for_each = local.function_rights

  principal_id         = azurerm_function_app_flex_consumption.mailbox.identity[0].principal_id
  principal_type       = "ServicePrincipal"
  role_definition_name = each.value[0]
  scope                = each.value[1]
}
