# Applies the files with mocked providers. Each secret starts with SECRET, so that it can be traced.

variables {
  subscription_id = "00000000-0000-0000-0000-00000000000a"
  location        = "swedencentral"
}

mock_provider "azurerm" {
  mock_data "azurerm_client_config" {
    defaults = {
      tenant_id = "00000000-0000-0000-0000-00000000000b"
      object_id = "00000000-0000-0000-0000-00000000000c"
    }
  }
  mock_resource "azurerm_servicebus_namespace" {
    defaults = { id = "/subscriptions/s/resourceGroups/g/providers/Microsoft.ServiceBus/namespaces/bus" }
  }
  mock_resource "azurerm_storage_account" {
    defaults = {
      id                     = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Storage/storageAccounts/store"
      primary_blob_endpoint  = "https://store.example/"
      primary_queue_endpoint = "https://queues.example/"
    }
  }
  mock_resource "azurerm_log_analytics_workspace" {
    defaults = { id = "/subscriptions/s/resourceGroups/g/providers/Microsoft.OperationalInsights/workspaces/log" }
  }
  mock_resource "azurerm_service_plan" {
    defaults = { id = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Web/serverFarms/plan" }
  }
  mock_resource "azurerm_cognitive_account" {
    defaults = { primary_access_key = "SECRET-speech-1", secondary_access_key = "SECRET-speech-2" }
  }
  mock_resource "azurerm_function_app_flex_consumption" {
    defaults = { default_hostname = "mailbox.example" }
  }
}

mock_provider "azuread" {
  mock_resource "azuread_application" {
    defaults = {
      id        = "/applications/00000000-0000-0000-0000-00000000000d"
      client_id = "00000000-0000-0000-0000-00000000000e"
    }
  }
  mock_resource "azuread_application_password" {
    defaults = { value = "SECRET~bot.1" }
  }
}

override_resource {
  target = azurerm_servicebus_queue.owner
  values = { id = "/subscriptions/s/resourceGroups/g/providers/Microsoft.ServiceBus/namespaces/bus/queues/owner" }
}

override_resource {
  target = azurerm_servicebus_queue.control
  values = { id = "/subscriptions/s/resourceGroups/g/providers/Microsoft.ServiceBus/namespaces/bus/queues/control" }
}

override_resource {
  target = azurerm_servicebus_queue_authorization_rule.relay_listen
  values = { primary_connection_string = "Endpoint=sb://bus.example/;SharedAccessKeyName=relay-listen;SharedAccessKey=SECRET+bus/1=;EntityPath=owner" }
}

override_resource {
  target = azurerm_servicebus_queue_authorization_rule.relay_send
  values = { primary_connection_string = "Endpoint=sb://bus.example/;SharedAccessKeyName=relay-send;SharedAccessKey=SECRET+bus/2=;EntityPath=control" }
}

override_resource {
  target = azurerm_servicebus_queue.peers
  values = { id = "/subscriptions/s/resourceGroups/g/providers/Microsoft.ServiceBus/namespaces/bus/queues/peers" }
}

override_resource {
  target = azurerm_servicebus_queue_authorization_rule.peer_listen
  values = { primary_connection_string = "Endpoint=sb://bus.servicebus.windows.net/;SharedAccessKeyName=peer-listen;SharedAccessKey=SECRET+bus/3=;EntityPath=peers" }
}

override_resource {
  target = azurerm_servicebus_queue_authorization_rule.peer_send
  values = { primary_connection_string = "Endpoint=sb://bus.servicebus.windows.net/;SharedAccessKeyName=peer-send;SharedAccessKey=SECRET+bus/4=;EntityPath=peers" }
}

run "apply" {}

run "again" {
  command = plan
}

run "another_owner" {
  command = plan

  variables {
    owner_object_id = "00000000-0000-0000-0000-00000000000f"
  }
}
