"""What a run shows and writes: its tables, its predictions, and its plot with what that follows."""
