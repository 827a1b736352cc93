"""Every change to people and rules, and reports on them."""
