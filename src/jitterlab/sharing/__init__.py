"""Campaigns for other people: copies without private values, and the bundle that holds them."""
