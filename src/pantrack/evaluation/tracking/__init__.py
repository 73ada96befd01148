"""The tracker benchmark: data sets, contenders, one pass over each video, scores and reports."""
