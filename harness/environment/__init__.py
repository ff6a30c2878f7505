"""What a project needs around its checks: variables, set-up and services."""
