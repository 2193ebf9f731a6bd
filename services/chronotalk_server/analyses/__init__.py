"""The analyses service: durable jobs that call each stage in turn."""
