"""Read counts over time: fitting a count model, forecasts, their scores, and interaction networks."""
