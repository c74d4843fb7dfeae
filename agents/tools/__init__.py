"""What models and handlers can call."""
