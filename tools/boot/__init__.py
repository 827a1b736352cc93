"""Boots Debian under real systemd, and installs, upgrades and troubles the service there."""
