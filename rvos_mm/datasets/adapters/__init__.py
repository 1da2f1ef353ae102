"""What lets the transforms of other libraries, and a user's own, run safely on clips."""
