"""Any .blend as a location (`kind = "blend"`): what renders, as plain arrays with labels."""
