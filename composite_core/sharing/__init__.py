"""Who can reach the dashboard, and what they can do there."""
