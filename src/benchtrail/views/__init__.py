"""Each way of showing the results. A view only draws what `results` gives it."""
