"""Read counts over time: lagged designs, forecasts and interaction networks."""
