"""The web console. It shows what the slash commands work out, and has no logic of its own."""
