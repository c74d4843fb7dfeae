"""The support desk: hand-overs to people, what the bot learns from them, and the controls."""
