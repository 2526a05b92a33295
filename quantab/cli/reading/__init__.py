"""Reading a user's file in chunks: a format yields batches of cells, and `EventReader` turns them into arrays."""
