"""The kiosk, the administration page and its JSON API."""
