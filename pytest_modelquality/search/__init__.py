"""Where a candidate broke: the rows, and the slices that they share."""
