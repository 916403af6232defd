"""Anomalies, the alerts among them, their reasons, and the incidents that they make up."""

from streamlp.alerts.budget import AlertBudget, surprise

__all__ = ["AlertBudget", "surprise"]
