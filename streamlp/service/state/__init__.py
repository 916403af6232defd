"""What the service holds in memory and in its folder. Nothing here knows Kafka or HTTP."""
