"""The running daemon: its stations and where their events go."""
