"""The process and its host: the lock file, systemd and memory."""
