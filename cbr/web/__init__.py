"""The web app and its HTTP API. Both parse, call the engine, and show the result."""
