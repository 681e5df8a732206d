"""What `suspects` looks for in a pool's results. docs/fair-play.md gives the method, and how well it does."""
