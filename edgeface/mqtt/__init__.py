"""Events out, and commands and the shared gallery in, over MQTT 5."""
